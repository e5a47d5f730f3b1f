package llm

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"

	"retake/recordings"
)

// customCall marks a call of a Responses tool that takes plain text, which is its argument input.
var customCall = json.RawMessage(`{"custom":true}`)

// ReadReply reads a reply that is meant for another client, streamed or not. Its
// calls keep the server's ids, and it may have ended for any reason. Sent is the
// size of the request. The body is read no further than the reply's last event.
func ReadReply(wire Wire, body io.Reader, sent int, watch func(Delta)) (*recordings.Reply, error) {
	d := &draft{settings: &recordings.Settings{API: apiOf(wire)}, watch: watch}
	if err := d.receive(body, func() {}); err != nil {
		return nil, err
	}
	reply := d.reply(false)
	reply.Usage = account(d.usage, sent, d.size)
	for i, call := range slices.DeleteFunc(d.calls, (*draftCall).repeat) {
		reply.Calls[i].ID = cmp.Or(call.id, reply.Calls[i].ID)
		if call.custom {
			reply.Calls[i].Opaque = customCall
		}
	}
	return reply, nil
}

func apiOf(wire Wire) string {
	for api, known := range wires {
		if known == wire {
			return api
		}
	}
	return ""
}

func isCustom(call recordings.Call) bool { return string(call.Opaque) == string(customCall) }
