package acp

import (
	"bytes"
	"io"
	"sync"
)

// A tripwire starts work once a message has gone out, which the library cannot tell.
type tripwire struct {
	io.Writer

	mu      sync.Mutex
	waiting map[string]func()
}

// after runs f in the background, once a message with this JSON string has been written.
func (t *tripwire) after(text string, f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiting[`"`+text+`"`] = f
}

func (t *tripwire) Write(message []byte) (int, error) {
	n, err := t.Writer.Write(message)
	t.mu.Lock()
	defer t.mu.Unlock()
	for text, f := range t.waiting {
		if bytes.Contains(message, []byte(text)) {
			delete(t.waiting, text)
			go f()
		}
	}
	return n, err
}
