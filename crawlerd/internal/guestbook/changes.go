package guestbook

import (
	"database/sql"
	"fmt"
	"math"
	"math/bits"

	"github.com/klauspost/compress/s2"
	"google.golang.org/protobuf/proto"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// urlOf spells a row's URL, given the domain as the first parameter.
const urlOf = "iif(secure, 'https://', 'http://') || ?1 || key"

// A Sealed is a page as the log of changes holds it.
type Sealed []byte

// Seal compresses a page.
func Seal(page *musterv1.Page) (Sealed, error) {
	data, err := proto.Marshal(page)
	if err != nil {
		return nil, fmt.Errorf("encode the page: %w", err)
	}
	return s2.Encode(nil, data), nil
}

// Open returns the page.
func (s Sealed) Open() (*musterv1.Page, error) {
	data, err := s2.Decode(nil, s)
	page := new(musterv1.Page)
	if err == nil {
		err = proto.Unmarshal(data, page)
	}
	if err != nil {
		return nil, fmt.Errorf("decode a logged page: %w", err)
	}
	return page, nil
}

// A Change is one step for the index: a page to put, a new link bucket, or with neither a page to delete.
type Change struct {
	Seq    int64
	URL    string
	Page   Sealed
	Bucket sql.Null[uint32]
}

// Log adds a page to the log of changes, or with a nil page its deletion.
func (tx *Tx) Log(url string, page Sealed) error {
	tx.Changes++
	tx.ChangeBytes += int64(len(page))
	return tx.file.exec("INSERT INTO changes (url, page) VALUES (?, ?)", url, []byte(page))
}

// Logged returns the changes after one sequence number and up to another, about a megabyte at a time.
func (tx *Tx) Logged(after, through int64) ([]Change, error) {
	var changes []Change
	var c Change
	err := tx.file.each(`SELECT seq, url, page, bucket FROM changes WHERE seq > ?1 AND seq <= (
		SELECT max(seq) FROM (
			SELECT seq, sum(size) OVER (ORDER BY seq) - size AS before FROM (
				SELECT seq, coalesce(length(page), 0) AS size FROM changes WHERE seq > ?1 AND seq <= ?2 ORDER BY seq LIMIT 500)
		) WHERE before < 1000000) ORDER BY seq`,
		[]any{after, through}, []any{&c.Seq, &c.URL, (*[]byte)(&c.Page), &c.Bucket}, func() error {
			changes = append(changes, c)
			return nil
		})
	return changes, err
}

// Published notes that a cut is committed, and drops its changes from the log.
func (tx *Tx) Published(cut Cut) error {
	tx.Base, tx.Offered, tx.PublishedEdits = tx.Offered, "", cut.edits
	tx.Changes -= cut.Changes
	tx.ChangeBytes -= cut.Bytes
	return tx.file.exec("DELETE FROM changes WHERE seq <= ?", cut.Through)
}

// Shrink gives the space of published changes back to the file system.
func (tx *Tx) Shrink() error {
	// The pragma frees one page for each row that is read.
	return tx.file.each("PRAGMA incremental_vacuum", nil, nil, func() error { return nil })
}

// Census counts the pages in the index by their last outcome.
func (tx *Tx) Census() (map[musterv1.Outcome]int, error) {
	var others, outcome int
	census := map[musterv1.Outcome]int{musterv1.Outcome_OUTCOME_INDEXED: tx.Live + tx.Stale}
	err := tx.file.each("SELECT outcome, count(*) FROM urls WHERE presence != ? AND outcome != ? GROUP BY outcome",
		[]any{int64(Absent), int64(musterv1.Outcome_OUTCOME_INDEXED)}, []any{&outcome, &others}, func() error {
			census[musterv1.Outcome(outcome)] = others
			census[musterv1.Outcome_OUTCOME_INDEXED] -= others
			return nil
		})
	return census, err
}

// DropStale logs the deletion of every stale page.
func (tx *Tx) DropStale() error {
	if tx.Stale == 0 {
		return nil
	}
	if err := tx.file.exec("INSERT INTO changes (url) SELECT "+urlOf+" FROM urls WHERE presence = ?2", tx.book.domain, int64(Stale)); err != nil {
		return err
	}
	tx.Changes += int64(tx.Stale)
	tx.Stale = 0
	return tx.file.exec("UPDATE urls SET presence = ?, page_sum = 0 WHERE presence = ?", int64(Absent), int64(Stale))
}

// CountLinks counts the pages that link to each page, and logs the link buckets that have changed.
func (tx *Tx) CountLinks() error {
	counts, err := tx.inlinks()
	if err != nil {
		return err
	}
	const step = 20_000
	for from := 0; from < len(counts); from += step {
		var moved [17][]int64 // by new bucket
		var id, old int64
		if err := tx.file.each("SELECT id, bucket FROM urls WHERE id >= ? AND id < ? AND presence = ?", []any{from, from + step, int64(Live)}, []any{&id, &old}, func() error {
			if bucket := bits.Len16(counts[id]); int64(bucket) != old {
				moved[bucket] = append(moved[bucket], id)
			}
			return nil
		}); err != nil {
			return err
		}
		for bucket, ids := range moved {
			if err := tx.setBucket(ids, bucket); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *Tx) setBucket(ids []int64, bucket int) error {
	if len(ids) == 0 {
		return nil
	}
	tx.Changes += int64(len(ids))
	list := idList(ids)
	if err := tx.file.exec("INSERT INTO changes (url, bucket) SELECT "+urlOf+", ?2 FROM urls WHERE id IN (SELECT value FROM json_each(?3))", tx.book.domain, bucket, list); err != nil {
		return err
	}
	return tx.file.exec("UPDATE urls SET bucket = ? WHERE id IN (SELECT value FROM json_each(?))", bucket, list)
}

// inlinks counts, by id, the live pages that link to each entry or to one that stands down for it.
func (tx *Tx) inlinks() ([]uint16, error) {
	last, err := tx.lastID()
	if err != nil {
		return nil, err
	}
	counts := make([]uint16, last+1)
	add := func(id int64, n uint16) { counts[id] += min(n, math.MaxUint16-counts[id]) }
	var from, to int64
	var links sql.RawBytes
	if err := tx.file.each("SELECT id, links FROM urls WHERE presence = ?", []any{int64(Live)}, []any{&from, &links}, func() error {
		for to := range IDs(links).all() {
			if to != from && to <= last {
				add(to, 1)
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	err = tx.file.each(`SELECT a.id, b.id FROM urls a CROSS JOIN urls b ON b.key = a.target AND b.kind = a.kind
		WHERE a.target != '' AND a.presence = ? AND b.presence = ?`, []any{int64(Absent), int64(Live)}, []any{&from, &to}, func() error {
		add(to, counts[from])
		return nil
	})
	return counts, err
}
