package formats

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"retake/internal/lab/analysis"
	"retake/recordings"
)

func FuzzATIF(f *testing.F)         { fuzz(f, "atif.json") }
func FuzzClaudeCode(f *testing.F)   { fuzz(f, "claude-code.jsonl", "claude-code-asides.jsonl") }
func FuzzCodex(f *testing.F)        { fuzz(f, "codex.jsonl", "codex-asides.jsonl") }
func FuzzMiniSWEAgent(f *testing.F) { fuzz(f, "mini-swe-agent.json", "mini-swe-agent-responses.json") }
func FuzzOpenAI(f *testing.F)       { fuzz(f, "openai.json") }
func FuzzOpenHands(f *testing.F)    { fuzz(f, "openhands.json") }
func FuzzOpenHandsSDK(f *testing.F) { fuzz(f, "openhands-sdk.jsonl") }
func FuzzPi(f *testing.F)           { fuzz(f, "pi.jsonl", "pi-prompts.jsonl") }
func FuzzRetakeLog(f *testing.F)    { fuzz(f, "retake.jsonl") }
func FuzzSWEAgent(f *testing.F)     { fuzz(f, "swe-agent.traj") }

func fuzz(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(sample(f, seed))
	}
	f.Fuzz(soundOrRefused)
}

// soundOrRefused wants whatever is accepted to make a sound log, every branch
// of which can be rendered for a model.
func soundOrRefused(t *testing.T, data []byte) {
	rec, err := readBytes(data)
	if err != nil {
		return
	}
	var log bytes.Buffer
	for _, e := range rec.Events {
		if err := json.NewEncoder(&log).Encode(e); err != nil {
			t.Fatalf("event %d of %s: %v", e.ID, data, err)
		}
	}
	stored, err := recordings.Parse(log.Bytes())
	if err != nil || len(stored.Warnings) > 0 || len(stored.Events) != len(rec.Events) {
		t.Fatalf("the log does not read back: %v\n%s", err, &log)
	}
	for _, branch := range stored.Branches() {
		analysis.Measure(stored, branch)
	}
}

// Changing bytes at random seldom leaves valid JSON, so this changes values.
func TestAnyValueMayBeOfAnotherType(t *testing.T) {
	t.Parallel()
	for _, name := range samples() {
		var records []any
		must(0, json.Unmarshal(slices.Concat([]byte("["), reshaped(sample(t, name), json.Compact, ","), []byte("]")), &records))
		var vary func(value any, set func(any))
		vary = func(value any, set func(any)) {
			for _, other := range []any{nil, -1, []any{nil}} {
				set(other)
				soundOrRefused(t, must(json.Marshal(records)))
			}
			set(value)
			switch parent := value.(type) {
			case []any:
				for i, item := range parent {
					vary(item, func(v any) { parent[i] = v })
				}
			case map[string]any:
				for key, field := range parent {
					vary(field, func(v any) { parent[key] = v })
				}
			}
		}
		vary(records, func(any) {})
	}
}

func FuzzHarborResult(f *testing.F) {
	f.Add([]byte(`{"trial_name":"a","verifier_result":{"rewards":{"reward":1}},"exception_info":{"exception_type":"ApiError"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var result trial
		if json.Unmarshal(data, &result) != nil {
			return
		}
		outcome := result.outcome(nil)
		if outcome.Status == "" || outcome.Status == recordings.Errored && outcome.Reward != nil {
			t.Fatalf("outcome %+v", outcome)
		}
	})
}
