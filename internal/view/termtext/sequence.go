package termtext

const (
	bel = 0x07
	esc = 0x1b
)

// A sequence reads one escape sequence, a character at a time.
type sequence struct {
	state state
	// The first parameter of a control sequence: no move that matters here has two.
	param     int
	paramDone bool
}

type state uint8

const (
	ground       state = iota
	escape             // after ESC
	intermediate       // after ESC and a character such as '('
	control            // after ESC [
	payload            // in a title, a link or another string
)

// An effect is what a character did to a sequence.
type effect uint8

const (
	consumed effect = iota
	command         // it is the last of a control sequence, and names the action
	aborted         // it is no part of the sequence, which is over
)

func (s *sequence) open() bool { return s.state != ground }
func (s *sequence) begin()     { *s = sequence{state: escape} }

func (s *sequence) take(r rune) effect {
	switch {
	case s.state == payload && r != esc && r != '\n':
		// A newline ends a string, or one stray byte would hide all that follows.
		if r == bel {
			s.state = ground
		}
	case r < ' ' || r > '~':
		s.state = ground
		return aborted
	case s.state == control:
		return s.takeControl(r)
	case r < '0':
		s.state = intermediate
	case s.state == escape && r == '[':
		s.state = control
	case s.state == escape && (r == ']' || r == 'P' || r == 'X' || r == '^' || r == '_'):
		s.state = payload
	default:
		s.state = ground
	}
	return consumed
}

func (s *sequence) takeControl(r rune) effect {
	const largest = 2000
	switch {
	case r >= '@':
		s.state = ground
		return command
	case r == '?':
	case r < '0' || r > '9':
		s.paramDone = true
	case !s.paramDone:
		s.param = min(largest, s.param*10+int(r-'0'))
	}
	return consumed
}
