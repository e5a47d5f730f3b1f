package wrap

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"retake/harness"
	"retake/internal/llm"
	"retake/internal/view/termtext"
	"retake/recordings"
)

// An exchange is one request for a model, and its answer.
type exchange struct {
	proxy   *Proxy
	request *Request
	out     *outlet

	// These are set by sort.
	read   Reading
	thread *thread
	line   Line // within its thread
}

func (x *exchange) serve(ctx context.Context) {
	if x.proxy.amended.Load() || x.proxy.alters() || x.proxy.main.driver.HoldsResults() {
		x.serveCarefully(ctx)
		return
	}
	// The request leaves first, so that reading it and the checkpoint hide behind the model.
	x.relay(ctx, x.request, func() error {
		ctx := context.WithoutCancel(ctx) // the results are real, even if the agent goes
		if err := x.sort(ctx); err != nil || x.line != Main {
			return err
		}
		_, err := x.observe(ctx, false)
		return errors.Join(err, x.thread.driver.Settle(ctx))
	})
}

func (x *exchange) sort(ctx context.Context) (err error) {
	x.thread = x.proxy.main
	x.thread.driver.Hide(credentials(x.request.HTTP))
	if x.read, err = x.request.Read(); err != nil {
		return err
	}
	x.thread.driver.Hide(serverCredentials(x.read.Body))
	x.thread, x.line, err = x.proxy.sort(ctx, x.request, x.read)
	if x.line == Compaction {
		err = errors.Join(err, x.compacting(ctx))
	}
	x.proxy.gap(err)
	return nil
}

func (x *exchange) observe(ctx context.Context, held bool) (harness.Corrections, error) {
	known, _ := x.endpoint().Describe(x.read.Settings.Model)
	o := x.thread.observation(x.read, known.Room())
	o.Held = held
	byPerson := func(e recordings.Event) bool { return e.Author == recordings.Human }
	if len(o.Settings.Tools) > 0 && slices.ContainsFunc(o.Messages, byPerson) { // without tools, that is how results come
		x.thread.driver.Prompted()
	}
	x.recall(&o)
	return x.thread.driver.Observe(ctx, o)
}

func (x *exchange) endpoint() *llm.Endpoint {
	return &llm.Endpoint{BaseURL: x.request.HTTP.URL.String()}
}

// relay passes the answer on as it arrives, while prepare runs. The agent gets
// no call until that is done, and not the reply's end until the step is logged.
func (x *exchange) relay(ctx context.Context, r *Request, prepare func() error) {
	prepared := make(chan struct{})
	var fault error
	start := sync.OnceFunc(func() {
		go func() {
			defer close(prepared)
			fault = shielded(prepare)
		}()
	})
	ready := func() {
		start()
		<-prepared
	}
	defer func() {
		ready()
		x.proxy.gap(fault)
	}()
	beforeActing := sync.OnceFunc(func() {
		ready()
		if x.line == Main {
			fault = errors.Join(fault, x.thread.driver.Look(ctx))
		}
	})
	// Reading a large request at once would compete with sending it. No model is done by then.
	defer time.AfterFunc(15*time.Millisecond, start).Stop()

	began := time.Now()
	response, err := x.proxy.Source.Answer(r)
	if err != nil {
		ready()
		x.failed(ctx, err)
		x.out.fail(http.StatusBadGateway, err)
		return
	}
	defer response.Body.Close()
	x.out.begin(response)
	tee := &lateTee{from: response.Body, to: x.out, left: response.ContentLength}
	var watch func(llm.Delta)
	var early []llm.Delta
	reply, err := readAnswer(r, response, tee, func(delta llm.Delta) {
		if delta.Tool != "" {
			beforeActing()
		}
		early = append(early, delta)
		select {
		case <-prepared:
		default:
			return
		}
		if watch == nil {
			watch = x.watch()
		}
		for _, delta := range early {
			watch(delta)
		}
		early = early[:0]
	})
	beforeActing()
	switch {
	case err != nil:
		x.failed(ctx, err)
	case x.line != "":
		fault = errors.Join(fault, shielded(func() error {
			_, _, err := x.log(context.WithoutCancel(ctx), x.offer(r, reply, began))
			return err
		}))
	}
	if tee.finish() != nil {
		panic(http.ErrAbortHandler) // the agent sees the stream cut, as it came
	}
}

func (x *exchange) watch() func(llm.Delta) {
	if x.line != Main {
		return func(llm.Delta) {}
	}
	return x.thread.driver.Watch()
}

// offer completes a reply with what its request says.
func (x *exchange) offer(r *Request, reply *recordings.Reply, began time.Time) harness.Offer {
	read, _ := r.Read() // sort has read it, or one that it was made from
	reply.Model, reply.Millis = read.Settings.Model, time.Since(began).Milliseconds()
	x.endpoint().Charge(reply.Usage, reply.Model)
	return harness.Offer{Reply: reply, Path: r.Path, Body: read.Body}
}

func (x *exchange) log(ctx context.Context, o harness.Offer) (*recordings.Reply, []recordings.Result, error) {
	if x.line != Main {
		x.thread.aside(x.line, o)
		return o.Reply, nil, nil
	}
	return x.thread.driver.Take(ctx, o)
}

// failed notes why a request has no step.
func (x *exchange) failed(ctx context.Context, err error) {
	if ctx.Err() != nil {
		x.thread.notify(recordings.LevelInfo, "the agent stopped waiting for a reply")
		return
	}
	x.thread.notify(recordings.LevelWarning, "a request got no whole reply: %v", err)
}

// readAnswer reads the reply in a response's body. A status other than success is an error.
func readAnswer(r *Request, response *http.Response, body io.Reader, watch func(llm.Delta)) (reply *recordings.Reply, err error) {
	err = shielded(func() error {
		plain, err := unpack(response.Header.Get("Content-Encoding"), body)
		if err != nil {
			return err
		}
		defer plain.Close()
		if response.StatusCode >= http.StatusMultipleChoices {
			said, _ := io.ReadAll(io.LimitReader(plain, 4<<10)) // the status says enough without it
			return fmt.Errorf("status %d: %s", response.StatusCode, termtext.Head(strings.TrimSpace(string(said)), 500))
		}
		reply, err = llm.ReadReply(r.Wire, plain, len(r.raw), watch)
		return err
	})
	return reply, err
}

// shielded turns a panic into an error, since no fault in recording may break the agent.
func shielded(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("retake hit a bug: %v", cause)
		}
	}()
	return do()
}

// A lateTee passes bytes on once its reader has dealt with them and comes back for more.
type lateTee struct {
	from io.Reader
	to   io.Writer
	left int64 // of a body whose length is known
	held bytes.Buffer
	err  error
}

func (t *lateTee) Read(p []byte) (n int, _ error) {
	if t.err != nil {
		return 0, t.err
	}
	_, _ = t.held.WriteTo(t.to) // if the agent has gone, the request's context ends
	n, t.err = t.from.Read(p)
	t.held.Write(p[:n])
	t.left -= int64(n)
	if n > 0 && t.left == 0 && t.err == nil { // or looking for the end would pass on the last byte
		t.err = io.EOF
	}
	return n, t.err
}

// finish passes on the rest, and returns what cut it short.
func (t *lateTee) finish() error {
	_, _ = io.Copy(io.Discard, t)
	_, err := t.held.WriteTo(t.to)
	if errors.Is(t.err, io.EOF) {
		return err
	}
	return cmp.Or(t.err, err)
}
