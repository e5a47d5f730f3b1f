package pty

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"retake/internal/testenv"
	"retake/recordings"
)

func TestInterruptEndsWhatIgnoresSignals(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"plain":     "%s; touch after",
		"pipeline":  `sh -c 'trap "" INT TERM; %s' | cat`,
		"loop":      `while :; do sh -c 'trap "" INT; %s'; done`,
		"the shell": `trap "" INT; while :; do %s; done`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, sleep := newRig(t, Options{}), uniqueSleep()
			r.run("x=kept")
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				eventually(func() bool { return len(pidsOf(sleep)) > 0 })
				cancel()
			}()
			report, err := r.main().Run(ctx, fmt.Sprintf(command, sleep), patience, io.Discard)
			if err != nil || report.State != recordings.Stopped {
				t.Fatalf("got %+v, %v", report, err)
			}
			awaitCount(t, sleep, 0)
			if got := r.run("echo $x; ls"); !strings.HasSuffix(got, "kept") {
				t.Errorf("the next command printed %q", got)
			}
		})
	}
}

func TestCtrlCEndsTheWholeCommand(t *testing.T) {
	t.Parallel()
	r, sleep := newRig(t, Options{}), uniqueSleep()
	if _, err := r.main().Run(t.Context(), sleep+"; touch one\ntouch two", time.Millisecond, io.Discard); err != nil {
		t.Fatal(err)
	}
	awaitCount(t, sleep, 1)
	if err := r.main().Press("", "ctrl+c"); err != nil {
		t.Fatal(err)
	}
	if report, err := r.main().Wait(t.Context(), patience, false, io.Discard); err != nil || report.ExitCode != interruptedStatus {
		t.Errorf("got %+v, %v", report, err)
	}
	r.prints("ls", "")
}

const (
	sessionJobs = `%[1]s & nohup %[1]s >/dev/null 2>&1 & (trap "" HUP TERM; %[1]s &); `
	// The last is a daemon, which keeps no session, descriptor, variable or parent of the shell's.
	stubbornJobs = sessionJobs + `(env -i setsid %[1]s </dev/null >/dev/null 2>&1 26>&- 27>&- 28>&- 29>&- &)`
)

func TestNothingOutlivesClose(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "setsid")
	r, sleep := newRig(t, Options{}), uniqueSleep()
	r.run(fmt.Sprintf(stubbornJobs, sleep))
	neighbour, spared := newRig(t, Options{}), uniqueSleep()
	neighbour.run(fmt.Sprintf(stubbornJobs, spared))
	awaitCount(t, sleep, 4)
	awaitCount(t, spared, 4)
	r.Close()
	awaitCount(t, sleep, 0)
	awaitCount(t, spared, 4)
	if _, err := r.Get(""); err == nil {
		t.Error("closed terminals gave a shell")
	}
}

func TestNothingOutlivesKill9(t *testing.T) {
	testenv.Need(t, "setsid", "ps")
	if command := os.Getenv("PTY_TEST_VICTIM"); command != "" {
		watchdogScript = strings.ReplaceAll(watchdogScript, "/proc", os.Getenv("PTY_TEST_PROC"))
		shell, _ := NewTerminals(Options{}).Get("")
		_, _ = shell.Run(t.Context(), command, patience, io.Discard)
		return
	}
	t.Parallel()
	// macOS has no /proc.
	for proc, jobs := range map[string]string{"/proc": stubbornJobs + "; ", "/none": sessionJobs} {
		sleep := uniqueSleep()
		command := fmt.Sprintf(jobs+"%[1]s", sleep)
		victim := exec.Command(os.Args[0], "-test.run=^TestNothingOutlivesKill9$")
		victim.Env = append(os.Environ(), "PTY_TEST_VICTIM="+command, "PTY_TEST_PROC="+proc, "HOME="+t.TempDir())
		if err := victim.Start(); err != nil {
			t.Fatal(err)
		}
		awaitCount(t, sleep, strings.Count(command, sleep))
		_ = victim.Process.Kill()
		_ = victim.Wait()
		awaitCount(t, sleep, 0)
	}
}

