package llm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

var errStalled = errors.New("stalled")

// exchange is one try at a request: it sends body, and reads the reply into d.
func (c *Client) exchange(ctx context.Context, body []byte, d *draft) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	alarm := time.AfterFunc(c.endpoint.Patience, func() { cancel(errStalled) })
	defer alarm.Stop()

	resp, err := c.post(ctx, wireOf(d.settings), body)
	if err == nil {
		defer resp.Body.Close()
		err = d.receive(resp.Body, func() { alarm.Reset(c.endpoint.Patience) })
	}
	switch {
	case err != nil && errors.Is(context.Cause(ctx), errStalled):
		return errStalled
	case err != nil:
		return err
	}
	// Only a body that was read to its end leaves the connection open for the next step.
	alarm.Reset(c.linger)
	_, _ = io.Copy(io.Discard, resp.Body)
	return d.verdict()
}

// post does not go through go-openai's client, whose types cannot hold all that
// must be sent, and whose errors lose the response's headers.
func (c *Client) post(ctx context.Context, wire Wire, body []byte) (*http.Response, error) {
	url, headers := wire.route(c.endpoint.Address(), c.endpoint.Key)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "text/event-stream")
	for name, value := range headers {
		req.Header.Set(name, value)
	}
	// Servers close kept connections without notice. With this empty header,
	// which is not sent, net/http repeats the request on a new one at once.
	req.Header["Idempotency-Key"] = nil
	return c.do(req)
}
