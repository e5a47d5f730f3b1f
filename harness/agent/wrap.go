package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"retake/harness"
	"retake/internal/connect/socket"
	"retake/internal/lab/experiment"
	"retake/internal/policy/guard"
	"retake/internal/release"
	"retake/recordings"
)

// Wrap makes a session for another agent, which a [harness.Driver] stands for.
// It goes on with a log, which is the agent's to close, or starts one if that is nil.
//
// That agent has its own prompt, tools and approvals, so of the settings only the
// mode, the rules, the breakpoints and the check hold, and if guarded, the hooks,
// the reviewer and the guard against loops. A question waits for someone to attach.
func (s Setup) Wrap(ctx context.Context, log *recordings.Log, guarded bool) (_ *Agent, _ *harness.Driver, err error) {
	if log == nil {
		log, err = s.Store().Create(recordings.Session{Version: release.Version(), Workspace: s.Workspace})
		if err != nil {
			return nil, nil, err
		}
	}
	a := &Agent{Setup: s, Log: log, Warnings: s.Warnings}
	defer func() {
		if err != nil {
			_ = a.Close()
		}
	}()
	options, err := s.wrapOptions(guarded)
	if err != nil {
		return nil, nil, err
	}
	if a.Session, err = harness.Open(log, options); err != nil {
		return nil, nil, settingsError{err}
	}
	driver := a.Drive()
	if a.server, err = socket.Serve(s.Store(), log); err != nil {
		a.Warnings = append(a.Warnings, err.Error())
	}
	a.server.Add(a.Session)
	return a, driver, driver.Begin(ctx)
}

// WrapLab is [Setup.Lab] for another agent, with the settings that hold for [Setup.Wrap].
func (s Setup) WrapLab(guarded bool, say func(string)) (*experiment.Lab, error) {
	if s.Settings.Sandbox {
		return nil, settingsError{errors.New("the sandbox cannot hold a wrapped agent, which needs its own files and the proxy; run retake in a container, with --sandbox=false")}
	}
	options, err := s.wrapOptions(guarded)
	return &experiment.Lab{Store: s.Home.Data, Origin: s.Workspace, Source: s.Workspace, Options: options, Say: say}, err
}

func (s Setup) wrapOptions(guarded bool) (harness.Options, error) {
	c := s.Settings
	b := &builder{Setup: s, options: harness.Options{
		Workspace: s.Workspace, Store: s.Home.Data, Unattended: true, WaitForPerson: true,
		Mode: harness.Mode(c.Mode), Allow: c.Allow, Deny: c.Deny, Break: c.Break, Gates: s.Gates,
		Settings: recordings.Settings{Check: c.Check, Compress: c.Compress}, CheckTimeout: time.Duration(c.CheckTimeout) * time.Second,
	}}
	b.hideKeys()
	if !guarded {
		return b.options, nil
	}
	if c.Guards.Loops {
		b.options.Gates = append(slices.Clip(s.Gates), guard.Loops{})
	}
	err := errors.Join(b.addHooks(place{}), b.addReviewer())
	return b.options, err
}
