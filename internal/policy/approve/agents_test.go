package approve

import (
	"testing"

	"retake/recordings"
)

func TestRulesGoByEffects(t *testing.T) {
	c := workspace(t)
	copies := &recordings.Effects{Kind: recordings.EditsFile, Reads: []string{"../other/note"}, Writes: []string{"src/b"}}
	for _, test := range []struct {
		tool, args, rule string
		declared         *recordings.Effects
		allows, denies   bool
	}{
		{tool: "Bash", args: `{"command":"make all"}`, rule: "shell(make *)", allows: true, denies: true},
		{tool: "exec_command", args: `{"cmd":"make"}`, rule: "shell", allows: true, denies: true},
		{tool: "exec_command", args: `{"cmd":"make"}`, rule: "edit"},
		{tool: "Edit", args: `{"file_path":"src/b"}`, rule: "write(src/**)", allows: true, denies: true},
		{tool: "apply_patch", args: `{"input":"*** Update File: src/b\n*** Move to: b"}`, rule: "edit(src/**)", denies: true},
		{tool: "apply_patch", args: `{"input":"what it names cannot be told"}`, rule: "edit(**)"},
		{tool: "exec", args: `{"input":"const r = await tools.exec_command({cmd: \"make\", yield_time_ms: 9});\ntext(r.output)"}`, rule: "shell(make)", allows: true, denies: true},
		{tool: "exec", args: `{"input":"await tools.exec_command({cmd: \"echo 'a\"}); await tools.exec_command({cmd: \"rm b #'\"})"}`, rule: "shell(rm *)", denies: true},
		{tool: "exec", args: `{"input":"await tools.exec_command({cmd: \"ls\" + more})"}`, rule: "shell(ls)", denies: true},
		{tool: "exec", args: `{"input":"text(await tools.exec_command({cmd: \"cat b\", workdir: \"src\"}))"}`, rule: "read(src/b)", allows: true, denies: true},
		{tool: "exec_command", args: `{"cmd":"cat passwd","workdir":"/etc"}`, rule: "read(/etc/passwd)", denies: true},
		{tool: "shell", args: `{"command":["apply_patch","\n*** Update File: b"],"workdir":"src"}`, rule: "edit(src/b)", denies: true},
		{tool: "shell", args: `{"command":"cat b","workdir":"src"}`, rule: "read(src/b)", allows: true},
		{tool: "Glob", args: `{"pattern":"/etc/*.conf"}`, rule: "read(src)"},
		{tool: "Glob", args: `{"pattern":"*/../../*"}`, rule: "read(src)"},
		{tool: "Glob", args: `{"pattern":"src/**/*.go"}`, rule: "read(src)", allows: true, denies: true},
		{tool: "exec", args: `{"input":"tools.exec_command({cmd: 'make'})"}`, rule: "shell(make)", denies: true},
		{tool: "read_many_files", args: `{"paths":["/etc"]}`, rule: "read(src)"},
		{tool: "db_query", args: `{"command":"make"}`, rule: "shell"},
		{tool: "grep", args: `{}`, declared: &recordings.Effects{}, rule: "read"},
		{tool: "copy", args: `{}`, declared: copies, rule: "edit(src/**)", denies: true},
		{tool: "copy", args: `{}`, declared: copies, rule: "copy", allows: true, denies: true},
	} {
		rule, err := ParseRule(test.rule)
		if err != nil {
			t.Fatal(err)
		}
		call := recordings.Call{Tool: test.tool, Args: []byte(test.args), Declared: test.declared}
		_, denies := Denies([]Rule{rule}, call, c)
		allows := Allows([]Rule{rule}, call, c)
		if allows != test.allows || denies != test.denies {
			t.Errorf("%s and %s %s: allows is %v, denies is %v", test.rule, test.tool, test.args, allows, denies)
		}
	}
}
