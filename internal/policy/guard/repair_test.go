package guard

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
	"retake/recordings"
	"retake/tools"
)

func described() (list []recordings.Tool) {
	for _, tool := range []tools.Tool{tools.Shell(nil), tools.Keys(nil), tools.Read(tools.Files{}), tools.Write(tools.Files{}), tools.Edit(tools.Files{})} {
		list = append(list, tool.Describe())
	}
	return append(list, recordings.Tool{Name: "db_query", Parameters: json.RawMessage(`{"properties":{"path":{"type":"string"},"dry":{"type":"boolean"}}}`)})
}

func callOf(tool, args string) recordings.Call {
	call := recordings.NewCall(tool, json.RawMessage(args))
	if call.Broken != "" {
		call.Broken = args
	}
	return call
}

var repairs = []struct{ tool, args, want string }{
	{"Bash", `{"cmd":"ls <a"}`, `shell {"command":"ls <a"}`},
	{"functions.read_file", `{"filePath":"a","offset":"12"}`, `read {"offset":12,"path":"a"}`},
	{"str_replace", `{"path":"a","old_str":"1","new_str":"2"}`, `edit {"new":"2","old":"1","path":"a"}`},
	{"shell", "```json\n{\"command\":\"ls\"}\n```", `shell {"command":"ls"}`},
	{"shell", `"{\"command\":\"ls\"}"`, `shell {"command":"ls"}`},
	{"shell", `{"command":["bash","-lc","ls | wc"]}`, `shell {"command":"ls | wc"}`},
	{"shell", `{"command":["ls","a b"]}`, `shell {"command":"ls 'a b'"}`},
	{"keys", `{"keys":"[\"enter\"]"}`, `keys {"keys":["enter"]}`},
	{"db_query", `{"dry":"true"}`, `db_query {"dry":true}`},

	{"shell", `{"command":"12"}`, ""},
	{"shell", `{"command":"ls","cmd":"pwd"}`, ""},
	{"shell", `{"command":["ls","|","wc"]}`, ""},
	{"shell", `{"command":["cd a","ls"]}`, ""},
	{"shell", `{"command":"rm -r bu`, ""},
	{"read", `{"path":"a","offset":"twelve"}`, ""},
	{"db_query", `{"file":"a"}`, ""},
	{"browse", `{}`, ""},
}

func TestRepairsOnlyWhatIsPlain(t *testing.T) {
	for _, test := range repairs {
		got := ""
		if call, fixes := repair(callOf(test.tool, test.args), described()); len(fixes) > 0 {
			got = call.Tool + " " + string(call.Args)
		}
		if got != test.want {
			t.Errorf("%s %s: got %q, want %q", test.tool, test.args, got, test.want)
		}
	}
}

func TestARepairedCallRunsAndACutOneDoesNot(t *testing.T) {
	r := start(t, func() harness.Gate { return Repair{} })
	r.has(r.try(llmtest.Call("bash", "```json\n{\"cmd\":\"echo mended\"}\n```")), "mended")
	r.has(r.try(llmtest.Call("bash", `{"cmd":"echo cut >made; ec`).Finish("length")), "not run")
	if r.decisions() != "change" || r.file("made") != "" {
		t.Errorf("decisions: %s", r.decisions())
	}
}

func TestAnArgumentThatChangesTheMeaningIsNotDropped(t *testing.T) {
	r := start(t, func() harness.Gate { return Repair{} })
	r.write("log", "kept\n")
	for _, test := range []struct{ tool, args, heard string }{
		{"exec_command", `{"cmd":"rm log","workdir":"sub"}`, "start the command with cd"},
		{"shell", `{"command":"rm log","dir_path":"sub"}`, "start the command with cd"},
		{"write_file", `{"path":"log","content":"more","append":true}`, "cannot append"},
		{"write", `{"path":"log","content":"more","mode":"append"}`, "cannot append"},
		{"bash", `{"command":"cat log","cwd":".","workdir":null,"description":["look"]}`, "kept"},
		{"write", `{"path":"new","content":"x","append":false}`, "created"},
	} {
		r.has(r.try(llmtest.Call(test.tool, test.args)), test.heard)
	}
	here, err := filepath.EvalSymlinks(r.dir)
	r.must(err)
	r.has(r.try(llmtest.Call("shell", map[string]string{"command": "cat log", "workdir": here})), "kept")
}

func FuzzRepair(f *testing.F) {
	for _, test := range repairs {
		f.Add(test.tool, test.args)
	}
	f.Fuzz(func(t *testing.T, tool, args string) {
		call, fixes := repair(callOf(tool, args), described())
		if len(fixes) == 0 {
			return
		}
		_, again := repair(call, described())
		if len(again) > 0 || call.Broken != "" || !json.Valid(call.Args) {
			t.Errorf("%+v is not whole: %v", call, again)
		}
	})
}
