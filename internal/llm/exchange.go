package llm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/sashabaranov/go-openai"
)

var errStalled = errors.New("stalled")

// An exchange is one try at a request. It stands between go-openai and the
// network, because that library's types cannot hold all that must be sent, and
// its errors lose the response's headers.
type exchange struct {
	client *Client
	body   []byte
	alarm  *time.Timer // goes off when the reply has not grown for too long
	stream io.ReadCloser
}

// A stream is either of go-openai's.
type stream interface{ RecvRaw() ([]byte, error) }

// exchange sends body once, and reads the reply into d.
func (c *Client) exchange(ctx context.Context, body []byte, d *draft) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	x := &exchange{client: c, body: body, alarm: time.AfterFunc(c.endpoint.Patience, func() { cancel(errStalled) })}
	defer x.alarm.Stop()

	s, err := x.open(ctx, d.settings.API)
	if err == nil {
		defer x.stream.Close()
		err = x.receive(s, d)
	}
	if err == nil && d.finish == "content_filter" {
		// Taken as a reply, it would end the turn as if the task were done.
		return &Error{Cause: "the provider's content filter stopped the reply", Advice: "Reword the task, or choose another model"}
	}
	if err != nil && errors.Is(context.Cause(ctx), errStalled) {
		return errStalled
	}
	return err
}

func (x *exchange) open(ctx context.Context, api string) (stream, error) {
	config := openai.DefaultConfig("")
	config.BaseURL, config.HTTPClient = x.client.endpoint.Address(), x
	if api == Responses {
		return openai.NewClientWithConfig(config).CreateResponseStream(ctx, openai.CreateResponseRequest{})
	}
	return openai.NewClientWithConfig(config).CreateChatCompletionStream(ctx, openai.ChatCompletionRequest{})
}

// Do sends go-openai's request with our body in place of its own.
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(x.body)), nil }
	req.Body, _ = req.GetBody()
	req.ContentLength = int64(len(x.body))
	// Servers close kept connections without notice. With this empty header,
	// which is not sent, net/http repeats the request on a new one at once.
	req.Header["Idempotency-Key"] = nil
	resp, err := x.client.do(req)
	if err != nil {
		return nil, err
	}
	x.stream = resp.Body
	tidied := *resp
	tidied.Body = io.NopCloser(newEvents(resp.Body))
	return &tidied, nil
}

func (x *exchange) receive(s stream, d *draft) error {
	for !d.closed {
		data, err := s.RecvRaw()
		switch {
		case err == nil:
			before := d.progress()
			if err := d.read(data); err != nil {
				return err
			}
			if d.progress() != before {
				x.alarm.Reset(x.client.endpoint.Patience)
			}
		case d.finish != "" && !errors.Is(err, io.EOF):
			return nil // only the counts can be missing
		case !errors.Is(err, io.EOF):
			return err
		case d.finish == "" && !d.plausible():
			return errCut
		default:
			d.closed = true
		}
	}
	// Only a body that was read to its end leaves the connection open for the next step.
	x.alarm.Reset(x.client.linger)
	_, _ = io.Copy(io.Discard, x.stream)
	return nil
}

// plausible reports whether a reply that ended without a reason looks whole.
func (d *draft) plausible() bool {
	if n := len(d.calls); n > 0 {
		return d.calls[n-1].whole() || d.calls[n-1].repeat()
	}
	return d.settings.API != Responses && d.text.Len() > 0
}
