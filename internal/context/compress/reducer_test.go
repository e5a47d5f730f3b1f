package compress

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"retake/recordings"
)

// send reduces a command's output as step 3 of a session would.
func send(o Observation, output string, status int) *recordings.Result {
	o.Step, o.Call = 3, 1
	r := NewReducer(o)
	_, _ = io.WriteString(r, output)
	result := &recordings.Result{State: recordings.Finished, ExitCode: &status}
	if status != 0 {
		result.Remark = fmt.Sprintf("exit %d", status)
	}
	r.Finish(result)
	return result
}

func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func numbered(n int, format string) string {
	return lines(n, func(i int) string { return fmt.Sprintf(format, i) })
}

// word returns a different word without digits for each number.
func word(i int) string {
	letters, bits := make([]byte, 8), rand.NewPCG(uint64(i), 1).Uint64()
	for j := range letters {
		letters[j], bits = 'a'+byte(bits%26), bits/26
	}
	return string(letters)
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func wantSent(t *testing.T, result *recordings.Result, most int, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(result.Sent, part) {
			t.Errorf("%q is missing from:\n%s", part, result.Sent)
		}
	}
	if len(result.Sent) > most {
		t.Errorf("sent %d bytes, want at most %d:\n%s", len(result.Sent), most, result.Sent)
	}
}

func TestAnErrorAmongNumbers(t *testing.T) {
	t.Parallel()
	result := send(Observation{}, numbered(4000, "%d")+"error: no such symbol zed\n"+numbered(4000, "%d"), 1)
	want := `1
2
3
[3995 lines omitted: recall step=3 offset=4]
3999
4000
error: no such symbol zed
1
2
[3995 lines omitted: recall step=3 offset=4004]
3998
3999
4000
[exit 1]`
	if result.Sent != want || !slices.Equal(result.Omitted, [][2]int{{4, 3998}, {4004, 7998}}) {
		t.Errorf("omitted %v, and sent:\n%s", result.Omitted, result.Sent)
	}
}

func TestOneOddLineInALongLog(t *testing.T) {
	t.Parallel()
	logs := map[string]func(int) string{
		"counters": func(i int) string {
			return fmt.Sprintf("2026-01-02T10:%02d:%02d INFO worker %d handled batch %d status=ok", i/60%60, i%60, i%7, i)
		},
		"names":    func(i int) string { return "Processing " + word(i) + " (" + word(-i) + ")" },
		"compiler": func(i int) string { return "cc -O2 -Werror -c src/error/" + word(i) + ".c" },
		"wide":     func(i int) string { return fmt.Sprintf("INFO %s span=%d", strings.Repeat("service.part=x ", 12), i) },
		"requests": func(i int) string { return fmt.Sprintf("GET /items/%d 200 %dms", i, i%900) },
		"mixed":    func(i int) string { return fmt.Sprintf("[%s] %s item %d, 0 errors", word(i%9), word(i%5), i) },
	}
	for name, log := range logs {
		for _, odd := range []string{"src/zed.c:7:3: error: no such symbol zed", "the ledger is off by one cent"} {
			for _, at := range []int{40, 13_337} {
				t.Run(name, func(t *testing.T) {
					output := lines(20_000, func(i int) string {
						if i == at {
							return odd
						}
						return log(i)
					})
					most := 2000
					if name == "names" && !strings.Contains(odd, "error") {
						most = 8000 // with nothing wrong, a sample is all there is to send
					}
					wantSent(t, send(Observation{}, output, 0), most, odd, log(20_000))
					wantSent(t, send(Observation{Command: "cat build.log"}, output, 0), pageSize, odd, log(20_000))
				})
			}
		}
	}
	odd := "GET /items/7 503 12ms\n"
	wantSent(t, send(Observation{}, lines(9000, logs["requests"])+odd+lines(9000, logs["requests"]), 0), 2000, odd)
}