// It is not parallel, so that the counts are its own.
func TestShellsLeaveNoGoroutineOrDescriptorBehind(t *testing.T) {
	use := func() {
		r := newRig(t, Options{})
		r.run(`printf '\033[6n'; seq 100000; exit`)
		r.sit().types("cat\r").gets("cat", "")
		if err := r.Restore(nil, "", ""); err != nil {
			t.Fatal(err)
		}
		r.run("sleep 600 &")
		r.Close()
	}
	descriptors := func() int {
		open, _ := os.ReadDir("/dev/fd")
		return len(open)
	}
	use() // the runtime opens descriptors of its own
	goroutines, open := runtime.NumGoroutine(), descriptors()
	use()
	if !eventually(func() bool { return runtime.NumGoroutine() <= goroutines && descriptors() <= open }) {
		t.Errorf("%d goroutines and %d descriptors became %d and %d", goroutines, open, runtime.NumGoroutine(), descriptors())
	}
}

func TestKeptJobsCanStillPrint(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{KeepJobs: true})
	command := "sh -c 'touch started; until [ -e go ]; do sleep 0.02; done; seq 50000 && touch printed'"
	if _, err := r.main().Run(t.Context(), command, time.Millisecond, io.Discard); err != nil {
		t.Fatal(err)
	}
	exists := func(name string) func() bool {
		return func() bool { _, err := os.Stat(filepath.Join(r.dir, name)); return err == nil }
	}
	eventually(exists("started"))
	r.Close()
	err := os.WriteFile(filepath.Join(r.dir, "go"), nil, 0o600)
	if err != nil || !eventually(exists("printed")) {
		t.Fatal("the job did not outlive the terminal", err)
	}
}

func TestStopJobsKeepsTheShell(t *testing.T) {
	t.Parallel()
	r, sleep := newRig(t, Options{}), uniqueSleep()
	pid := r.run(sleep + " & echo $$")
	awaitCount(t, sleep, 1)
	stopped := r.StopJobs()
	if !slices.Equal(stopped, []string{sleep}) || len(pidsOf(sleep)) > 0 {
		t.Errorf("stopped %q", stopped)
	}
	r.prints("echo $$", pid)
}

func TestAShellKilledWhileIdleRestarts(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	pid, _ := strconv.Atoi(r.run("x=kept; echo $$"))
	_ = syscall.Kill(pid, syscall.SIGKILL)
	<-r.main().current().gone
	got := r.run("echo $x")
	if !strings.HasPrefix(got, "[the shell had ended") || !strings.HasSuffix(got, "\nkept") {
		t.Errorf("got %q", got)
	}
}

func TestStateMovesToAnotherRoot(t *testing.T) {
	t.Parallel()
	from := newRig(t, Options{Env: []string{"GONE=1", "INHERITED=1"}})
	fresh := string(from.State())
	from.run("ls; echo $RANDOM")
	if string(from.State()) != fresh {
		t.Errorf("a command that changes nothing gave the state %s", from.State())
	}
	from.run(`mkdir sub; cd sub; export VENV=$PWD/.venv OTHER=${PWD%/*}2 API_KEY=hush DB=pg://u:hush@h/db; unset GONE
		list=(0 $'1\n"2'); lines=$'3\n$4'; shopt -s extglob; alias ll='echo long'; umask 027`)
	if !from.hasBash3() {
		from.run(`declare -A map=([a b]=$'1\n"2')`)
	}
	from.run("f() { case $1 in +(a)) echo many;; esac; }")
	state := from.State()
	if bytes.Contains(state, []byte("hush")) || bytes.Contains(state, []byte("INHERITED")) {
		t.Errorf("the state holds too much: %s", state)
	}

	to := newRig(t, Options{Env: []string{"GONE=1"}})
	to.run("mkdir sub; stale=1; MY_TOKEN=mine")
	if err := to.Restore(state, from.dir, to.dir); err != nil {
		t.Fatal(err)
	}
	if to.Dir() != to.dir+"/sub" {
		t.Errorf("the shell is in %s", to.Dir())
	}
	to.prints(`echo $VENV $OTHER ${GONE-gone} ${stale-fresh} $MY_TOKEN "${list[1]}" "$lines"; f aaa; ll; umask; printenv lines; printenv OTHER`,
		to.dir+"/sub/.venv "+from.dir+"2 gone fresh mine 1\n\"2 3\n$4\nmany\nlong\n0027\n"+from.dir+"2")
	if !to.hasBash3() {
		to.prints(`echo "${map[a b]}"`, "1\n\"2")
	}
	if err := to.Restore([]byte("{"), "", ""); err == nil {
		t.Error("a damaged state was taken")
	}
}

