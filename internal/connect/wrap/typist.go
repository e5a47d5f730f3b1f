package wrap

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"retake/internal/view/termtext"
)

// An agent does not say when it waits for a message, so its screen has to.
const (
	glance    = 25 * time.Millisecond
	atPrompt  = 400 * time.Millisecond // of quiet, with the cursor after a prompt
	anywhere  = 3 * time.Second        // of quiet, with no prompt to be seen
	restless  = 10 * time.Second       // for a screen that never comes to rest
	keystroke = 150 * time.Millisecond // an Enter that comes sooner is taken for part of a paste
)

const mostEcho = 64 << 10

// A typist types again what a person typed to an agent. It reads the agent's screen as a writer.
type typist struct {
	ctx  context.Context
	args []string

	mu     sync.Mutex
	keys   *os.File  // nil while the agent has no terminal
	drawn  time.Time // the last output
	prompt bool      // that did not end its line
	pastes bool      // the agent has asked for bracketed paste
	typed  bool
	since  []byte             // the start of what it has drawn since the last text was typed
	cancel context.CancelFunc // drops what is yet to be done
}

func newTypist(ctx context.Context, args []string) *typist {
	return &typist{ctx: ctx, args: args, cancel: func() {}}
}

// watch returns what shows an agent's output on a screen. The typist may be nil.
func (t *typist) watch(screen io.Writer, keys *os.File) io.Writer {
	if t == nil {
		return screen
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.keys, t.drawn = keys, time.Now().Add(restless) // one that has drawn nothing is most likely still starting
	return io.MultiWriter(screen, t)
}

func (t *typist) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.drawn, t.prompt = time.Now(), !bytes.HasSuffix(p, []byte("\n"))
	t.since = append(t.since, p[:min(len(p), mostEcho-len(t.since))]...)
	on, off := bytes.LastIndex(p, []byte(ansi.SetModeBracketedPaste)), bytes.LastIndex(p, []byte(ansi.ResetModeBracketedPaste))
	t.pastes = on > off || t.pastes && off < 0
	return len(p), nil
}

// expect types the last of a step's messages once the agent waits, unless it has
// asked for that step by then. One that was typed while it worked is typed at once.
func (t *typist) expect(messages []string, working bool) {
	t.drop()
	if len(messages) == 0 {
		return
	}
	text := strings.TrimSpace(messages[len(messages)-1])
	switch {
	case slices.ContainsFunc(t.args, func(arg string) bool { return strings.TrimSpace(arg) == text }):
	case working:
		t.write(text)
		t.submit(t.ctx)
	default:
		t.later(func(ctx context.Context) { t.enter(ctx, text) })
	}
}

// whenIdle calls end once an interactive agent waits for a person who will not come.
func (t *typist) whenIdle(end func()) {
	t.drop()
	t.later(func(context.Context) {
		t.mu.Lock()
		interactive := t.typed || t.pastes
		t.mu.Unlock()
		if interactive {
			end()
		}
	})
}

func (t *typist) drop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cancel()
}

func (t *typist) later(do func(context.Context)) {
	ctx, cancel := context.WithCancel(t.ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cancel = cancel
	go func(since time.Time) {
		for pause(ctx, glance) {
			if t.waits(since) {
				do(ctx)
				return
			}
		}
	}(time.Now())
}

// waits reports whether the agent seems to have been waiting for keys.
func (t *typist) waits(since time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	quiet, prompts := min(time.Since(t.drawn), time.Since(since)), t.prompt || t.pastes
	return t.keys != nil && (quiet >= anywhere || prompts && (quiet >= atPrompt || time.Since(since) >= restless))
}

// enter types a message, and presses Enter only once it shows. A dialog drops
// the text and would take Enter for consent, so the text is typed again after it.
func (t *typist) enter(ctx context.Context, text string) {
	t.write(text)
	for typed := time.Now(); pause(ctx, glance); {
		t.mu.Lock()
		drawn := ansi.Strip(string(t.since))
		t.mu.Unlock()
		switch {
		case echoes(drawn, text):
			t.submit(ctx)
			return
		case strings.TrimSpace(drawn) != "" && time.Since(typed) > anywhere && t.waits(typed):
			t.write(text)
			typed = time.Now()
		}
	}
}

// echoes reports whether a screen has a word of a text, or the note that stands for a long paste.
func echoes(drawn, text string) bool {
	words := strings.Fields(termtext.Clean(text))
	longest := len(slices.MaxFunc(append(words, ""), func(a, b string) int { return len(a) - len(b) }))
	shown := func(word string) bool { return len(word) >= min(longest, 4) && strings.Contains(drawn, word) }
	return slices.ContainsFunc(words, shown) || strings.Contains(strings.ToLower(drawn), "[paste")
}

func (t *typist) write(text string) {
	t.mu.Lock()
	keys, pastes := t.keys, t.pastes
	t.typed, t.since = keys != nil, nil
	t.mu.Unlock()
	text = termtext.Clean(text) // a recording may be a stranger's, and must not press keys
	if pastes {
		text = ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd
	}
	_, _ = keys.WriteString(text) // the agent may have ended, or have no terminal
}

func (t *typist) submit(ctx context.Context) {
	t.mu.Lock()
	keys := t.keys
	t.mu.Unlock()
	if keys != nil && pause(ctx, keystroke) {
		_, _ = keys.WriteString("\r")
	}
}

// pause waits, and reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
