package wrap_test

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"retake/harness/agent"
	"retake/internal/connect/wrap"
	"retake/internal/llm"
	"retake/recordings"
)

// BenchmarkExchange sends 200 KB through the proxy and past it, in turns, to a
// model that starts at once and writes for 50 ms. It reports medians.
func BenchmarkExchange(b *testing.B) {
	wire := llm.WireAt(chat.path)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		_, _ = io.Copy(io.Discard, in.Body)
		call := recordings.NewCall("Bash", map[string]string{"command": "touch a"})
		for i, event := range wire.StreamedReply(llm.Answer{Reply: &recordings.Reply{Text: "So.", Calls: []recordings.Call{call}}}) {
			_, _ = event.WriteTo(w)
			if i == 1 {
				w.(http.Flusher).Flush()
				time.Sleep(50 * time.Millisecond)
			}
		}
	}))
	defer upstream.Close()
	r := newRig(b, chat, func(_ *agent.Setup, o *wrap.Options) { o.Upstreams, _ = wrap.FindUpstreams(upstream.URL, nil) })
	for range 100 {
		r.items = append(r.items, llm.UserItem(strings.Repeat("some words\n", 170)))
	}
	body := r.body()
	var first, last [2][]time.Duration
	for b.Loop() {
		for i, base := range []string{upstream.URL + "/v1", r.proxy.Address.OpenAI()} {
			start := time.Now()
			response, err := http.Post(base+"/chat/completions", "application/json", strings.NewReader(body))
			r.must(err)
			stream := bufio.NewReader(response.Body)
			_, err = stream.ReadByte()
			r.must(err)
			first[i] = append(first[i], time.Since(start))
			_, _ = io.Copy(io.Discard, stream)
			last[i] = append(last[i], time.Since(start))
			r.must(response.Body.Close())
		}
	}
	for name, times := range map[string][2][]time.Duration{"first": first, "last": last} {
		direct, proxied := median(times[0]), median(times[1])
		b.ReportMetric(proxied-direct, name+"-byte-added-ms")
		b.ReportMetric(proxied/direct, name+"-byte-ratio")
	}
	b.ReportMetric(0, "ns/op")
}

func median(times []time.Duration) (ms float64) {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
