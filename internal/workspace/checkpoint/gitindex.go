package checkpoint

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strconv"
)

// The layout of git's index, as gitformat-index(5) gives it.
const (
	indexHeaderSize = 12
	indexStatSize   = 40 // of the fields before an entry's object id
	indexModeOffset = 24
	flagExtended    = 0x4000
	flagIntentToAdd = 0x2000 // among the extended flags
)

// parseIndex turns git's index into what git update-index -z --index-info
// reads. It fails on a split or sparse index, which does not list every file.
func parseIndex(data []byte, idSize int) (listing []byte, ok bool) {
	if len(data) < indexHeaderSize || string(data[:4]) != "DIRC" {
		return nil, false
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return nil, false
	}
	listing, data = make([]byte, 0, len(data)), data[indexHeaderSize:]
	var name []byte
	for range count {
		at := indexStatSize + idSize + 2
		if len(data) < at+2 || len(listing) > MaxFileSize {
			return nil, false
		}
		flags, staged := binary.BigEndian.Uint16(data[at-2:]), true
		if flags&flagExtended != 0 {
			staged = binary.BigEndian.Uint16(data[at:])&flagIntentToAdd == 0
			at += 2
		}
		kept := 0
		if version == 4 { // a name is the one before, less some bytes, plus a suffix
			dropped, n := offsetVarint(data[at:])
			if n == 0 || dropped > len(name) {
				return nil, false
			}
			kept, at = len(name)-dropped, at+n
		}
		suffix, _, found := bytes.Cut(data[at:], []byte{0})
		at += len(suffix) + 1
		if version < 4 {
			at = (at + 7) &^ 7
		}
		if !found || at > len(data) {
			return nil, false
		}
		name = append(name[:kept], suffix...)
		if staged {
			listing = strconv.AppendUint(listing, uint64(binary.BigEndian.Uint32(data[indexModeOffset:])), 8)
			listing = hex.AppendEncode(append(listing, ' '), data[indexStatSize:][:idSize])
			listing = append(listing, ' ', '0'+byte(flags>>12&3), '\t')
			listing = append(append(listing, name...), 0)
		}
		data = data[at:]
	}
	// An extension whose name is in lower case changes what the entries mean.
	for len(data) >= 8+idSize {
		size := int64(binary.BigEndian.Uint32(data[4:]))
		if data[0] >= 'a' || size > int64(len(data)-8) {
			return nil, false
		}
		data = data[8+size:]
	}
	return listing, true
}

// offsetVarint reads git's own kind of variable-length number. It returns a
// length of 0 if there is none.
func offsetVarint(data []byte) (value, length int) {
	for i, b := range data[:min(len(data), 4)] {
		value |= int(b & 0x7f)
		if b < 0x80 {
			return value, i + 1
		}
		value = (value + 1) << 7
	}
	return 0, 0
}
