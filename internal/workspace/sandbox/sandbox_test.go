package sandbox

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"retake/internal/testenv"
	"retake/pty"
	"retake/recordings"
	"retake/tools"
)

// A machine is a home folder with a project in it. It lies outside /tmp, all
// of which the sandbox replaces.
type machine struct {
	*testing.T
	home, project string
}

func newMachine(t *testing.T) machine {
	if runtime.GOOS != "linux" {
		t.Skip("the sandbox needs Linux")
	} else if err := Available(); err != nil {
		testenv.Missing(t, err.Error())
	}
	home, err := os.MkdirTemp("/var/tmp", "retake-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	t.Setenv("HOME", home)
	for _, name := range []string{".ssh/id", ".netrc", "notes", "settings/config.toml", "project/a", "project/.git/config", "project/deep/store/log"} {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, []byte("in "+name), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return machine{t, home, filepath.Join(home, "project")}
}

func (m machine) open(o Options) *Sandbox {
	m.Helper()
	s, err := New(o)
	if err != nil {
		m.Fatal(err)
	}
	m.Cleanup(func() {
		err := s.Close()
		if err != nil || exists(s.tmp.dir) {
			m.Errorf("the temporary folder is left: %v", err)
		}
	})
	return s
}

func (m machine) bash(s *Sandbox, script string) (string, error) {
	argv := s.Wrap([]string{"bash", "-c", script})
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = m.project
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (m machine) use(tool tools.Tool, args map[string]any) (tools.Result, error) {
	return tool.Run(m.Context(), recordings.NewCall("", args).Args, io.Discard)
}

func TestTheShellAndTheFileToolsAgree(t *testing.T) {
	m := newMachine(t)
	s := m.open(Options{Workspace: m.project, Hide: []string{m.home + "/settings", m.project + "/deep/store"}})
	if out, err := m.bash(s, "ln -s ~/.ssh/id key; ln -s ~/notes notes; ln -s /tmp/t scratch; echo in tmp >/tmp/t"); err != nil {
		t.Fatal(out, err)
	}
	files := tools.Files{Root: m.project, Confine: s.Confine}
	for _, test := range []struct {
		path        string
		read, write bool
	}{
		{"a", true, true}, {"/tmp/t", true, true}, {"scratch", true, true},
		{"~/notes", true, false}, {"notes", true, false}, {".git/config", true, false}, {"../new", false, false},
		{"~/.ssh/id", false, false}, {"key", false, false}, {"~/.netrc", false, false},
		{"../settings/config.toml", false, false}, {"deep/store/log", false, false},
	} {
		out, _ := m.bash(s, "cat "+test.path)
		result, _ := m.use(tools.Read(files), map[string]any{"path": test.path})
		if byShell, byTool := strings.HasPrefix(out, "in "), strings.HasPrefix(result.Text, "in "); byShell != test.read || byTool != test.read {
			t.Errorf("%s: read by the shell %v, by the tool %v", test.path, byShell, byTool)
		}
		_, byShell := m.bash(s, "echo in shell >"+test.path)
		_, byTool := m.use(tools.Write(files), map[string]any{"path": test.path, "content": "in tool"})
		if (byShell == nil) != test.write || (byTool == nil) != test.write {
			t.Errorf("%s: written by the shell %v, by the tool %v", test.path, byShell, byTool)
		}
	}
	if out, _ := m.bash(s, "cat /tmp/t"); out != "in tool" {
		t.Errorf("the shell has another /tmp: %q", out)
	}
	if _, err := m.bash(s, "mv deep moved"); err == nil {
		t.Error("a hidden folder was moved out of hiding")
	}
	if _, err := s.Confine("/proc/self/status", false); err == nil {
		t.Error("the file tools can see retake's own process")
	}
	if out, err := m.bash(s, "mkdir -p /tmp/cache/x && chmod 500 /tmp/cache"); err != nil {
		t.Fatal(out, err) // Close must cope with this
	}
}

func TestNetworkOnlyIfAllowed(t *testing.T) {
	m := newMachine(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	for _, allowed := range []bool{false, true} {
		s := m.open(Options{Workspace: m.project, Network: allowed})
		out, err := m.bash(s, fmt.Sprintf(": >/dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port))
		if (err == nil) != allowed {
			t.Errorf("network %v: %v %s", allowed, err, out)
		}
	}
}

func TestACopyStandsInForTheOriginal(t *testing.T) {
	m := newMachine(t)
	for _, original := range []string{m.project, m.home + "/gone/project", "/retake-test-gone/project", t.TempDir()} {
		scratch := t.TempDir()
		s := m.open(Options{Workspace: scratch, MountAt: original})
		if out, err := m.bash(s, "pwd >where; cat ~/notes; cat ~/.ssh/id 2>/dev/null; ! touch ~/new 2>/dev/null"); err != nil || out != "in notes" {
			t.Fatalf("at %s: %q, %v", original, out, err)
		}
		result, err := m.use(tools.Read(tools.Files{Root: original, Confine: s.Confine}), map[string]any{"path": "where"})
		if result.Text != original+"\n" || result.Path != "where" || !exists(scratch+"/where") || exists(original+"/where") {
			t.Errorf("at %s: %+v, %v", original, result, err)
		}
	}
}

func TestTheRealShellRunsInside(t *testing.T) {
	m := newMachine(t)
	s := m.open(Options{Workspace: m.project})
	terminals := pty.NewTerminals(pty.Options{Dir: m.project, Env: os.Environ(), Wrap: s.Wrap})
	defer terminals.Close()
	shell, keys := tools.Shell(terminals), tools.Keys(terminals)
	for _, step := range []struct {
		tool  tools.Tool
		args  string
		state recordings.State
		want  string
	}{
		{shell, `{"command":"kept=yes; cd deep; touch ~/new"}`, recordings.Finished, "Read-only"},
		{shell, `{"command":"cat"}`, recordings.Waiting, ""},
		{keys, `{"keys":["ctrl+c"]}`, recordings.Finished, ""},
		{shell, `{"command":"read -r line"}`, recordings.Waiting, ""},
		{keys, `{"keys":["ctrl+c"]}`, recordings.Finished, ""},
		{shell, `{"command":"exit 7"}`, recordings.Finished, ""},
		{shell, `{"command":"echo $kept ${PWD##*/}; touch ~/new"}`, recordings.Finished, "yes deep"},
	} {
		var out strings.Builder
		result, err := step.tool.Run(t.Context(), json.RawMessage(step.args), &out)
		if result.State == "" {
			result.State = recordings.Finished
		}
		if err != nil || result.State != step.state || !strings.Contains(out.String(), step.want) || exists(m.home+"/new") {
			t.Fatalf("%s: %+v, %v, %q", step.args, result, err, out.String())
		}
	}
}

func TestNothingIsLeftAfterAKill(t *testing.T) {
	if os.Getenv("RETAKE_TEST_KILL") != "" {
		tmp, err := newTemporary()
		if err == nil {
			err = os.MkdirAll(tmp.dir+"/cache/module", 0o700)
		}
		if err == nil && os.Chmod(tmp.dir+"/cache", 0o500) == nil {
			fmt.Print(tmp.dir)
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		t.Fatal(err)
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "RETAKE_TEST_KILL=1", "TMPDIR="+t.TempDir())
	dir, err := child.Output()
	if !filepath.IsAbs(string(dir)) || child.ProcessState.Exited() {
		t.Fatalf("%q, %v", dir, err)
	}
	for deadline := time.Now().Add(time.Minute); exists(string(dir)); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the temporary folder is left")
		}
	}
}

func TestWithoutBubblewrap(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := probe(); err == nil || !strings.Contains(err.Error(), "the sandbox needs") {
		t.Errorf("got %v", err)
	}
}

func TestAJobsServerAnswersItsOwnSandboxAlone(t *testing.T) {
	testenv.Need(t, "nsenter", "python3")
	m := newMachine(t)
	s := m.open(Options{Workspace: m.project})
	terminals := pty.NewTerminals(pty.Options{Dir: m.project, Env: os.Environ(), Wrap: s.Wrap})
	defer terminals.Close()
	serve := `python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 8000)); input()'`
	if result, err := m.use(tools.Shell(terminals), map[string]any{"command": serve, "terminal": "web"}); result.State != recordings.Waiting {
		t.Fatal(result, err)
	}
	const connect = "exec 3<>/dev/tcp/127.0.0.1/8000"
	if out, err := m.bash(s, connect); err != nil {
		t.Error(out, err)
	}
	if _, err := m.bash(m.open(Options{Workspace: m.project}), connect); err == nil {
		t.Error("another sandbox reached the server")
	}
}
