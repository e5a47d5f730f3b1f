package recordings

import (
	"encoding/json"
	"testing"
)

func TestEachAgentsCalls(t *testing.T) {
	for _, c := range [][3]string{
		{"shell", `{"command":"ls","Command":"rm a","cmd":"pwd","terminal":"t"}`, `{"kind":"command","runs":"rm a","terminal":"t"}`},
		{"exec_command", `{"command":null,"cmd":"ls"}`, `{"kind":"command","runs":"ls"}`},
		{"bash_command", `{"keystrokes":"q"}`, `{"kind":"command","runs":"q"}`},
		{"local_shell", `{"command":["bash","-lc","a; b"]}`, `{"kind":"command","runs":"a; b"}`},
		{"Bash", `{"command":["ssh","host","uptime"]}`, `{"kind":"command","runs":"ssh host uptime"}`},
		{"write_stdin", `{"chars":"y"}`, `{"kind":"input","text":"y"}`},
		{"read", `{"file_path":"decoy","path":"a","command":"ls"}`, `{"kind":"reading","reads":["a"]}`},
		{"Grep", `{"path":7,"file_name":"b","pattern":"x"}`, `{"kind":"search","reads":["b"],"text":"x"}`},
		{"Write", `{"file_path":"a","content":"x"}`, `{"kind":"writing","writes":["a"],"edits":[{"old":"","new":"x"}]}`},
		{"MultiEdit", `{"file_path":"a","edits":[{"old_string":"x","new_string":"y"},{"oldText":"z"}]}`,
			`{"kind":"editing","writes":["a"],"edits":[{"old":"x","new":"y"},{"old":"z","new":""}]}`},
		{"str_replace_editor", `{"command":"view","path":"a"}`, `{"kind":"reading","reads":["a"]}`},
		{"file_editor", `{"command":"insert","path":"a","new_str":"x"}`, `{"kind":"editing","writes":["a"],"edits":[{"old":"","new":"x"}]}`},
		{"apply_patch", `{"input":"*** Update File: a b\r\n*** Move to: c\n+*** Add File: no"}`,
			`{"kind":"editing","writes":["a b","c"],"patch":"*** Update File: a b\r\n*** Move to: c\n+*** Add File: no\n"}`},
		{"db_query", `{"command":"drop","path":"a"}`, `{"reads":["a"],"runs":"drop"}`},
		{"edit", `["not","an","object"]`, `{"kind":"editing"}`},
	} {
		got, _ := json.Marshal(Call{Tool: c[0], Args: []byte(c[1])}.Effects())
		if string(got) != c[2] {
			t.Errorf("%s %s has the effects\n%s, want\n%s", c[0], c[1], got, c[2])
		}
	}
}

func script(source string) Effects {
	return NewCall("exec", map[string]string{"input": source}).Effects()
}

func TestScripts(t *testing.T) {
	for _, c := range []struct{ source, runs, writes string }{
		{`await tools.exec_command({cmd:"rg \"a\\.b\"\ncat c", why: "to see it"})`, "rg \"a\\.b\"\ncat c", ""},
		{"await Promise.all([tools.exec_command({\"cmd\": 'ls'}), tools.exec_command({cmd: `cat ${f}`})])", "ls\ncat ${f}", ""},
		{`for (const cmd of ["cat a", "cat b"]) await tools.exec_command({cmd, workdir: "/w"})`, "cat a\ncat b", ""},
		{`await tools.apply_patch("*** Begin Patch\n*** Add File: a\n+cmd: 'rm a'\n")`, "", "a"},
		{`await tools.search({query: "cat food"})`, "", ""},
	} {
		e := script(c.source)
		if e.Kind != RunsScript || e.Runs != c.runs || e.Path() != c.writes {
			t.Errorf("%s has the effects %+v", c.source, e)
		}
	}
}

func FuzzScript(f *testing.F) {
	f.Add("tools.exec_command({cmd: \"a \\\"\", b: `c\\`` + '")
	f.Fuzz(func(t *testing.T, source string) {
		for _, part := range script(source).Parts() {
			if !json.Valid(part.Args) {
				t.Errorf("%q has the arguments %s", source, part.Args)
			}
		}
		if e := script(source); len(e.Runs)+len(e.Patch) > len(e.Text) {
			t.Errorf("%q holds more than was written", source)
		}
	})
}
