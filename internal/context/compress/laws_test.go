package compress

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"retake/internal/view/termtext"
	"retake/recordings"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may name another
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

var reducerMark = regexp.MustCompile(`\[(\d+) (line|byte)s? omitted: recall step=3 offset=(\d+)\]`)

// checkMarks lays the sent text over the rendered output. Reducers only delete
// and mark, so the text between marks must match, each mark's count must lead
// to the next text, and its offset must name the line where the gap starts.
func checkMarks(t rapid.TB, raw string, result *recordings.Result) {
	t.Helper()
	whole, sent := termtext.Render([]byte(raw)), strings.TrimPrefix(result.Body(), notText)
	if len(strings.TrimSuffix(sent, "\n")) > len(whole) || !utf8.ValidString(sent) {
		t.Fatalf("sent %d bytes for %d, or bad UTF-8", len(sent), len(whole))
	}
	var starts []int // of each line, as recall numbers them
	at := 0
	for line := range termtext.Lines(strings.NewReader(raw)) {
		starts, at = append(starts, at), at+len(line)
		if at < len(whole) && whole[at] == '\n' {
			at++
		}
	}
	lineAt := func(offset int) int { n, _ := slices.BinarySearch(starts, offset+1); return n }
	omitted := func(n int) bool {
		return slices.ContainsFunc(result.Omitted, func(r [2]int) bool { return r[0] <= n && n <= r[1] })
	}

	for at = 0; ; {
		m := reducerMark.FindStringSubmatchIndex(sent)
		if m == nil {
			break
		}
		if !strings.HasPrefix(whole[at:], sent[:m[0]]) {
			t.Fatalf("%q is not in the output at byte %d", sent[:m[0]], at)
		}
		at += m[0]
		count, _ := strconv.Atoi(sent[m[2]:m[3]])
		if offset, _ := strconv.Atoi(sent[m[6]:m[7]]); offset != lineAt(at) || !omitted(offset) {
			t.Fatalf("%s stands in line %d; omitted: %v", sent[m[0]:m[1]], lineAt(at), result.Omitted)
		}
		if sent[m[4]:m[5]] == "byte" {
			at += count
		} else {
			for range count {
				line, _, _ := strings.Cut(whole[at:], "\n")
				at = min(len(whole), at+len(line)+1)
			}
		}
		sent = sent[m[1]:]
		if at == len(whole) || whole[at-1] == '\n' {
			sent = strings.TrimPrefix(sent, "\n")
		}
	}
	if strings.TrimSuffix(sent, "\n") != strings.TrimSuffix(whole[at:], "\n") {
		t.Fatalf("the sent text ends in %q, and the output in %q", sent, termtext.Head(whole[at:], 500))
	}
}

func drawOutput(t *rapid.T) string {
	kinds := []func(int) string{
		strconv.Itoa, word,
		func(int) string { return "" },
		func(i int) string { return "error: " + word(i) },
		func(i int) string { return "warning: unused " + word(i%3) },
		func(i int) string { return fmt.Sprintf("--- PASS: Test%d (0.00s)", i) },
		func(i int) string { return "   Compiling " + word(i) },
		func(i int) string { return "\tat org.junit." + word(i) + "(A.java:1)" },
		func(i int) string { return "src/" + word(i/9) + ".go:1:" + word(i) },
		func(i int) string { return "[\n" + strings.Repeat("  \""+word(i)+"\",\n", i%9) + "]" },
		func(i int) string {
			return strings.Repeat("修"+word(i), i%7*200) + " FAIL " + strings.Repeat("y", i%3*900)
		},
		func(i int) string { return "\xff\x00\xfe\x00" + word(i) + "\x1b[1m5%\r\x00\x00\x00\x00" },
	}
	var output strings.Builder
	for range rapid.IntRange(0, 8).Draw(t, "stretches") {
		kind := rapid.IntRange(0, len(kinds)-1).Draw(t, "kind")
		count := rapid.SampledFrom([]int{1, 2, 5, 12, 60, 400, 9000}).Draw(t, "lines")
		if kind > 8 {
			count = min(count, 30)
		}
		output.WriteString(lines(count, kinds[kind]))
	}
	return output.String() + rapid.SampledFrom([]string{"", "$ "}).Draw(t, "end")
}

func checkLaws(t rapid.TB, o Observation, output string, status int) {
	t.Helper()
	result := send(o, output, status)
	checkMarks(t, output, result)
	if size := len(result.Body()); size > o.room()*9/8 {
		t.Fatalf("sent %d bytes where there is room for %d", size, o.room())
	}
}

func TestReducersOnlyDeleteAndMark(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		checkLaws(t, Observation{
			Policy:  rapid.SampledFrom([]Policy{Auto, Lean, Off}).Draw(t, "policy"),
			Command: rapid.SampledFrom([]string{"make", "cat f", "grep -r x", "rg FAIL"}).Draw(t, "command"),
			Window:  rapid.SampledFrom([]int{0, 2048, 8192}).Draw(t, "window"),
		}, drawOutput(t), rapid.IntRange(0, 1).Draw(t, "status"))
	})
}

func FuzzReducer(f *testing.F) {
	f.Add("make", "error: x\n  at a\n", uint8(200))
	f.Add(`grep -ie 'a\|b' -m1 -- "\$"`, "xa", uint8(255))
	f.Add("cat 'f' | head", "[\n  1,\n\x1b[2A\xff", uint8(255))
	f.Fuzz(func(t *testing.T, command, output string, times uint8) {
		if !strings.Contains(termtext.Clean(output), "omitted") {
			checkLaws(t, Observation{Command: command, Window: 2048}, strings.Repeat(termtext.Head(output, 500), int(times)), 0)
		}
	})
}