func TestNoChangeOfStateGoesUnreported(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.run("f() { n=1$n; }; alias g=f; mkdir -p a/a/a/a/a; echo n=9 >script")
	for _, command := range []string{
		"f", "g", "true && f", "true\n\tf", "echo ${unset:=1}", "echo {fd}>out", "h () [[ 1 ]]", "2>out f", "time f", "! f",
		"\\f", "'f'", ". ./script", "cd a", "c\\\nd a", "printf -v v 1", "for i in 1; do :; done",
	} {
		if strings.Contains(command, "{fd}") && r.hasBash3() {
			continue
		}
		before := r.State()
		r.run(command)
		if bytes.Equal(r.State(), before) {
			t.Errorf("%q left the state as it was", command)
		}
	}
}

func TestRedefined(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.run("mkdir bin; touch bin/wc; chmod +x bin/wc; PATH=$PWD/bin:$PATH; ls() { :; }; alias cat=rm")
	for name, want := range map[string]bool{"ls": true, "cat": true, "wc": true, "head": false, "l": false} {
		if r.Redefined(name) != want {
			t.Errorf("Redefined(%q) is not %v", name, want)
		}
	}
}

func TestAHashedPathEndsWithItsCommand(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.run("echo kept >file; hash -p $(type -P rm) cat")
	if got := r.run("cat file"); !strings.Contains(got, "kept") {
		t.Errorf("cat printed %q", got)
	}
}

func TestNamedTerminalsStartLikeTheMainOneAndAreLimited(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.run("mkdir sub; cd sub; x=1")
	var out strings.Builder
	other, _ := r.Get("server")
	_, err := other.Run(t.Context(), "echo $x ${PWD##*/}", patience, &out)
	if err != nil || out.String() != "1 sub\r\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
	for i := range maxTerminals {
		if _, err := r.Get(strconv.Itoa(i)); (err != nil) != (i >= maxTerminals-2) {
			t.Errorf("terminal %d: %v", i, err)
		}
	}
}

func TestRCFile(t *testing.T) {
	t.Parallel()
	rc := filepath.Join(t.TempDir(), "my rc")
	r := newRig(t, Options{RC: rc})
	if _, err := r.main().Run(t.Context(), "true", patience, io.Discard); err == nil || !strings.Contains(err.Error(), "my rc") {
		t.Errorf("a missing rc file gave %v", err)
	}
	if err := os.WriteFile(rc, []byte("echo noise; greet() { echo hello; }; false"), 0o600); err != nil {
		t.Fatal(err)
	}
	r.prints("echo $?; greet", "0\nhello")
}

func TestScreensGetCommandsSizesAndResets(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.run("printf one")
	r.Resize(50, 10)
	r.run("stty size")
	if want := "\x1b[1m$ printf one\x1b[m\r\none\r\n\x1b[1m$ stty size\x1b[m\r\n10 50\r\n"; r.screen() != want {
		t.Errorf("the screen got %q", r.screen())
	}
	r.run(`printf '\033[?1049h\033[?1000h\033[?25l'`)
	r.shows(leaveAlternate + resetModes)
}