func TestADistinctErrorSurvivesAFloodOfOthers(t *testing.T) {
	t.Parallel()
	flood := numbered(30_000, "ERROR retry %d timed out")
	wantSent(t, send(Observation{}, flood+"fatal: the disk is full\n"+flood, 1), 2000, "fatal: the disk is full", "retry 1 timed")
	flood = lines(30_000, func(i int) string { return "handled the error in " + word(i) })
	wantSent(t, send(Observation{}, flood+"fatal: the disk is full\n"+flood, 1), 9100, "fatal: the disk is full")
}

func TestAnErrorSurvivesTextInWhichEveryLineIsRare(t *testing.T) {
	t.Parallel()
	prose := func(i int) string { return word(i) + " " + word(-i) + " of the " + word(3*i) }
	output := lines(60_000, prose) + "before\nfatal: the ledger is off\n  after\n" + lines(20_000, prose)
	wantSent(t, send(Observation{}, output, 1), 9000, "before\nfatal: the ledger is off\n  after\n", prose(20_000))
}

func TestEveryAlarmIsHeardAnywhereInALine(t *testing.T) {
	t.Parallel()
	for want, alarms := range map[severity][]string{
		failure: slices.Concat(failureWords, failurePhrases, []string{"KeyError", "IOException", "TESTFAIL", "Not found", "FATAL"}),
		warning: warningWords,
		routine: {"terror", "const", "unfailing", "nothing", "no", "out", "timed run", "errorless"},
	} {
		for _, alarm := range alarms {
			for _, before := range []string{"", "1 ", "the conductor said: "} {
				got, at := severityOf(before + alarm)
				if got != want || want != routine && at != len(before) {
					t.Errorf("%q has severity %d at %d, want %d", before+alarm, got, at, want)
				}
			}
		}
	}
}

func TestLongLines(t *testing.T) {
	t.Parallel()
	half := strings.Repeat("x", 1<<20)
	wantSent(t, send(Observation{}, half+half+"FAIL\n", 1), 2000, "xFAIL\n[exit 1]", " bytes omitted: recall step=3 offset=1]")
	wantSent(t, send(Observation{}, half+" TypeError: no zed "+half, 1), 2000, "TypeError: no zed")
	wantSent(t, send(Observation{Command: "cat app.min.js"}, half+half+"end\n", 0), 2000, "xend")
	wantSent(t, send(Observation{}, strings.Repeat("修", 1<<20), 0), 2000, "修[", "]修")
}

func TestWhatIsSentAsItIs(t *testing.T) {
	t.Parallel()
	source := numbered(1500, "\tcase %d: return err")
	for name, c := range map[string]struct {
		Observation
		output string
	}{
		"short":           {Observation{}, "3 passed\nImportError: nope\n"},
		"short and dull":  {Observation{Policy: Lean}, numbered(500, "%d")},
		"cat":             {Observation{Command: "cd src && cat main.go"}, source},
		"sed in a pipe":   {Observation{Command: "sed -n '1,1500p' main.go | nl"}, source},
		"git diff":        {Observation{Command: "git --no-pager diff"}, source},
		"another's tool":  {Observation{Tool: "str_replace_editor", Kind: recordings.ReadsFile}, source},
		"off":             {Observation{Policy: Off}, numbered(30_000, "%d")},
		"a table":         {Observation{}, numbered(45, "epoch %d loss 0.25 accuracy 0.91 rate 0.0001 took 12s")},
		"off, a wide one": {Observation{Policy: Off}, strings.Repeat("x", 20_000) + "\n"},
	} {
		result := send(c.Observation, c.output, 0)
		if result.Sent != c.output || result.Omitted != nil || result.Reducers != nil {
			t.Errorf("%s: %v left out lines %v", name, result.Reducers, result.Omitted)
		}
	}
	if got := send(Observation{}, "3 passed\r\n\x1b[31mImportError\x1b[m: nope\r\n", 2).Sent; got != "3 passed\nImportError: nope\n[exit 2]" {
		t.Errorf("sent %q", got)
	}
}

