package pty

// A veil turns what a terminal prints into stars, to the end of the line. It
// hides the echo of a password before anything can keep it.
type veil struct {
	drawn  bool
	escape byte // ESC just after one, '[' within a control sequence, and otherwise 0
}

func (v *veil) cover(data []byte) []byte {
	if !v.drawn {
		return data
	}
	covered := make([]byte, 0, len(data))
	for i, c := range data {
		switch {
		case c == '\n':
			*v = veil{}
			return append(covered, data[i:]...)
		case c == '\x1b', v.escape == '\x1b' && c == '[':
			v.escape = c
		case v.escape != 0:
			if v.escape == '\x1b' || c >= '@' {
				v.escape = 0
			}
		case c > ' ': // a space is also how an echo is erased
			c = '*'
		}
		covered = append(covered, c)
	}
	return covered
}
