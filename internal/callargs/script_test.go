package callargs

import (
	"slices"
	"testing"

	"retake/recordings"
)

func script(text string) recordings.Call {
	return recordings.NewCall("exec", map[string]string{"input": text})
}

func TestScripted(t *testing.T) {
	for _, c := range []struct {
		script            string
		commands, patches []string
	}{
		{`await tools.exec_command({cmd:"rg \"a\\.b\"\ncat c", why: "to see it"})`, []string{"rg \"a\\.b\"\ncat c"}, nil},
		{"await Promise.all([tools.exec_command({\"cmd\": 'ls'}), tools.exec_command({cmd: `cat ${f}`})])", []string{"ls", "cat ${f}"}, nil},
		{`for (const cmd of ["cat a", "cat b"]) await tools.exec_command({cmd, workdir: "/w"})`, []string{"cat a", "cat b"}, nil},
		{`await tools.apply_patch("*** Begin Patch\n+cmd: 'rm a'\n")`, nil, []string{"*** Begin Patch\n+cmd: 'rm a'\n"}},
		{`await tools.search({query: "cat food"})`, nil, nil},
	} {
		commands, patches := Scripted(script(c.script))
		if !slices.Equal(commands, c.commands) || !slices.Equal(patches, c.patches) {
			t.Errorf("%s reads as %q and %q", c.script, commands, patches)
		}
	}
}

func FuzzScripted(f *testing.F) {
	f.Add("tools.exec_command({cmd: \"a \\\"\", b: `c\\`` + '")
	f.Fuzz(func(t *testing.T, text string) {
		if commands, patches := Scripted(script(text)); 2*(len(commands)+len(patches)) > len(text) {
			t.Errorf("%q holds more strings than quotes", text)
		}
	})
}