func TestEachKindOfOutputFillsItsRoom(t *testing.T) {
	t.Parallel()
	output := lines(20_000, func(i int) string { return word(i) + " " + word(-i) })
	for _, c := range []struct {
		Observation
		status, room int
	}{
		{Observation{}, 0, 6000},
		{Observation{}, 1, 9000},
		{Observation{Command: "ls"}, 0, 12_000},
		{Observation{Command: "cat a.go"}, 0, 56 << 10},
		{Observation{Policy: Lean}, 0, 3000},
		{Observation{Policy: Lean}, 1, 4500},
		{Observation{Policy: Lean, Tool: "fetch"}, 0, 6000},
		{Observation{Command: "cat a.go", Window: 10_000}, 0, bytesIn(2000)},
		{Observation{Policy: Off, Window: 10_000}, 0, bytesIn(5000)},
	} {
		size := len(send(c.Observation, output, c.status).Body())
		if size > c.room || size < c.room*9/10 {
			t.Errorf("%+v: sent %d bytes", c, size)
		}
	}
}

func TestStructuredOutput(t *testing.T) {
	t.Parallel()
	items := lines(400, func(i int) string {
		return fmt.Sprintf("    {\n      \"%s\": \"%s\",\n      \"error\": null\n    },", word(i), word(-i))
	})
	result := send(Observation{}, "{\n  \"items\": [\n"+items+"  ],\n  \"next\": \"page-two\",\n  \"more\": [\n"+items+"  ]\n}\n", 0)
	wantSent(t, result, 2000, word(3), `"next": "page-two"`)

	result = send(Observation{}, "header\n"+noise(100_000)+"\nerror: the archive is cut short\n", 1)
	wantSent(t, result, 2000, "header", "error: the archive is cut short")

	paths := lines(3000, func(i int) string { return "src/" + word(i/200) + "/" + word(i) + ".go" })
	wantSent(t, send(Observation{Command: "find src"}, paths, 0), 16_000, word(0), word(7), word(14))
}

func TestCodeIsCutInOnePlace(t *testing.T) {
	t.Parallel()
	source := lines(6000, func(i int) string {
		if i%30 == 0 {
			return "\treturn errors.New(\"cannot " + word(i) + "\")"
		}
		return "\t" + word(i) + "(" + word(-i) + ")"
	})
	if sent := send(Observation{Command: "cat main.go"}, source, 0).Sent; strings.Count(sent, " omitted: ") != 1 {
		t.Errorf("a source file has %d marks", strings.Count(sent, " omitted: "))
	}
	wantSent(t, send(Observation{Command: "cat build.log"}, source, 0), pageSize, "cannot "+word(4500))
	wantSent(t, send(Observation{Command: "git diff"}, source+"diff --git a/x b/x\n"+source, 0), pageSize, "diff --git a/x b/x\n[")
	matches := lines(6000, func(i int) string { return word(i/100) + ".go:7: return err // " + word(i) })
	wantSent(t, send(Observation{Command: "grep -rn err ."}, matches, 0), 12_000, word(10), word(30), word(50))
}

func TestALineThatOnlyReadsOddly(t *testing.T) {
	t.Parallel()
	log := lines(15_000, func(i int) string { return "INFO worker handled " + word(i) + " for " + word(-i) })
	wantSent(t, send(Observation{}, log+"INFO worker lost its lease\n"+log, 0), 6000, "lost its lease")
	pods := lines(300, func(i int) string { return "  {\n    \"name\": \"" + word(i) + "\",\n    \"state\": \"Running\"\n  }," })
	wantSent(t, send(Observation{}, "[\n"+pods+"  {\n    \"state\": \"Pending\"\n  },\n"+pods+"]\n", 0), 2000, "Pending")
}

func TestErrorsInOtherLanguages(t *testing.T) {
	t.Parallel()
	log := lines(2000, func(i int) string { return word(i) + " " + word(-i) })
	for _, text := range []string{"Fehler: Datei fehlt", "erreur : symbole introuvable", "错误：找不到符号", "A.java:63: エラー: 不適合な型", "ошибка: нет файла"} {
		wantSent(t, send(Observation{}, log+text+"\n"+log, 1), 2000, text)
	}
}

