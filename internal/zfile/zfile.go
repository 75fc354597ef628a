// Package zfile reads and writes the seekable zstd format, which `zstd -d` also reads.
//
// A file is a series of independent, checksummed zstd frames, then a seek table in a skippable
// frame. All numbers are 32 bits, little-endian. A file of two frames ends like this:
//
//	5e 2a 4d 18   skippable frame
//	19 00 00 00   25 bytes follow
//	a1 05 00 00   frame 0 takes 1,441 bytes
//	00 10 00 00   and holds 4,096
//	3c 00 00 00   frame 1 takes 60 bytes
//	64 00 00 00   and holds 100
//	02 00 00 00   two frames
//	00            flags (one byte): none
//	b1 ea 92 8f   seekable format
package zfile

import "errors"

const (
	skippableMagic = 0x184d2a5e
	seekableMagic  = 0x8f92eab1
	headerSize     = 8
	entrySize      = 8
	footerSize     = 9

	// MaxFrame is the most that one frame may hold. It bounds what a damaged file can make a reader allocate.
	MaxFrame = 1 << 20
)

// ErrDamaged reports bytes that are not what a Writer wrote.
var ErrDamaged = errors.New("damaged")