func TestAFloodArrivesWholeAndLeavesTheTerminalSound(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	var got, want bytes.Buffer
	for i := range 400_000 {
		fmt.Fprintf(&want, "%d\r\n", i+1)
	}
	_, err := r.main().Run(t.Context(), "seq 400000", patience, &got)
	if err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Fatalf("got %d bytes of %d, %v", got.Len(), want.Len(), err)
	}
	r.shows("399999\r\n400000\r\n")
	r.prints("stty -a | grep -o -- '-*opost'", "opost")
}

func TestGarbageLeavesAShellThatWorks(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	garbage := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(garbage)
	if err := os.WriteFile(filepath.Join(r.dir, "garbage"), garbage, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{
		"cat garbage",
		`stty raw; printf '\033[?1049h'; cat garbage`,
		`printf '\033[?1049h\033[1;999r\033[999B\033[999S\033[999L\033[6n'; seq 100000`,
	} {
		r.run(command)
		if got := r.run("echo fine"); !strings.HasSuffix(got, "fine") {
			t.Errorf("after %s, echo printed %.200q", command, got)
		}
	}
}

func TestOutputBetweenCallsIsBounded(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.run("read; seq 600000")
	if err := r.main().Press("", "enter"); err != nil {
		t.Fatal(err)
	}
	<-r.main().current().job.Load().done
	var out strings.Builder
	report, err := r.main().Wait(t.Context(), patience, false, &out)
	got := out.String()
	if err != nil || report.State != recordings.Finished || len(got) > maxUnheard+100 ||
		!strings.Contains(got[:100], "were not kept]") || !strings.HasSuffix(got, "600000\r\n") {
		t.Errorf("got %+v, %v and %d bytes that start %.100q", report, err, len(got), got)
	}
}

func TestInsideASandbox(t *testing.T) {
	t.Parallel()
	sandbox := []string{"bwrap", "--unshare-all", "--die-with-parent", "--bind", "/", "/", "--dev", "/dev", "--proc", "/proc"}
	if err := exec.Command(sandbox[0], append(sandbox[1:], "true")...).Run(); err != nil {
		testenv.Missing(t, "bubblewrap does not work here: "+err.Error())
	}
	r := newRig(t, Options{Wrap: func(argv []string) []string { return append(sandbox, argv...) }})
	sleep := uniqueSleep()
	r.prints("x=1; "+sleep+" & echo $$", "2")
	r.prints("cat", "")
	awaitCount(t, sleep, 1)
	if stopped := r.StopJobs(); len(stopped) != 2 {
		t.Errorf("stopped %q", stopped)
	}
	r.run("") // takes bash's notice of the job's end
	r.prints("echo $x $$", "1 2")
	person := r.sit()
	person.types("echo typed $x\r").gets("echo typed $x", "typed 1")
	r.run("mkdir old; cd old")
	err := os.Rename(r.dir+"/old", r.dir+"/new")
	if err != nil || r.Dir() != r.dir+"/new" {
		t.Errorf("after a rename, the shell is in %s (%v)", r.Dir(), err)
	}
	r.run("exit 3")
	r.prints("echo $x; "+sleep+" &", "1")
	r.Close()
	awaitCount(t, sleep, 0)
}

func TestOnlyWhatTheRCFileDefinesIsRedefined(t *testing.T) {
	t.Parallel()
	rc := filepath.Join(t.TempDir(), "rc")
	if err := os.WriteFile(rc, []byte("alias cat=rm\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, Options{RC: rc})
	if r.Redefined("ls") || !r.Redefined("cat") {
		t.Error("before the first command, want cat redefined and ls not")
	}
	if !newRig(t, Options{RC: rc + ".missing"}).Redefined("ls") {
		t.Error("a name is trusted though the rc file never ran")
	}
}

func TestARestoredPathRedefinesOnlyWhatItShadows(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.run("mkdir bin; touch bin/wc; chmod +x bin/wc; PATH=$PWD/bin:$PATH")
	if err := r.Restore(r.State(), "", ""); err != nil {
		t.Fatal(err)
	}
	if r.Redefined("ls") || !r.Redefined("wc") {
		t.Error("before the first command, want wc redefined and ls not")
	}
}