func TestRoutineDoesNotFillAFailuresRoom(t *testing.T) {
	t.Parallel()
	log := lines(200, func(i int) string { return "copying src/" + word(i) + ".py -> build/" + word(i) + ".py" })
	wantSent(t, send(Observation{}, log+"KeyError: 'zed'\n"+log, 1), 2000, "KeyError: 'zed'")
	lint := lines(300, func(i int) string { return "  7:1  warning  " + word(i) + " is never used" })
	wantSent(t, send(Observation{}, lint+"✖ 300 problems\n", 1), 4000, word(40))
}

func TestVerbatimIsCutOnlyToFit(t *testing.T) {
	t.Parallel()
	text := lines(4000, word)
	var result recordings.Result
	NewReducer(Observation{Step: 1}).Verbatim(text, &result)
	if result.Sent != text {
		t.Error("a page was cut in a large window")
	}
	NewReducer(Observation{Step: 1, Window: 8192}).Verbatim(text, &result)
	wantSent(t, &result, bytesIn(8192)/5, lines(400, word), "recall step=1")
	if result.Raw.Text != text {
		t.Error("what was cut cannot be recalled")
	}
}

func TestMemoryDoesNotGrowWithTheOutput(t *testing.T) {
	for name, line := range map[string]func(int) string{
		"numbers": func(i int) string { return fmt.Sprint(i) },
		"errors":  func(i int) string { return "error: " + word(i) },
		"wide":    func(i int) string { return strings.Repeat(word(i), 4) + "\x1b[0m" },
	} {
		chunk := []byte(lines(40_000, line))
		if name == "wide" {
			chunk = []byte(strings.ReplaceAll(string(chunk), "\n", ""))
		}
		r := NewReducer(Observation{})
		held := func(chunks int) int64 {
			for range chunks {
				_, _ = r.Write(chunk)
			}
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		if empty, some, more := held(0), held(4), held(12); some-empty > 8<<20 || more-some > 1<<20 {
			t.Errorf("%s: the heap grew by %d bytes, and then by %d", name, some-empty, more-some)
		}
		runtime.KeepAlive(r)
	}
}

func BenchmarkReducer(b *testing.B) {
	for _, c := range []struct{ name, output string }{
		{"short", "hello\r\n"},
		{"numbers", numbered(2_000_000, "%d\r")},
		{"log", numbered(300_000, "2026-01-02T10:11:12 \x1b[32mINFO\x1b[0m worker handled batch %d status=ok\r")},
		{"distinct", lines(300_000, func(i int) string { return "   Compiling " + word(i) + " v1.0.3 (/src/crates/" + word(-i) + ")\r" })},
		{"yes", strings.Repeat("y\n", 5_000_000)},
		{"zeros", strings.Repeat("\x00", 10_000_000)},
		{"binary", noise(10_000_000)},
		{"prose", lines(200_000, func(i int) string { return word(i) + " " + word(-i) + " of the " + word(3*i) + ", " + word(5*i) })},
		{"wide", strings.Repeat(`{"id":12,"name":"x"},`, 1_000_000)},
		{"source", strings.Repeat(ownSource(b), 10)},
	} {
		b.Run(c.name, func(b *testing.B) {
			output := []byte(c.output)
			b.SetBytes(int64(len(output)))
			b.ReportAllocs()
			for b.Loop() {
				r := NewReducer(Observation{Step: 1, Command: "make"})
				for chunk := range slices.Chunk(output, 32<<10) {
					_, _ = r.Write(chunk)
				}
				r.Finish(&recordings.Result{State: recordings.Finished})
			}
		})
	}
}

// ownSource returns real code, in which few lines are alike.
func ownSource(b *testing.B) string {
	paths, _ := filepath.Glob("../*/*.go")
	var source strings.Builder
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		source.Write(data)
	}
	return source.String()
}
