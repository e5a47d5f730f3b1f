package tui

import (
	"os"
	"path/filepath"
	"testing"

	"retake/harness"
	"retake/internal/llm/llmtest"
)

func TestTheDraftTakesAShellsKeys(t *testing.T) {
	ui := start(t, replies(llmtest.Say("First."), llmtest.Say("Second."), llmtest.Say("Third.")))
	ui.Enter(`one\`).Type("né two three").Press("ctrl+w", "ctrl+w").Type("and ").Press("ctrl+y", "ctrl+a", "ctrl+k", "ctrl+y", "ctrl+y", "enter")
	ui.Sees("First.").Idle().ModelWasTold(`"one\nné and two threené and two three"`)
	ui.Type("other").Press("ctrl+u", "ctrl+y", "ctrl+c").Type("an").Press("ctrl+y", "enter")
	ui.Sees("Second.").Idle().ModelWasTold(`"another"`)
	ui.Press("ctrl+r").Sees("Earlier messages").Enter("three").Enter("!")
	ui.Sees("Third.").ModelWasTold(`two three!"`)
}

func TestMarkdownFilesAreCommands(t *testing.T) {
	own := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(own, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("bad.md", "---\n")
	write("tag.md", "Tag $ARGUMENTS.")
	ui := start(t, replies(llmtest.Say("First."), llmtest.Say("Second."), llmtest.Say("Third.")),
		func(_ *harness.Options, o *Options) { o.CommandFolders = []string{own} })
	ui.Sees("/bad cannot be used").Enter("/bad now").Sees("✗ /bad cannot be used", "❯ /bad now").Press("ctrl+u")
	ui.Enter("/init").Sees("First.").Idle().ModelWasTold("Write an AGENTS.md")
	ui.Enter("/my:tag v2").Sees("Second.").Idle().ModelWasTold("Tag v2.")
	write("review.md", "---\ndescription: look it over\n---\nReview $ARGUMENTS.")
	ui.Type("/revi").Sees("look it over").Press("enter").Enter("a.go").Sees("Third.").ModelWasTold("Review a.go.")
	ui.Sees("retake · /init", "❯ /review a.go").Idle().Enter("/undo").Sees("y go back").Enter("y").SeesNo("Third.").Sees("❯ /review a.go")
	ui.reopen(ui.store.Resume).Press("up").Sees("\n ❯ /my:tag v2")
}

func TestCostEffortAndServers(t *testing.T) {
	ui := start(t, replies(llmtest.Say("Hello.")), func(h *harness.Options, _ *Options) {
		h.Servers = func() []harness.Server {
			return []harness.Server{{Name: "docs", Tools: []string{"docs_search"}}, {Name: "db", Problem: "it did not start"}}
		}
	})
	ui.Enter("/effort high").Sees("scripted high", "the effort is high").Enter("hi").Sees("Hello.").Idle().ModelWasTold(`"reasoning_effort":"high"`)
	ui.Enter("/cost").Sees("requests  1", "0% from the cache").Press("esc")
	ui.Enter("/mcp").Sees("✓ docs · 1 tool", "docs_search", "✗ db · not connected", "it did not start")
}

func TestEscLeavesTheInspectorAndTheAgentGoesOn(t *testing.T) {
	ui := start(t, replies(llmtest.Shell("until test -e go; do sleep 0.01; done"), llmtest.Say("Finished.")), auto)
	ui.Enter("wait").Sees("running").Press("tab", "tab").Sees("esc back").Press("esc").Sees("e edit")
	ui.Write("go", "")
	ui.Sees("Finished.")
}

func TestTheStartScreenNamesTheInstructions(t *testing.T) {
	own := filepath.Join(t.TempDir(), "mine.md")
	if err := os.WriteFile(own, []byte("Be brief."), 0o600); err != nil {
		t.Fatal(err)
	}
	ui := start(t, nil, func(h *harness.Options, _ *Options) { h.UserInstructions = []string{own} }).Sees("Loaded", "/init drafts one")
	ui.Write("CLAUDE.md", "Use tabs.")
	ui.reopen(ui.store.Resume).Sees("Loaded CLAUDE.md").SeesNo("/init drafts one")
}

func TestTheTimelineNamesASubfoldersInstructions(t *testing.T) {
	ui := start(t, replies(shell("cat web/AGENTS.md >/dev/null"), say("Done.")), auto)
	ui.must(os.Mkdir(filepath.Join(ui.workspace, "web"), 0o700))
	ui.Write("web/AGENTS.md", "Use spaces.")
	ui.Enter("go").Sees("· loaded web/AGENTS.md", "Done.").ModelWasTold("Use spaces.")
}
