package wrap

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"retake/harness"
	"retake/internal/llm"
	"retake/recordings"
)

// mostRefusals ends a request in which the model only ever makes calls that are refused.
const mostRefusals = 20

// serveCarefully reads a request before it leaves, and its reply before the agent sees it.
func (x *exchange) serveCarefully(ctx context.Context) {
	err := shielded(func() error { return x.sort(ctx) })
	switch {
	case err != nil && x.readsWhole():
		x.proxy.gap(err)
		x.out.fail(http.StatusBadRequest, fmt.Errorf("the request cannot be read, so its reply could not be judged: %w", err))
		return
	case err == nil && x.line != Main && x.replayAside():
		return
	case err != nil, x.line != Main:
		x.relay(ctx, x.amended(ctx), func() error { return err })
		return
	}
	x.out.streamed = x.read.Streamed
	held := x.thread.driver.HoldsResults()
	stop := x.keepAlive()
	corrections, err := x.observe(ctx, held)
	stop()
	x.proxy.gap(err)
	x.correct(corrections)
	if x.replay(ctx) {
		return
	}
	if !x.out.kept && !x.readsWhole() {
		x.relay(ctx, x.amended(ctx), func() error { return x.thread.driver.Settle(ctx) })
		return
	}
	for range mostRefusals {
		if x.hold(ctx) {
			return
		}
	}
	x.out.fail(http.StatusBadRequest, fmt.Errorf("all the calls of %d replies in a row were refused", mostRefusals))
}

// readsWhole reports that a reply may have to change before the agent gets it.
func (x *exchange) readsWhole() bool { return x.thread.driver.MayStop() || x.proxy.Move.any() }

func (x *exchange) keepAlive() (stop func()) {
	return x.out.keepAlive(x.proxy.Heartbeat, x.read.Settings.API)
}

// An answer is a whole response, which the agent has not seen.
type answer struct {
	response *http.Response
	raw      bytes.Buffer
	cut      bool // the connection broke
	calls    bool // one has begun
	offer    harness.Offer
}

// fetch asks the source, and reads its answer to the end. It calls accepted once the status
// says success. With an error, there may still be a response.
func (x *exchange) fetch(r *Request, accepted func(), watch func(llm.Delta)) (a *answer, err error) {
	a, began := &answer{}, time.Now()
	if a.response, err = x.proxy.Source.Answer(r); err != nil {
		return a, err
	}
	defer a.response.Body.Close()
	if a.response.StatusCode < http.StatusMultipleChoices {
		accepted()
	}
	tee := &lateTee{from: a.response.Body, to: &a.raw}
	reply, err := readAnswer(r, a.response, tee, func(delta llm.Delta) {
		a.calls = a.calls || delta.Tool != ""
		watch(delta)
	})
	a.cut = tee.finish() != nil
	if err == nil {
		a.offer = x.offer(r, reply, began)
	}
	return a, err
}

// hold gets one reply and takes it through the gates. If they refuse all its
// calls, the agent is not answered: the model must be told, and asked again.
func (x *exchange) hold(ctx context.Context) (answered bool) {
	stop := func() {}
	wait := sync.OnceFunc(func() { stop = x.keepAlive() })
	if x.out.kept { // otherwise an error can still come as it is
		wait()
	}
	a, err := x.fetch(x.amended(ctx), wait, x.watch())
	stop()
	if err != nil {
		x.failed(ctx, err)
		x.sendFailure(a, err)
		return true
	}
	a.offer.Held = true
	a.offer.Again = func(ctx context.Context) (*recordings.Reply, error) {
		other, err := x.fetch(x.amended(ctx), func() {}, func(llm.Delta) {})
		return other.offer.Reply, err
	}
	stop = x.keepAlive()
	standing, refused, err := x.log(ctx, a.offer)
	stop()
	x.proxy.gap(err)
	if standing == nil {
		x.out.fail(http.StatusBadRequest, fmt.Errorf("the reply could not be judged, so it is withheld: %w", err))
		return true
	}
	reply := withVisibleThought(*standing, a.offer.Reply)
	if len(refused) > 0 {
		reply = x.refuse(reply, refused)
		if len(reply.Calls) == 0 {
			return false
		}
	}
	reply = x.proxy.Move.forth(reply)
	if reflect.DeepEqual(&reply, a.offer.Reply) {
		x.sendAsItCame(a)
	} else {
		x.send(&reply)
	}
	return true
}

