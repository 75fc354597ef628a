package sqlite

// #include "bridge.h"
import "C"

import (
	"strings"
	"unsafe"
)

// Posting is one row that holds a phrase. Its layout is that of muster_posting.
type Posting struct {
	Row uint32
	end uint32
	// Counts is how often the phrase is in each column, up to 65,535.
	Counts [Columns]uint16
}

// List is the rows that hold one phrase, in order.
type List struct {
	Postings  []Posting
	positions Positions
	start     uint32
}

// Positions returns where the phrase is in the row of the i-th posting.
func (l *List) Positions(i int) Positions {
	start := l.start
	if i > 0 {
		start = l.Postings[i-1].end
	}
	return l.positions[start:l.Postings[i].end]
}

// PositionBytes returns the size of all the postings' positions together.
func (l *List) PositionBytes() int {
	if len(l.Postings) == 0 {
		return 0
	}
	return int(l.Postings[len(l.Postings)-1].end - l.start)
}

// Postings reads the list of each phrase from the FTS5 table named fts, in one crossing into C.
// A phrase is words with spaces between; if it ends in *, its last word is a prefix. The lists are
// valid only while use runs.
func (c *Conn) Postings(phrases []string, use func([]List) error) error {
	statement, err := c.prepare("SELECT postings(fts, ?2) FROM fts WHERE fts MATCH ?1")
	if err != nil {
		return err
	}
	// Quoted, nothing in a phrase can be FTS5 syntax.
	quoted := make([]string, len(phrases))
	for i, phrase := range phrases {
		words := strings.TrimSuffix(phrase, "*")
		quoted[i] = `"` + strings.ReplaceAll(words, `"`, `""`) + `"` + phrase[len(words):]
	}
	match := strings.Join(quoted, " OR ")

	var found C.muster_postings
	defer C.muster_free_postings(&found)
	if C.muster_match(statement, chars(match), C.int(len(match)), &found) != C.SQLITE_OK {
		return c.failure()
	}
	postings, ends := view[Posting](found.postings), view[uint32](found.ends)
	lists := make([]List, len(phrases))
	first := uint32(0)
	for i, end := range ends[:min(len(ends), len(lists))] {
		lists[i] = List{Postings: postings[first:end], positions: view[byte](found.positions)}
		if first > 0 {
			lists[i].start = postings[first-1].end
		}
		first = end
	}
	return use(lists)
}

func view[T Posting | uint32 | byte](buffer C.muster_buffer) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(buffer.bytes)), uintptr(buffer.size)/unsafe.Sizeof(element))
}
