package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"retake/harness"
	"retake/internal/textfile"
	"retake/pty"
	"retake/recordings"
)

// A session is a harness session with all that was opened for it.
type session struct {
	*harness.Session
	log       *recordings.Log
	equipment io.Closer
	store     recordings.Store
}

// open resumes the stored session with this id, in its own workspace, or
// starts one if the id is empty. Unattended says that nobody watches.
func (a *app) open(ctx context.Context, id string, unattended bool) (_ *session, err error) {
	s := &session{store: a.store}
	var options harness.Options
	if id == "" {
		// First, or the model replay:last would find the new session.
		if options, err = a.options(); err != nil {
			return nil, err
		}
		s.log, err = a.store.Create(recordings.Session{Version: release(), Workspace: a.workspace})
	} else {
		s.log, err = a.store.Resume(id)
	}
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.Close()
		}
	}()
	if id != "" {
		if err := a.revisit(s.log.Snapshot(), !unattended); err != nil {
			return nil, err
		}
		if options, err = a.options(); err != nil {
			return nil, err
		}
		if err := a.settleIn(ctx, s.log.Snapshot(), &options); err != nil {
			return nil, err
		}
	}
	if unattended {
		options.Unattended, options.MaxSteps = true, cmp.Or(options.MaxSteps, headlessSteps)
	} else {
		options.Models = models{a}
	}
	options.Audit = a.auditor(options).Audit
	if s.equipment, err = a.equip(ctx, &options); err != nil {
		return nil, err
	}
	s.Session, err = harness.Open(s.log, options)
	return s, usage(err)
}

// Close ends the session, and removes it if nothing happened in it.
func (s *session) Close() error {
	var err error
	if s.Session != nil {
		err = s.Session.Close()
	}
	if s.equipment != nil {
		err = errors.Join(err, s.equipment.Close())
	}
	empty := s.empty()
	if err = errors.Join(err, s.log.Close()); empty {
		return errors.Join(err, s.store.Remove(s.log.ID()))
	}
	return err
}

func (s *session) empty() bool {
	return !slices.ContainsFunc(s.log.Snapshot().Events, func(e *recordings.Event) bool {
		return e.Message != nil || e.Step != nil || e.Restore != nil || e.Session != nil && e.Session.ForkOf+e.Session.Imported != ""
	})
}

// options turns the settings into a session's options. Without a model's name there is no Model.
func (a *app) options() (harness.Options, error) {
	c := a.config
	o := harness.Options{
		Workspace: a.workspace, Store: a.store.Dir, Summariser: c.CompressModel,
		Mode: harness.Mode(c.Mode), Allow: c.Allow, Deny: c.Deny, Break: c.Break,
		MaxSteps: c.MaxSteps, MaxCost: c.MaxCost, CheckTimeout: time.Duration(c.CheckTimeout) * time.Second,
		Shell: pty.Options{RC: c.RC, KeepJobs: c.KeepJobs},
	}
	if err := checkRules(slices.Concat(c.Allow, c.Deny)); err != nil {
		return o, err
	}
	keyVariable := "OPENAI_API_KEY"
	var err error
	if c.Model != "" {
		if o.Model, o.Settings, err = a.model(c.Model); err != nil {
			return o, err
		}
	}
	if endpoint, _, err := a.endpoint(cmp.Or(c.Model, "any")); err == nil {
		keyVariable, o.Secrets = cmp.Or(endpoint.KeyVariable, keyVariable), keysIn(endpoint.Headers)
	}
	o.Secrets = append(o.Secrets, strings.TrimSpace(os.Getenv(keyVariable)))
	o.Shell.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, keyVariable+"=") })
	o.Settings.Compress, o.Settings.Check, o.Settings.Reminder = c.Compress, c.Check, strings.TrimSpace(c.Policy)
	if c.Guideline != "" {
		if o.Guideline, err = textfile.Read(c.Guideline); err != nil {
			return o, usagef("the guideline in your settings: %w", err)
		}
	}
	a.addLearning(&o)
	return o, nil
}

// keysIn returns the keys that a provider takes in headers of its own, such as api-key.
func keysIn(headers map[string]string) (keys []string) {
	for name, value := range headers {
		name, words := strings.ToLower(name), strings.Fields(value)
		if len(words) > 0 && (strings.Contains(name, "key") || strings.Contains(name, "auth") || strings.Contains(name, "token")) {
			keys = append(keys, words[len(words)-1]) // after any scheme
		}
	}
	return keys
}
