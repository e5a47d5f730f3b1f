package llm

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"

	"retake/recordings"
)

// A callForm is what the Responses API says of another client's call, beyond its name and arguments.
type callForm struct {
	Custom    bool   `json:"custom,omitempty"` // its tool takes plain text, which is its argument input
	Namespace string `json:"namespace,omitempty"`
}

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
		if call.form != (callForm{}) {
			reply.Calls[i].Opaque = marshal(call.form)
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

func formOf(call recordings.Call) (form callForm) {
	_ = json.Unmarshal(call.Opaque, &form) // most have none
	return form
}