// withVisibleThought puts a thought that a person wrote before the text. As
// reasoning it has no signature, so the agent would drop it or the provider refuse it.
func withVisibleThought(reply recordings.Reply, original *recordings.Reply) recordings.Reply {
	if reply.Opaque == nil && reply.Usage == nil && reply.Thought != original.Thought {
		reply.Text, reply.Thought = strings.TrimSpace(reply.Thought+"\n\n"+reply.Text), ""
	}
	return reply
}

// refuse takes the refused calls out of a reply. From now on the model gets them, with
// their results, as a turn of their own, which the agent never sees.
func (x *exchange) refuse(reply recordings.Reply, refused []recordings.Result) recordings.Reply {
	isRefused := func(call recordings.Call) bool {
		return slices.ContainsFunc(refused, func(r recordings.Result) bool { return r.Call == call.ID })
	}
	hidden := reply
	hidden.Calls = slices.DeleteFunc(slices.Clone(reply.Calls), func(call recordings.Call) bool { return !isRefused(call) })
	reply.Calls = slices.DeleteFunc(slices.Clone(reply.Calls), isRefused)
	messages := x.read.Messages
	if len(reply.Calls) > 0 {
		hidden = recordings.Reply{Calls: hidden.Calls}
		messages = append(slices.Clip(messages), &llm.Message{Role: llm.Assistant, Calls: reply.Calls})
	}
	x.thread.insert(lastGap(messages), llm.TurnItems(x.request.Wire, &hidden, refused)...)
	return reply
}

// send writes a reply that the provider did not send in this form.
func (x *exchange) send(reply *recordings.Reply) {
	wire := x.request.Wire
	answer := llm.Answer{Reply: reply, ID: "msg_" + rand.Text()}
	if reply.Finish != recordings.FinishLength {
		reply.Finish = "" // it follows from the calls
	}
	x.out.beginOwn(http.StatusOK)
	if !x.read.Streamed {
		_, _ = x.out.Write(wire.WholeReply(answer))
		return
	}
	for _, event := range wire.StreamedReply(answer) {
		_, _ = event.WriteTo(x.out)
	}
}

func (x *exchange) sendAsItCame(a *answer) {
	var body io.Reader = &a.raw
	if x.out.kept {
		body = bytes.NewReader(a.plain())
	} else {
		x.out.begin(a.response)
	}
	_, _ = io.Copy(x.out, body)
	if a.cut {
		panic(http.ErrAbortHandler)
	}
}

func (a *answer) plain() []byte {
	body, _ := unpackAll(a.response.Header.Get("Content-Encoding"), a.raw.Bytes()) // what is cut short goes as far as it came
	return body
}

// sendFailure passes on an answer that is no whole reply, unless it has a call that no gate has judged.
func (x *exchange) sendFailure(a *answer, err error) {
	switch {
	case a.response == nil:
		x.out.fail(http.StatusBadGateway, err)
	case a.response.StatusCode >= http.StatusMultipleChoices && x.out.kept:
		x.out.sendError(a.plain())
	case a.response.StatusCode < http.StatusMultipleChoices && (a.calls || errors.Is(err, errUnreadable)):
		x.out.fail(http.StatusBadGateway, fmt.Errorf("the reply could not be judged, so it is withheld: %w", err))
	default:
		x.sendAsItCame(a)
	}
}
