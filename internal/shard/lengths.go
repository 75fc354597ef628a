package shard

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/rank"
	"github.com/muster-search/muster/internal/sqlite"
)

// pageTable is what ranking needs to know of every page, by page number. In the file each page has
// a byte for its stemmer, then a varint for the length of each field.
type pageTable struct {
	stemmers []analysis.Stemmer
	lengths  []rank.Lengths
}

func (t *pageTable) weight() int {
	return len(t.stemmers) * int(1+unsafe.Sizeof(rank.Lengths{}))
}

func (r *Reader) pageTable() (*pageTable, error) {
	return cached(r, cacheKey{kind: lengthsKey}, func() (*pageTable, error) {
		pages := r.summary.GetPages()
		table := &pageTable{stemmers: make([]analysis.Stemmer, pages), lengths: make([]rank.Lengths, pages)}
		return table, r.row("SELECT lengths FROM shard WHERE rowid = ?", 1, table.parse)
	})
}

func (t *pageTable) parse(row sqlite.Row) error {
	rest := row[0]
	for page := range t.stemmers {
		if len(rest) == 0 {
			return errors.New("the page lengths are cut short")
		}
		t.stemmers[page], rest = analysis.Stemmer(rest[0]), rest[1:]
		for field := range rank.Fields {
			length, size := binary.Uvarint(rest)
			if size <= 0 {
				return errors.New("a page length is malformed")
			}
			t.lengths[page][field], rest = uint32(length), rest[size:]
		}
	}
	return nil
}
