package wrap

import (
	"context"
	"net/http"

	"retake/harness"
	"retake/internal/llm"
	"retake/recordings"
)

// alters reports whether any request or reply may differ from what its sender sent.
func (p *Proxy) alters() bool { return p.Replay != nil || p.Move.any() || p.main.driver.Compresses() }

// recall adds to an observation what the recording holds for it, and which of its results may be shortened.
func (x *exchange) recall(o *harness.Observation) {
	for _, m := range x.read.Messages {
		if m.Role == llm.Tool && len(m.Images) == 0 && x.proxy.alters() {
			o.Plain = append(o.Plain, m.CallID)
		}
	}
	if x.proxy.Replay == nil {
		return
	}
	last, next := x.proxy.Replay.recall(x, o.Results)
	o.Repeated = last
	if next == nil {
		return
	}
	o.Held = false // it was seen when it was recorded
	for _, e := range next.Before {
		if e.Message != nil && e.Author == recordings.Harness && e.Message.Source != recordings.WrappedAgent { // a gate's
			o.Messages = append(o.Messages, recordings.Event{Message: e.Message})
			x.thread.insert(lastGap(x.read.Messages), llm.UserItem(e.Message.Text))
		}
	}
}

// replay answers a step's request from the recording, or reports that it goes live.
func (x *exchange) replay(ctx context.Context) (answered bool) {
	for x.proxy.Replay != nil {
		r := x.amended(ctx)
		read, _ := r.Read() // sort has read the one that it was made from
		step, recorded, err := x.proxy.Replay.play(x, read.Request)
		if err == nil && step == nil {
			break
		}
		var standing *recordings.Reply
		var refused []recordings.Result
		if err == nil {
			standing, refused, err = x.log(ctx, harness.Offer{Reply: &recorded, Path: r.Path, Body: read.Body, Repeats: step})
			x.proxy.gap(err)
		}
		if standing == nil {
			x.out.fail(http.StatusBadRequest, err)
			return true
		}
		reply := *standing
		if len(refused) > 0 {
			reply = x.refuse(reply, refused)
			if len(reply.Calls) == 0 {
				continue
			}
		}
		x.send(new(x.proxy.Move.forth(reply)))
		return true
	}
	return false
}

// replayAside answers a request that is no step from the recording, if that has it.
func (x *exchange) replayAside() (answered bool) {
	if x.proxy.Replay == nil {
		return false
	}
	reply := x.proxy.Replay.aside(x.line, x.read.Request)
	if reply == nil {
		return false
	}
	x.out.streamed = x.read.Streamed
	x.thread.aside(x.line, harness.Offer{Reply: reply, Path: x.request.Path, Body: x.read.Body})
	x.send(new(*reply))
	return true
}
