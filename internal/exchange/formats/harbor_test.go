package formats

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"retake/internal/exchange/bundle"
	"retake/internal/secrets/redact"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

func bundleOf(t *testing.T, name string) []byte {
	store := recordings.Store{Dir: t.TempDir()}
	ids, _, err := Import(store, filepath.Join("testdata", name))
	var out bytes.Buffer
	w := must(bundle.NewWriter(&out, must(store, err), must(redact.New(redact.Options{}))))
	must(0, w.Add(must(store.Read(ids[0])), &checkpoint.Sieve{}))
	must(0, w.Close())
	return out.Bytes()
}

func TestReadTakesABundle(t *testing.T) {
	t.Parallel()
	rec := must(Read(write(t, filepath.Join(t.TempDir(), "run"), bundleOf(t, "pi.jsonl"))))
	info := rec.Info()
	if info.Steps != 3 || info.Branches != 2 || !mentions(rec.Warnings, "only its log") {
		t.Errorf("%+v, %q", info, rec.Warnings)
	}
}

func TestHarborJob(t *testing.T) {
	t.Parallel()
	job := filepath.Join(t.TempDir(), "nightly")
	write(t, filepath.Join(job, "result.json"), []byte(`{"n_total_trials":12}`))
	trial := func(name, fields string) {
		write(t, filepath.Join(job, name, "result.json"), fmt.Appendf(nil, `{"trial_name":%q,"task_name":%[1]q,%s}`, name, fields))
		write(t, filepath.Join(job, name, "agent", "trajectory.json"), sample(t, "atif.json"))
	}
	const won, lost = `"verifier_result":{"rewards":{"reward":1,"style":0}}`, `"verifier_result":{"rewards":{"score":0.25}}`
	trial("won", won+`,"exception_info":null`)
	trial("lost", lost)
	trial("slow", lost+`,"exception_info":{"exception_type":"AgentTimeoutError"}`)
	trial("outage", lost+`,"exception_info":{"exception_type":"ApiOverloadedError"}`)
	trial("policy", lost+`,"exception_info":{"exception_type":"AgentTimeoutError","policy":{"has_valid_reward":false}}`)
	trial("ungraded", `"verifier_result":null`)
	trial("bundled", won)
	write(t, filepath.Join(job, "bundled", "agent", "session.retake"), bundleOf(t, "pi.jsonl"))
	trial("torn-bundle", won)
	write(t, filepath.Join(job, "torn-bundle", "agent", "session.retake"), bundleOf(t, "pi.jsonl")[:100])
	trial("parts", `"step_results":[{"step_name":"one",`+won+`}]`)
	write(t, filepath.Join(job, "parts", "steps", "one", "agent", "trajectory.json"), sample(t, "codex.jsonl"))
	trial("malformed", `"verifier_result":7`)
	trial("escaping", `"step_results":[{"step_name":"../../won"}]`)
	trial("unfinished", won)
	must(0, os.Remove(filepath.Join(job, "unfinished", "result.json")))
	trial("linked", won)
	link := filepath.Join(job, "linked", "agent", "trajectory.json")
	must(0, os.Remove(link))
	must(0, os.Symlink(filepath.Join(job, "won", "agent", "trajectory.json"), link))

	store := recordings.Store{Dir: t.TempDir()}
	ids, warnings, err := Import(store, job)
	var got []string
	for _, id := range must(ids, err) {
		rec := must(store.Read(id))
		outcome, reward := rec.Timeline("").Outcome, "none"
		if outcome.Reward != nil {
			reward = fmt.Sprint(*outcome.Reward)
		}
		got = append(got, fmt.Sprintln(rec.Tags(), rec.Session().Imported, outcome.Status, reward))
	}
	want := `[job:nightly task:bundled] bundle passed 1
[job:nightly task:lost] atif failed 0.25
[job:nightly task:outage] atif error none
[job:nightly task:parts] codex passed 1
[job:nightly task:policy] atif error none
[job:nightly task:slow] atif failed 0.25
[job:nightly task:torn-bundle] atif passed 1
[job:nightly task:ungraded] atif done none
[job:nightly task:won] atif passed 1
`
	if got := strings.Join(got, ""); got != want {
		t.Errorf("imported\n%swant\n%s", got, want)
	}
	for _, name := range []string{"malformed", "escaping", "unfinished", "linked"} {
		if !mentions(warnings, "skipped trial "+name) {
			t.Errorf("%s is not named in %q", name, warnings)
		}
	}
	if ids, _, err := Import(store, filepath.Join(job, "won")); len(ids) != 1 {
		t.Errorf("one trial's folder: %v, %v", ids, err)
	}
	if _, _, err := Import(store, t.TempDir()); err == nil {
		t.Error("an empty folder was imported")
	}
}
