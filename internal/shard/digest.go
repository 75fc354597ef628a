package shard

import (
	"context"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/fts5"
	"github.com/muster-search/muster/internal/rank"
	"github.com/muster-search/muster/internal/sqlite"
)

// A digest has the lists of a shard's commonest stems, loaded ahead of need. It takes about a third of the
// room that they would in the cache, and spares a query a read from each shard for each new word.
//
// Each record is a lexicon entry, and then, unless the stem has over formBits forms:
//
//	for each form   the size of its marks as a varint, and those
//	for each page   its distance from the one before, and its packed frequency, as varints
//	                and with several forms, the set of those that it has, as a varint
type digest struct {
	records []byte
	// slots is a hash table of where each record starts, plus one.
	slots []uint32
	// least is how many pages a stem must be on to be here.
	least uint64
}

func (d *digest) slot(hash uint64) int {
	high, _ := bits.Mul64(hash, uint64(len(d.slots)))
	return int(high)
}

// find returns a key's entry, and whether the digest can tell.
func (d *digest) find(key lexiconKey) (entry lexiconEntry, known bool) {
	if d == nil {
		return entry, false
	}
	for i := d.slot(key.hash); d.slots[i] != 0; i = (i + 1) % len(d.slots) {
		if record := d.records[d.slots[i]-1:]; int(record[0]) == len(key.text) && string(record[1:1+len(key.text)]) == key.text {
			entry, size := parseEntry(record)
			entry.digested = record[size:]
			return entry, true
		}
	}
	return entry, d.least == 1
}

// list unpacks the list of an entry that came from a digest, or returns nil. Its forms are numbered from first.
func (e lexiconEntry) list(t *term, first int) *list {
	if e.digested == nil || e.countForms() > formBits {
		return nil
	}
	l, rest, exact := t.slab.list(int(e.pages)), e.digested, formSet(0)
	for text := range e.eachForm() {
		if string(text) == t.text {
			exact = 1 << len(l.forms)
		}
		size, n := binary.Uvarint(rest)
		l.forms, rest = append(l.forms, form{string(text), fts5.Marks(rest[n:][:size]), 1 << e.key[0]}), rest[n+int(size):]
	}
	several, at, page := len(l.forms) > 1, 0, uint32(0)
	pages, frequencies, helds := l.pages, l.frequencies[:len(l.pages)], l.held[:len(l.pages)]
	for i := range pages {
		step, packed, held := uint32(rest[at]), uint32(rest[at+1]), formSet(1)
		if at += 2; step|packed >= 0x80 {
			step, at = uvarint(rest, at-2)
			packed, at = uvarint(rest, at)
		}
		if several {
			var set uint32
			set, at = uvarint(rest, at)
			held = formSet(set)
		}
		page += step
		pages[i], frequencies[i], helds[i] = page, rank.Unpack(packed, held&exact != 0), formSet(bits.RotateLeft16(uint16(held), first))
	}
	return l
}

func uvarint(data []byte, at int) (value uint32, next int) {
	for shift := 0; ; shift, at = shift+7, at+1 {
		if value |= uint32(data[at]&0x7f) << (shift % 32); data[at] < 0x80 {
			return value, at + 1
		}
	}
}

func (e lexiconEntry) countForms() (n int) {
	for range e.eachForm() {
		n++
	}
	return n
}

// eachEntry reads the whole lexicon, past the cache. It passes use each entry and its bytes.
func (r *Reader) eachEntry(use func(lexiconEntry, []byte) error) error {
	for i := range r.summary.GetLexiconKeys() {
		b, err := r.readBlock(i)
		for n := 0; err == nil && n < len(b.entries); n++ {
			bytes := b.bytes[b.entries[n]:]
			entry, size := parseEntry(bytes)
			err = use(entry, bytes[:size])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leastPages returns how many pages a stem must be on for all such to fit in the room, and about how much they take.
func (r *Reader) leastPages(room uint64) (least, size uint64) {
	sizes := r.summary.GetDigestSizes()
	i := len(sizes)
	for i > 0 && sizes[i-1] <= room-size {
		i--
		size += sizes[i]
	}
	return 1 << i, size
}

// makeDigest returns one of about the room or less, which must be under 2 GiB.
func (r *Reader) makeDigest(ctx context.Context, room uint64) (*digest, error) {
	least, size := r.leastPages(room)
	d, index := &digest{records: make([]byte, 0, size), least: least}, r.scanIndex()
	var offsets []uint32
	if err := r.eachEntry(func(entry lexiconEntry, bytes []byte) error {
		if entry.pages < least || ctx.Err() != nil {
			return ctx.Err()
		}
		offsets, d.records = append(offsets, uint32(len(d.records))), append(d.records, bytes...)
		wanted := addForms(nil, analysis.Stemmer(entry.key[0]), entry)
		if len(wanted) > formBits {
			return nil
		}
		l, err := r.loadWord(index, "", wanted)
		if err != nil {
			return err
		} else if uint64(len(l.pages)) != entry.pages || len(wanted) != entry.countForms() {
			return errors.New("the lexicon and the index disagree")
		}
		d.add(l)
		return nil
	}); err != nil {
		return nil, err
	}
	d.records, d.slots = slices.Clone(d.records), make([]uint32, len(offsets)*7/4+1)
	for _, offset := range offsets {
		i := d.slot(xxhash.Sum64(d.records[offset+1:][:d.records[offset]]))
		for d.slots[i] != 0 {
			i = (i + 1) % len(d.slots)
		}
		d.slots[i] = offset + 1
	}
	return d, nil
}

func (d *digest) add(l *list) {
	for _, f := range l.forms {
		d.records = append(binary.AppendUvarint(d.records, uint64(len(f.marks))), f.marks...)
	}
	last := uint32(0)
	for i, page := range l.pages {
		d.records = binary.AppendUvarint(binary.AppendUvarint(d.records, uint64(page-last)), uint64(l.frequencies[i].Pack()))
		if last = page; l.held != nil {
			d.records = binary.AppendUvarint(d.records, uint64(l.held[i]))
		}
	}
}

// scanIndex returns the index for one pass in about the order of its terms. It leaves the cache of leaves alone.
func (r *Reader) scanIndex() *fts5.Index {
	var recent [64]struct {
		number uint32
		leaf   []byte
	}
	index := r.index
	index.Read = func(number uint32) (leaf []byte, err error) {
		kept := &recent[number%uint32(len(recent))]
		if kept.number != number {
			kept.leaf, err = r.readLeaf(number)
			kept.number = number
		}
		return kept.leaf, err
	}
	return &index
}

func (r *Reader) readLeaf(number uint32) (leaf []byte, err error) {
	err = r.row("SELECT block FROM fts_data WHERE id = ?", r.summary.GetLeafBase()+int64(number), func(row sqlite.Row) error {
		leaf = slices.Clone(row[0])
		return nil
	})
	return leaf, err
}
