// Package bundle packs sessions into one file with all that they need, and
// unpacks such a file without trusting it.
//
// A bundle is a tar archive compressed with zstd, after a skippable frame that
// names the format, so tar --zstd lists it. It holds regular files only:
//
//	sessions/N/log.jsonl       N counts from 1
//	sessions/N/terminal.jsonl
//	sessions/N/blobs/HASH.zst
//	sessions/N-K/...           the same, of that session's child K
//	objects/HASH               the checkpoints' files, trees and shell states
//	end                        empty; a bundle without it was cut short
package bundle

import "bytes"

const (
	// family is a zstd skippable frame of 16 bytes, less the version's two.
	family = "\x50\x2a\x4d\x18\x10\x00\x00\x00retake bundle "
	magic  = family + "1\n"

	importedFrom = "bundle" // [recordings.Session.Imported]

	endName = "end"
	window  = 4 << 20
)

// HeadSize is how many bytes [Is] needs.
const HeadSize = len(magic)

// Is reports whether a file that starts with head is a bundle, of any version.
func Is(head []byte) bool { return bytes.HasPrefix(head, []byte(family)) }
