package textfile

import "math/bits"

// A pairSet is the hashed set of a line's adjacent bytes, less white space.
// Comparing two takes a few instructions, however long the lines are.
type pairSet [8]uint64

func pairs(line string) (set pairSet) {
	previous := uint32(0)
	for _, b := range []byte(line) {
		if b > ' ' {
			bit := (previous<<8 | uint32(b)) * 2654435761 >> 23
			set[bit/64] |= 1 << (bit % 64)
			previous = uint32(b)
		}
	}
	return set
}

// likeness is the Dice coefficient: 1 for equal sets, 0 for disjoint ones.
func likeness(a, b pairSet) float64 {
	shared, all := 0, 0
	for i := range a {
		shared += bits.OnesCount64(a[i] & b[i])
		all += bits.OnesCount64(a[i]) + bits.OnesCount64(b[i])
	}
	if all == 0 {
		return 1
	}
	return 2 * float64(shared) / float64(all)
}
