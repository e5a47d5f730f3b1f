package pty

import (
	"bytes"
	"reflect"
	"testing"
)

func FuzzMarksSurviveAnyCut(f *testing.F) {
	f.Add([]byte("a\x1b]133;N;D;1;0\ab\x1b\x1b]133;N;C;2;0\a\x1b]133;X\a"), uint8(3))
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		read := func(size int) (text []byte, marks []mark) {
			reader := markReader{prefix: []byte("\x1b]133;N;")}
			for rest := stream; len(rest) > 0; rest = rest[min(size, len(rest)):] {
				reader.feed(rest[:min(size, len(rest))], func(b []byte) { text = append(text, b...) }, func(m mark) { marks = append(marks, m) })
			}
			return append(text, reader.held...), marks
		}
		text, marks := read(len(stream))
		if cutText, cutMarks := read(int(size) + 1); !bytes.Equal(text, cutText) || !reflect.DeepEqual(marks, cutMarks) {
			t.Errorf("whole: %q %v; cut: %q %v", text, marks, cutText, cutMarks)
		}
	})
}

func FuzzScreenTakesAnyOutput(f *testing.F) {
	f.Add([]byte("\x1b[?1049h\x1b[6n\x1b]11;?\x1b\\\x1b[2;99r\x1b[5S修\x1b[99;99H"), uint8(3))
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		s := newScreen(20, 5, func([]byte) {})
		defer s.close()
		for rest := stream; len(rest) > 0; rest = rest[min(int(size)+1, len(rest)):] {
			s.write(rest[:min(int(size)+1, len(rest))])
		}
		shown := s.capture()
		if shown.Row > 5 || bytes.ContainsRune([]byte(shown.Text), '\x1b') {
			t.Errorf("got %+v", shown)
		}
	})
}

func FuzzStrokesKeepEveryByte(f *testing.F) {
	f.Add("a修\x1b[A\x1bOP\x1b\x1b[200~x\ry\x1b[201~\x03\x1b[")
	f.Fuzz(func(t *testing.T, typed string) {
		for rest := typed; rest != ""; {
			stroke, after := cutStroke(rest)
			if stroke == "" || stroke+after != rest {
				t.Fatalf("%q was cut into %q and %q", rest, stroke, after)
			}
			if name := keyName(stroke); name != "" {
				plain, _ := encodeKey(name, false)
				application, _ := encodeKey(name, true)
				if stroke != plain && stroke != application {
					t.Errorf("%q is named %s, which is %q", stroke, name, plain)
				}
			}
			rest = after
		}
	})
}

func FuzzReportsBecomeStates(f *testing.F) {
	f.Add("declare -x A=\"1\n\\\"\"\ndeclare -- B=$'\\''\n", "f () \n{ \n    :\n}\n")
	f.Fuzz(func(t *testing.T, variables, functions string) {
		base := parseSnapshot("\x00/\x00\x00\x00\x00\x00umask 0022\x00")
		if s := parseSnapshot("\x00/\x00\x00" + variables + "\x00" + functions + "\x00extglob\ton\n\x00umask 0022\x00"); s != nil {
			public, _ := s.since(base).split([]string{"secret"}, nil)
			if _, err := decodeChanges(public.encode()); err != nil {
				t.Error(err)
			}
		}
	})
}
