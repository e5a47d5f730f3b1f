package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"retake/internal/llm/llmtest"
)

const soakSteps = 8

// TestSoak kills runs at seeded moments, then resumes, rewinds and verifies
// each. RETAKE_SOAK sets how many.
func TestSoak(t *testing.T) {
	t.Parallel()
	runs, err := strconv.Atoi(cmp.Or(os.Getenv("RETAKE_SOAK"), "6"))
	if err != nil {
		t.Fatal(err)
	}
	for seed := range runs {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			newSoak(t, uint64(seed)).run()
		})
	}
}

type soak struct {
	t               *testing.T
	random          *rand.Rand
	home, work, tmp string
	ledger          string // outside the workspace; each call adds its number
	server          *llmtest.Server
	killAt          int
	reached         chan struct{}
	finished        atomic.Int64 // steps whose results the model has seen
}

func newSoak(t *testing.T, seed uint64) *soak {
	s := &soak{t: t, random: rand.New(rand.NewPCG(seed, 1)), home: t.TempDir(), work: t.TempDir(), tmp: t.TempDir(), reached: make(chan struct{})}
	s.ledger, s.killAt = filepath.Join(t.TempDir(), "ledger"), s.random.IntN(soakSteps+1)
	reach := sync.OnceFunc(func() { close(s.reached) })
	s.server = llmtest.New(t, llmtest.Func(func(r llmtest.Request) llmtest.Reply {
		done := len(slices.DeleteFunc(slices.Clone(r.Messages), func(m llmtest.Message) bool { return m.Role != "assistant" }))
		s.finished.Store(int64(done))
		if done == s.killAt {
			reach()
		}
		n := done + 1
		switch {
		case done >= soakSteps:
			return llmtest.Say("Done.")
		case n%3 == 0:
			return llmtest.Call("write", map[string]string{"path": fmt.Sprint("file", n), "content": strings.Repeat("text\n", 1000*n)})
		case n == 1:
			return llmtest.Shell(`echo 1 >>"$LEDGER"; echo 1 >file1; sleep 600 &>/dev/null & disown`)
		default:
			return llmtest.Shell(fmt.Sprintf(`echo %d >>"$LEDGER"; seq %[1]d000 | tee file%[1]d`, n))
		}
	}))
	return s
}

func (s *soak) command(args ...string) *exec.Cmd {
	command := exec.Command("retake", args...)
	command.Dir = s.work
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "RETAKE_HOME=" + s.home, "TMPDIR=" + s.tmp, "LEDGER=" + s.ledger,
		"OPENAI_BASE_URL=" + s.server.URL, "RETAKE_MODEL=" + llmtest.Name, "GORACE=atexit_sleep_ms=0",
	}
	return command
}

func (s *soak) retake(args ...string) []byte {
	s.t.Helper()
	var stderr bytes.Buffer
	command := s.command(args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		s.t.Fatalf("retake %q: %v\n%s%s", args, err, out, stderr.Bytes())
	}
	return out
}

func (s *soak) show() (shown shownSession) {
	if err := json.Unmarshal(s.retake("show", "last", "--json"), &shown); err != nil {
		s.t.Fatal(err)
	}
	return shown
}

func (s *soak) run() {
	victim := s.command("run", "count", "--mode", "auto")
	if err := victim.Start(); err != nil {
		s.t.Fatal(err)
	}
	select {
	case <-s.reached:
	case <-time.After(time.Minute):
		s.t.Error("the run never reached its step")
	}
	<-time.After(time.Duration(s.random.IntN(12_000)) * time.Microsecond) // the random moment
	_ = victim.Process.Kill()
	_ = victim.Wait()
	s.leavesNoProcess()

	finished, steps := int(s.finished.Load()), s.show().Steps
	if len(steps) < finished || slices.ContainsFunc(steps[:finished], func(step shownStep) bool { return step.Calls[0].State != "finished" }) {
		s.t.Fatalf("the model saw %d steps finish, and the log has %+v", finished, steps)
	}
	s.retake("run", "--resume", "last", "--mode", "auto")
	ledger, _ := os.ReadFile(s.ledger)
	ran := strings.Fields(string(ledger))
	if len(slices.Compact(slices.Clone(ran))) != len(ran) || len(s.show().Steps) != soakSteps+1 {
		s.t.Errorf("the calls that ran are %v, in %d steps", ran, len(s.show().Steps))
	}

	// The checkpoint of the last step before the kill may have been lost with it.
	s.rewindAndVerify(s.random.IntN(max(1, finished)), finished > 0)
	s.leavesNoProcess()
	s.leavesNoFile()
}

func (s *soak) rewindAndVerify(to int, certain bool) {
	if !certain && s.command("rewind", "last", "--to", "0", "--yes").Run() != nil {
		return // killed before the first checkpoint, and refused for that
	}
	s.retake("rewind", "last", "--branch", "b1", "--to", strconv.Itoa(to), "--yes")
	if files, _ := os.ReadDir(s.work); len(files) != to {
		s.t.Errorf("after a rewind to %d the workspace has %v", to, files)
	}
	s.retake("run", "--resume", "last", "--mode", "auto")
	s.ledger = "/dev/null" // a sandboxed copy cannot write the real one
	s.retake("verify", "last", "--yes")
}

// leavesNoProcess waits for all that has this run's variables to end.
func (s *soak) leavesNoProcess() {
	for deadline := time.Now().Add(time.Minute); ; <-time.After(10 * time.Millisecond) {
		paths, _ := filepath.Glob("/proc/[0-9]*/environ")
		paths = slices.DeleteFunc(paths, func(path string) bool {
			environment, _ := os.ReadFile(path)
			return !bytes.Contains(environment, []byte("RETAKE_HOME="+s.home+"\x00"))
		})
		if len(paths) == 0 {
			return
		} else if time.Now().After(deadline) {
			s.t.Fatalf("still running: %v", paths)
		}
	}
}

func (s *soak) leavesNoFile() {
	for _, root := range []string{s.tmp, s.home, s.work} {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			relative := strings.TrimPrefix(path, root)
			temporary := root == s.tmp || strings.Contains(relative, "partial")
			if temporary && path != root && (root == s.tmp || !entry.IsDir()) {
				s.t.Errorf("%s was left", path)
			}
			return nil
		})
	}
}
