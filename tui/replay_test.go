package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"retake/internal/view/paint"
	"retake/recordings"
)

// longSession makes a session in memory, as an import would. Its text is model-written.
func longSession(tb testing.TB, steps int) *recordings.Recording {
	tb.Helper()
	rec := &recordings.Recording{ID: "7f3a"}
	add := func(e recordings.Event) {
		n := len(rec.Events)
		e.ID, e.Parent, e.On, e.Time = recordings.ID(n+1), recordings.ID(n), "b1", time.Unix(int64(n), 0)
		rec.Add(&e)
	}
	add(recordings.Event{Session: &recordings.Session{Format: recordings.Format}})
	add(recordings.Event{Settings: &recordings.Settings{Model: "scripted", System: "Be brief.", ContextWindow: 32000}})
	add(recordings.Event{Author: recordings.Human, Message: &recordings.Message{Text: "The leap-year test fails. Fix it."}})
	for n := 1; n <= steps; n++ {
		call := recordings.NewCall("shell", map[string]string{"command": fmt.Sprintf("go test ./part%d", n)})
		add(recordings.Event{Author: recordings.Model, Step: &recordings.Reply{
			Thought: "The tests will show the fault.", Text: "I'll run the tests of `date` again.", Model: "scripted",
			Calls: []recordings.Call{call}, Usage: &recordings.Usage{Input: 900 * n, Output: 40},
		}})
		add(recordings.Event{Call: &call})
		failure := fmt.Sprintf("--- FAIL: TestLeap%d\n    got Mar 1, want Feb 29\n", n)
		result := recordings.Result{
			Call: call.ID, State: recordings.Finished, ExitCode: new(1), Remark: "exit 1", Millis: 1900, RawTokens: 120,
			Raw: &recordings.Output{Text: numbered("ok  case %d\n", 4) + failure}, Omitted: [][2]int{{1, 4}}, Reducers: []string{"tests"},
		}
		result.SetSent("[4 passes folded]\n" + failure)
		add(recordings.Event{Result: &result})
	}
	return rec
}

// settled returns a paused replay that has no work left, to be driven without a program.
func settled(tb testing.TB, rec *recordings.Recording) *model {
	m, _ := newModel(newDisplay(tb.Context(), Options{Recording: rec, Theme: "dark"}))
	tb.Cleanup(m.inspector.terminals.close)
	m.screen = m
	_, cmd := m.Update(tea.WindowSizeMsg{Width: 160, Height: 48})
	m.timeline.playing = false
	finish(m.display, cmd)
	return m
}

// finish runs a command, and those that follow from it.
func finish(d *display, cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	msg := cmd()
	if batch, ok := msg.(tea.BatchMsg); ok {
		for _, cmd := range batch {
			finish(d, cmd)
		}
		return
	}
	deliver(d, msg)
}

// deliver updates a display, and finishes all the work that it has started.
func deliver(d *display, msg tea.Msg) {
	_, cmd := d.Update(msg)
	finish(d, cmd)
}

func TestGoldenScreens(t *testing.T) {
	t.Parallel()
	ui := replay(t, longSession(t, 3)).SeesNo("/ 0:00").Press("G", "up").Resize(110, 24).Sees("│ $ go test ./part2").LooksLike("wide")
	ui.Press("6").Sees("request 2").LooksLike("context")
	ui.Resize(80, 24).LooksLike("narrow")
	ui.Press("4").Sees("never sent").LooksLike("raw")
}

func TestReplayPlaysTheRealTerminal(t *testing.T) {
	drawn := make(chan struct{}) // steps that fall within one frame would share it
	live := start(t, replies(shell("echo early-$((1+1))"), shell("echo late-$((2+2))").Until(drawn), say("Done.")), auto)
	live.Enter("go").Sees("│ early-2")
	close(drawn)
	live.Sees("Done.").Idle()
	live.must(live.session.Close())
	rec, err := live.store.Read(live.log.ID())
	live.must(err)

	ui := replay(t, rec).Press("+", "+", "+").Sees("8×", "│ late-4", "step 3 of 3", "space play")
	ui.Press("left", "left").Sees("step 1 of 3", "│ early-2").SeesNo("│ late-4")
	ui.Send(tea.MouseClickMsg{X: 119, Y: 30, Button: tea.MouseLeft}).Sees("step 3 of 3", "│ late-4")
	ui.Press("r", "e").Press("q").Quits()
}

func TestSearchReachesWhatIsNotShown(t *testing.T) {
	t.Parallel()
	ui := replay(t, longSession(t, 2000))
	ui.Press("/").Enter("testleap150").Sees("step 150 of").Press("n").Sees("step 1500 of").Press("N").Sees("step 150 of")
	ui.Press("/").Enter("absent").Sees("nothing matches")
	ui.Press(":").Enter("goto").Enter("1999").Sees("step 1999 of")
}

func TestOnlyVisibleStepsAreDrawn(t *testing.T) {
	t.Parallel()
	m := settled(t, longSession(t, 2000))
	m.update(keyPress("G"))
	screen := m.View().Content
	if !strings.Contains(screen, "TestLeap2000") || len(m.timeline.blocks) > m.height {
		t.Errorf("%d entries were drawn for:\n%s", len(m.timeline.blocks), screen)
	}
}

