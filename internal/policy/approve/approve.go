// Package approve says which calls may run without asking a person: those that
// only read inside the workspace, and those that a rule allows. It judges a
// shell command by its syntax tree, and what it cannot tell, it asks about.
package approve

import (
	"errors"
	"fmt"
	"slices"

	"retake/recordings"
)

// A Context is where a call would run.
type Context struct {
	Root string // the workspace
	Dir  string // the shell's directory; Root if empty
	// Redefined, if set, reports whether the session has changed what a
	// command's name means, by a function, an alias or the path.
	Redefined func(name string) bool
}

// ReadOnly reports whether a call only reads, inside the workspace. If not,
// why says so for a person, as in "rm may change something".
func ReadOnly(call recordings.Call, c Context) (ok bool, why string) {
	if err := newJudge(nil, c).call(call); err != nil {
		return false, err.Error()
	}
	return true, ""
}

// Allows reports whether each part of a call is read-only or has a rule.
func Allows(rules []Rule, call recordings.Call, c Context) bool {
	named := slices.ContainsFunc(rules, func(r Rule) bool { return r.bare && r.covers(call.Tool) })
	return named || newJudge(rules, c).call(call) == nil
}

// ReadsAnywhere reports whether a call only reads, inside the workspace or not.
func ReadsAnywhere(call recordings.Call, c Context) bool {
	return newJudge([]Rule{{tool: reading, bare: true}}, c).call(call) == nil
}

// OnlyEdits reports whether a call runs nothing, and changes only files of the
// workspace that have no say in what runs.
func OnlyEdits(call recordings.Call, c Context) bool {
	e := call.Effects()
	return e.Kind.ChangesFile() && e.Runs == "" && newJudge([]Rule{{tool: editing, path: "**"}}, c).call(call) == nil
}

// MayRead reports whether these files could be read unasked.
func MayRead(rules []Rule, paths []string, c Context) bool {
	j := newJudge(rules, c)
	return !slices.ContainsFunc(paths, func(path string) bool { return j.read(path) != nil })
}

func (j *judge) call(call recordings.Call) error {
	e := call.Effects()
	if parts := e.Parts(); parts != nil {
		return j.parts(parts)
	}
	switch {
	case e.Kind == recordings.Unknown, e.Kind == recordings.RunsScript:
		return fmt.Errorf("%s may change something", call.Tool)
	case call.Broken != "", lacksSubject(e):
		return errors.New("its arguments are malformed")
	case e.Kind == recordings.Types && (e.Text != "" || len(e.Keys) > 0) && !j.allowsAll(typing):
		return errors.New("it types into a running program")
	case e.Terminal != "":
		j.lose() // only the main shell's directory is known
	}
	for _, path := range e.Reads {
		if err := j.read(path); err != nil {
			return err
		}
	}
	for _, path := range e.Writes {
		if err := j.write(path); err != nil {
			return err
		}
	}
	exact := slices.ContainsFunc(j.rules, func(r Rule) bool { return r.exact == e.Runs && r.exact != "" })
	if e.Runs == "" || exact || j.allowsAll(running) {
		return nil
	}
	if e.Dir != "" && j.enter(e.Dir) != nil {
		return fmt.Errorf("it runs in %s, outside the workspace", e.Dir)
	}
	return j.script(e.Runs)
}

// parts judges the calls of a script, each of which has a shell of its own.
func (j *judge) parts(calls []recordings.Call) error {
	for _, call := range calls {
		own := *j
		if err := own.call(call); err != nil {
			return err
		}
	}
	return nil
}

// lacksSubject reports whether what a call acts on could not be found among its arguments.
func lacksSubject(e recordings.Effects) bool {
	needsOne := e.Kind == recordings.RunsCommand || e.Kind == recordings.ReadsFile || e.Kind.ChangesFile()
	return needsOne && e.Runs == "" && e.Path() == ""
}

func (j *judge) allowsAll(effect string) bool {
	return slices.ContainsFunc(j.rules, func(r Rule) bool { return r.bare && r.covers(effect) })
}
