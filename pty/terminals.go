// Package pty runs persistent bash shells in real terminals.
//
// A shell reads its orders from a pipe and sources each command from a file,
// with the terminal as the command's input and output. Marks that carry a
// secret frame the output, so boundaries and exit statuses are exact and
// nothing is ever typed at a prompt. protocol.bash is the shell's half.
//
// [Terminals] holds a session's shells by name. A [Shell] runs one command at
// a time, and comes back when it ends, waits for input or outlasts its time.
package pty

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"retake/recordings"
)

const (
	defaultCols, defaultRows = 120, 40
	maxCols, maxRows         = 1000, 500
	maxTerminals             = 16
	maxName                  = 32
)

var errClosed = errors.New("the terminal is closed")

// Options says how shells start.
type Options struct {
	Dir        string   // the workspace
	Env        []string // nil means this process's environment
	RC         string   // a file that each shell sources first
	Cols, Rows int      // 120 by 40 unless set
	// KeepJobs lets running programs outlive [Terminals.Close] and this process.
	KeepJobs bool
	// Wrap puts the shell's command line inside another, such as a sandbox's.
	// That program must pass on open descriptors and the controlling terminal,
	// and provide /dev/fd.
	Wrap func(argv []string) []string
	// Tap receives all that a screen needs: an echo of each command, output and
	// sizes. Of a flood it gets samples. It may keep a frame, and must neither
	// block nor call this package.
	Tap func(recordings.Frame)
	// Password, if set, is told what a person types at a password prompt, before the program is.
	Password func(text string)
	// Secret, if set, names more values whose variables [Terminals.State] leaves out.
	Secret func(value string) bool

	watched *atomic.Bool // see [Terminals.Watched]
}

// Terminals is the shells of one session. It is safe for concurrent use.
type Terminals struct {
	options Options
	habits  func() *habits // learned at the first takeover

	mu      sync.Mutex
	shells  []*Shell // the main one first
	secrets []string // typed by a person, and so kept out of State
	closed  bool
}

// NewTerminals returns a session's terminals. It starts nothing.
func NewTerminals(options Options) *Terminals {
	if options.Env == nil {
		options.Env = os.Environ()
	}
	if options.Cols <= 0 || options.Rows <= 0 {
		options.Cols, options.Rows = defaultCols, defaultRows
	}
	options.watched = new(atomic.Bool)
	t := &Terminals{options: options, habits: sync.OnceValue(func() *habits { return learnHabits(options) })}
	t.shells = []*Shell{t.newShell("", changes{})}
	return t
}

func (t *Terminals) newShell(name string, initial changes) *Shell {
	s := &Shell{conceal: t.addSecret, habits: t.habits, options: t.options, initial: initial}
	s.name.Store(&name)
	return s
}

func (t *Terminals) addSecret(secret string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.secrets = append(t.secrets, secret)
}

// Get returns the shell with this name; "" and "main" name the main one. A new
// shell starts with its first command, with the main one's directory and
// variables.
func (t *Terminals) Get(name string) (*Shell, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, errClosed
	}
	if shell := t.find(name); shell != nil {
		return shell, nil
	}
	if err := checkName(name); err != nil {
		return nil, err
	}
	if len(t.shells) >= maxTerminals {
		return nil, fmt.Errorf("%d terminals are open, which is the limit; use one of %q", maxTerminals, t.names()[1:])
	}
	shell := t.newShell(name, t.shells[0].changes())
	t.shells = append(t.shells, shell)
	return shell, nil
}

// Find is [Terminals.Get] for a shell that is open already. It returns nil for any other.
func (t *Terminals) Find(name string) *Shell {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.find(name)
}

func (t *Terminals) find(name string) *Shell {
	if name == "" || name == "main" {
		return t.shells[0]
	}
	if i := slices.IndexFunc(t.shells, func(s *Shell) bool { return s.Name() == name }); i >= 0 {
		return t.shells[i]
	}
	return nil
}

func checkName(name string) error {
	if len(name) > maxName || strings.ContainsFunc(name, func(r rune) bool { return !isWord(r) && !strings.ContainsRune("-. ", r) }) {
		return fmt.Errorf("a terminal's name is up to %d letters, digits, spaces, dots and dashes", maxName)
	}
	return nil
}

// Names lists the shells in the order they were opened. The first is "".
func (t *Terminals) Names() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.names()
}

func (t *Terminals) names() []string {
	names := make([]string, len(t.shells))
	for i, shell := range t.shells {
		names[i] = shell.Name()
	}
	return names
}

func (t *Terminals) all() []*Shell {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.shells)
}

// Dir returns the main shell's directory, as of its last finished command.
func (t *Terminals) Dir() string { return t.all()[0].directory() }

// Watched says that a screen looks on. From then on, a flood of output leaves it some time to draw.
func (t *Terminals) Watched() { t.options.watched.Store(true) }

// Size returns the size in which a shell starts.
func (t *Terminals) Size() (cols, rows int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.options.Cols, t.options.Rows
}

// Resize sets the size of every terminal, present and future.
func (t *Terminals) Resize(cols, rows int) {
	if cols <= 0 || rows <= 0 {
		return
	}
	cols, rows = min(cols, maxCols), min(rows, maxRows)
	t.mu.Lock()
	t.options.Cols, t.options.Rows = cols, rows
	t.mu.Unlock()
	for _, shell := range t.all() {
		shell.Resize(cols, rows)
	}
}

// Redefined reports whether, in any shell, a command's name is a function or
// an alias, or a change of PATH has made it another program. It starts a
// shell whose rc file or restored state leaves that open.
func (t *Terminals) Redefined(name string) bool {
	return slices.ContainsFunc(t.all(), func(s *Shell) bool { return s.redefined(name) })
}

// StopJobs ends every program that runs in any shell, and returns their
// command lines. The shells keep their state.
func (t *Terminals) StopJobs() []string {
	var stopped []string
	for _, shell := range t.all() {
		stopped = append(stopped, shell.stopJobs()...)
	}
	return stopped
}

// State returns the main shell's directory and the variables, functions and
// aliases that commands have changed, as of its last finished command. It
// leaves out variables that look secret. Equal states are equal bytes.
func (t *Terminals) State() []byte {
	t.mu.Lock()
	main, secrets := t.shells[0], t.secrets
	t.mu.Unlock()
	public, _ := main.changes().split(secrets, t.options.Secret)
	return public.encode()
}

// Restore ends every shell, and has the main one start again from a result of
// [Terminals.State], or afresh if state is empty. Paths under oldRoot move to
// newRoot. Secret variables, which no state holds, keep their present values.
// A state is shell code: restore only what you would run.
func (t *Terminals) Restore(state []byte, oldRoot, newRoot string) error {
	restored, err := decodeChanges(state)
	if err != nil {
		return err
	}
	restored.move(oldRoot, newRoot)
	t.mu.Lock()
	shells := t.shells
	_, private := shells[0].changes().split(t.secrets, t.options.Secret)
	restored.Variables = append(restored.Variables, private...)
	if !t.closed {
		t.shells = []*Shell{t.newShell("", restored)}
	}
	t.mu.Unlock()
	closeAll(shells, false)
	return nil
}

// Close ends every shell and, unless KeepJobs is set, all that they started.
func (t *Terminals) Close() error {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	closeAll(t.all(), t.options.KeepJobs)
	return nil
}

func closeAll(shells []*Shell, keepJobs bool) {
	var closing sync.WaitGroup
	for _, shell := range shells {
		closing.Go(func() { shell.close(keepJobs) })
	}
	closing.Wait()
}