func TestAnEmptySessionReplays(t *testing.T) {
	t.Parallel()
	for _, rec := range []*recordings.Recording{{}, longSession(t, 0)} {
		m := settled(t, rec)
		for _, a := range m.actions() {
			if a.name != "play" {
				deliver(m.display, done(func() { a.run("") }))
				m.View()
			}
		}
		if screen := m.View().Content; !strings.Contains(screen, "replay") {
			t.Errorf("the screen is lost:\n%s", screen)
		}
	}
}

func TestALongOutputKeepsItsEndsAndWhatWasSent(t *testing.T) {
	t.Parallel()
	const lines, sent = 50_000, 25_000
	result := &recordings.Result{
		Raw:     &recordings.Output{Text: numbered("%d "+strings.Repeat(".", 100)+"\n", lines)},
		Omitted: [][2]int{{1, sent - 1}, {sent + 1, lines}},
	}
	p := &page{painter: painter{paint.NewTheme(nil, false)}}
	p.raw(result, (&recordings.Recording{}).Open)
	if !strings.HasPrefix(p.source, "1 .") || !strings.Contains(p.source, "\n25000 .") || !strings.Contains(p.source, "\n50000 .") || len(p.source) > 2*rawEnds {
		t.Errorf("the page holds %d bytes, and not all of the first, the sent and the last line", len(p.source))
	}
	if opening, _, _ := p.top.visible(p.blocks(200), 6); !strings.Contains(strings.Join(opening, ""), "more lines") {
		t.Errorf("the page does not open at the gap before the sent line: %q", opening)
	}
}

func TestEveryActionCanBeReached(t *testing.T) {
	t.Parallel()
	m := settled(t, &recordings.Recording{})
	m.options.Record, m.options.Setup, m.options.Switch = true, &Setup{}, func(string) {}
	for _, m.session.live = range []bool{false, true} {
		taken := map[string]place{}
		for _, a := range m.actions() {
			if a.help == "" || a.name == "" && (a.keys == "" || a.where == 0) || a.name != "" && taken["command "+a.name] != 0 {
				t.Errorf("the action %q (keys %q) has no help, no way to run it, or another's name", a.name, a.keys)
			}
			taken["command "+a.name] = anywhere
			for key := range strings.FieldsSeq(a.keys) {
				if taken[key]&a.where != 0 {
					t.Errorf("two actions have the key %s", key)
				}
				taken[key] |= a.where
			}
		}
	}
}

func TestAFloodKeepsItsEndAndItsModes(t *testing.T) {
	t.Parallel()
	var b backlog
	b.add(recordings.Frame{Cols: 50, Rows: 5, Output: []byte("\x1b[?25l\x1b[?1049h\x1b[?25h")})
	for range 100 {
		b.add(recordings.Frame{Output: []byte(numbered("line %d\r\n", 5000))})
	}
	b.add(recordings.Frame{Output: []byte("the end")})
	if b.size > 2*floodBytes {
		t.Errorf("the backlog holds %d bytes", b.size)
	}
	e := &emulator{}
	defer e.close()
	shot := e.feed(b.take())
	got := strings.Join(shot.screen, ",")
	if got != "line 4997,line 4998,line 4999,line 5000,the end" || !shot.fullScreen || shot.hidden {
		t.Errorf("the screen is %q, full: %v, cursor hidden: %v", got, shot.fullScreen, shot.hidden)
	}
}

func TestOnlyTypingIsEncoded(t *testing.T) {
	t.Parallel()
	e := &emulator{}
	defer e.close()
	e.feed([]recordings.Frame{{Output: []byte("\x1b[6n\x1b[?1h\x1b[?2004h\x1b[c")}})
	got := string(e.encode(keyPress("up"))) + string(e.encode(tea.PasteMsg{Content: "a\n\x1b[201~b"}))
	got += string(e.encode(tea.KeyPressMsg{Code: 'g', ShiftedCode: 'G', Mod: tea.ModAlt | tea.ModShift}))
	if want := "\x1bOA\x1b[200~a\r[201~b\x1b[201~\x1bG"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzTerminal(f *testing.F) {
	f.Add([]byte("\x1b[?1049h\x1b[5;2r\x1b[99;99H修复\x1b[6n\x1b]8;;x\ay"), 3, 2)
	f.Fuzz(func(t *testing.T, output []byte, cols, rows int) {
		var ts terminals
		defer ts.close()
		ts.add(recordings.Frame{Cols: 20, Rows: 6, Output: output})
		ts.add(recordings.Frame{Cols: cols % 50, Rows: rows % 50, Output: output})
		main := ts.named("")
		main.shot = main.emulator.feed(main.backlog.take())
		for _, line := range main.view(10, 4, false) {
			if strings.Count(line, "\x1b") != strings.Count(line, "\x1b[") || strings.ContainsAny(line, "\r\n\a") {
				t.Fatalf("a control came through: %q", line)
			}
		}
	})
}

func TestAnImportedCommandReadsAsOne(t *testing.T) {
	t.Parallel()
	rec := longSession(t, 1)
	call := &rec.Timeline("").Steps[1].Reply.Calls[0]
	call.Tool, call.Args = "exec_command", []byte(`{"cmd":"make all"}`)
	for _, e := range rec.Events {
		if e.Call != nil {
			*e.Call = *call
		}
	}
	replay(t, rec).Press("G").Sees("exec_command  make all", "│ $ make all")
}
