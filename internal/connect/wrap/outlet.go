package wrap

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"time"

	"retake/internal/llm"
	"retake/recordings"
)

// An outlet is the way back to the agent. It sends each write at once.
type outlet struct {
	http.ResponseWriter
	// kept says that success was promised while the agent waited, so that only a plain body can follow.
	kept, streamed bool
}

func (o *outlet) Write(p []byte) (int, error) {
	n, err := o.ResponseWriter.Write(p)
	o.flush()
	return n, err
}

func (o *outlet) flush() { _ = http.NewResponseController(o.ResponseWriter).Flush() } // the agent may have gone

// begin sends a response's status and headers.
func (o *outlet) begin(response *http.Response) {
	maps.Copy(o.Header(), endToEnd(response.Header))
	if response.Header["Content-Type"] == nil {
		o.Header()["Content-Type"] = nil // or net/http guesses one
	}
	o.WriteHeader(response.StatusCode)
	if response.ContentLength < 0 {
		o.flush()
	}
}

// beginOwn starts a body of our own, unless a heartbeat has.
func (o *outlet) beginOwn(status int) {
	if o.kept {
		return
	}
	o.Header().Set("Content-Type", "application/json")
	if o.streamed && status == http.StatusOK {
		o.Header().Set("Content-Type", "text/event-stream")
	}
	o.WriteHeader(status)
}

// fail sends an error in a shape that the SDKs of all three APIs read.
func (o *outlet) fail(status int, err error) {
	body, _ := recordings.Encode(map[string]any{"type": "error", "error": map[string]string{"type": "api_error", "message": "retake wrap: " + err.Error()}})
	o.beginOwn(status)
	o.sendError(body)
}

// sendError ends a body with an error. After a promise of success, a broken connection must tell the agent.
func (o *outlet) sendError(body []byte) {
	switch {
	case !o.kept:
		_, _ = o.Write(body)
		return
	case o.streamed:
		_, _ = llm.Event{Name: "error", Data: bytes.ReplaceAll(body, []byte("\n"), nil)}.WriteTo(o)
	}
	panic(http.ErrAbortHandler)
}

// keepAlive sends what means nothing, so that the agent goes on waiting. Nothing
// else may write until stop has returned. A short wait leaves no trace.
func (o *outlet) keepAlive(every time.Duration, api string) (stop func()) {
	beat := " "
	switch {
	case o.streamed && api == llm.Messages:
		beat = "event: ping\ndata: {\"type\": \"ping\"}\n\n"
	case o.streamed:
		beat = ": held\n\n"
	}
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for {
			select {
			case <-quit:
				return
			case <-ticker.C:
				o.beginOwn(http.StatusOK)
				o.kept = true
				_, _ = io.WriteString(o, beat)
			}
		}
	}()
	return func() {
		close(quit)
		<-done
	}
}
