package picture

import (
	"encoding/binary"
	"slices"
)

// withoutMetadata keeps of a PNG only the chunks that make up its pixels. The
// others may say where it was taken, and viewers forgive a bad checksum in
// them, which the decoder does not. A cut chunk stays, for the decoder to refuse.
func withoutMetadata(data []byte) []byte {
	const signature, framing = 8, 12 // a chunk has a length, a name and a checksum
	if Type(data) != png {
		return data
	}
	kept, rest := slices.Clone(data[:signature]), data[signature:]
	for len(rest) >= framing {
		size := framing + int64(binary.BigEndian.Uint32(rest))
		if size > int64(len(rest)) {
			break
		}
		if slices.Contains([]string{"IHDR", "PLTE", "tRNS", "IDAT", "IEND"}, string(rest[4:8])) {
			kept = append(kept, rest[:size]...)
		}
		rest = rest[size:]
	}
	return append(kept, rest...)
}
