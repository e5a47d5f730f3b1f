package tools

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func (a answer) inJob(name string) {
	a.Helper()
	if a.Job != name || !strings.Contains(a.text, "in terminal "+name) {
		a.Fatalf("got %q in %q, want a job in %s", a.text, a.Job, name)
	}
}

func TestAJobIsReadAndStoppedAndItsNameUsedAgain(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	c.shell("mkdir sub; cd sub; word=here")
	c.shellWith(`{"command":"cd ..; cat","background":true,"timeout":600}`).inJob("job1")
	c.shell("basename $PWD").is("sub\n[exit 0]")
	c.shellWith(`{"command":"sleep 600","background":true,"timeout":0.01}`).inJob("job2")
	c.keysWith(`{"terminal":"job1","keys":["ctrl+c"],"timeout":30}`).has("exit 130")
	c.shellWith(`{"command":"echo $word; false","background":true}`).is("here\n[exit 1]")
	if names := c.terminals.Names(); !slices.Equal(names, []string{"", "job2", "job1"}) {
		t.Errorf("the terminals are %q", names)
	}
	c.shellWith(`{"command":"true","background":"yes"}`).is(`error: "background" must be true or false`)
}

func TestARunningCommandMovesToTheBackground(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	c.shell("word=kept")
	c.shell("word=lost; read line; echo got $line").has("waiting for input")
	c.keysWith(`{"background":true}`).inJob("job1")
	c.shell("echo $word").is("kept\n[exit 0]")
	c.keysWith(`{"terminal":"job1","text":"it\n","timeout":30}`).has("got it\n[exit 0]")
}

func TestUnreadJobsMakeRoomAtTheLimit(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	for n := range 14 {
		_, _ = c.terminals.Get(fmt.Sprint("t", n))
	}
	c.shellWith(`{"command":"read line","background":true}`).inJob("job1")
	c.shellWith(`{"command":"true","background":true}`).has("16 terminals are in use")
	c.terminals.Find("job1").Stop(t.Context(), 0)
	c.shellWith(`{"command":"true","background":true}`).is("[exit 0]")
}
