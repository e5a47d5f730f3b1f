package formats

import (
	"cmp"
	"maps"
	"slices"

	"retake/recordings"
)

// sdkMetrics is what one of a conversation's models was asked. The events have none of it.
type sdkMetrics struct {
	Cost      float64     `json:"accumulated_cost"`
	Total     sdkTokens   `json:"accumulated_token_usage"`
	Requests  []sdkTokens `json:"token_usages"`
	Costs     []struct{ Cost float64 }
	Latencies []struct {
		Seconds  float64 `json:"latency"`
		Response string  `json:"response_id"`
	} `json:"response_latencies"`
}

type sdkTokens struct {
	Model    string
	Input    int    `json:"prompt_tokens"`
	Cached   int    `json:"cache_read_tokens"`
	Output   int    `json:"completion_tokens"`
	Response string `json:"response_id"`
}

// An sdkLedger hands out a conversation's usage, request by request.
type sdkLedger struct {
	// requests has a list for each response's id, because some servers repeat one.
	requests map[string][]recordings.Reply
	left     recordings.Usage
	unspent  float64
}

func newSDKLedger(header *sdkHeader) *sdkLedger {
	l := &sdkLedger{requests: map[string][]recordings.Reply{}}
	l.enter(header.Metrics)
	for _, use := range slices.Sorted(maps.Keys(header.Stats.ByUse)) {
		l.enter(header.Stats.ByUse[use])
	}
	return l
}

func (l *sdkLedger) enter(m sdkMetrics) {
	l.left.Input += m.Total.Input
	l.left.Cached += m.Total.Cached
	l.left.Output += m.Total.Output
	l.unspent += m.Cost
	millis := map[string]int64{}
	for _, latency := range m.Latencies {
		millis[latency.Response] = int64(latency.Seconds * 1000)
	}
	for i, r := range m.Requests {
		usage := &recordings.Usage{Input: r.Input, Cached: r.Cached, Output: r.Output}
		if len(m.Costs) == len(m.Requests) { // a cost names no response, and one of 0 is left out
			usage.Cost = &m.Costs[i].Cost
		}
		l.requests[r.Response] = append(l.requests[r.Response], recordings.Reply{Model: r.Model, Usage: usage, Millis: millis[r.Response]})
	}
}

// charge gives a reply the model, usage and duration of its response.
func (l *sdkLedger) charge(response string, reply recordings.Reply) recordings.Reply {
	requests := l.requests[response]
	if len(requests) == 0 {
		return reply
	}
	l.requests[response] = requests[1:]
	reply.Model, reply.Usage, reply.Millis = requests[0].Model, requests[0].Usage, requests[0].Millis
	l.left.Input -= reply.Usage.Input
	l.left.Cached -= reply.Usage.Cached
	l.left.Output -= reply.Usage.Output
	l.unspent -= *cmp.Or(reply.Usage.Cost, new(0.0))
	return reply
}

// rest returns what no reply was charged, or nil.
func (l *sdkLedger) rest() *recordings.Usage {
	const leastCost, mostCost = 1e-9, 1e15 // rounding leaves less, and no log can hold infinity
	rest := recordings.Usage{Input: max(0, l.left.Input), Cached: max(0, l.left.Cached), Output: max(0, l.left.Output)}
	if l.unspent > leastCost && l.unspent < mostCost {
		rest.Cost = &l.unspent
	}
	if rest == (recordings.Usage{}) {
		return nil
	}
	return &rest
}
