package guestbook

import (
	"database/sql"
	"hash/maphash"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A Lane is one of a domain's queues.
type Lane int64

const (
	Pages Lane = iota
	// Documents wait apart, so that a backlog of them does not hold up the pages.
	Documents
	// Offers are links to other hosts that this crawl has not passed on yet.
	Offers
)

// These ranks order a lane. URLs of one rank go in order of discovery.
const (
	RankUrgent = 1 + iota
	RankSeed
	RankSitemap
	// RankLink is that of a page at depth 0. Each step down adds one.
	RankLink
	// RankRetry is that of a URL that failed. Each attempt adds one.
	RankRetry = 1 << 32
)

// Next returns the first n entries of a lane, other than the busy ones.
func (tx *Tx) Next(lane Lane, n int, busy []int64) ([]*Entry, error) {
	return tx.entries("WHERE lane = ? AND rank > 0 AND id NOT IN (SELECT value FROM json_each(?)) ORDER BY rank, id LIMIT ?", int64(lane), idList(busy), n)
}

// Dequeue takes External entries off their queue.
func (tx *Tx) Dequeue(ids []int64) error {
	return tx.file.exec("UPDATE urls SET rank = 0 WHERE id IN (SELECT value FROM json_each(?))", idList(ids))
}

// Elders counts the entries of a pattern that were found before the given one, up to a limit.
func (tx *Tx) Elders(e *Entry, limit int) (n int, err error) {
	err = tx.file.one("SELECT count(*) FROM (SELECT 1 FROM urls WHERE pattern = ? AND pattern != 0 AND id < ? LIMIT ?)", []any{e.Pattern, e.ID, limit}, &n)
	return n, err
}

// Begin starts a new crawl, by queueing every URL again. First it forgets those that are not in the index
// and that nothing leads to any more, apart from the roots and the pages that other domains link to.
func (tx *Tx) Begin(crawl int64, roots []int64) error {
	unlinked, err := tx.unlinked(roots)
	if err != nil {
		return err
	}
	if err := tx.file.script(`
		DELETE FROM urls WHERE id IN (SELECT value FROM json_each(?)) AND NOT (kind = ? AND referrer LIKE 'http%');
		UPDATE urls SET attempts = 0, rank = CASE WHEN kind = ? THEN ? WHEN depth = 0 THEN ? ELSE ? + depth END;
		DELETE FROM texts WHERE sum != coalesce((SELECT text_sum FROM urls WHERE urls.id = texts.id), 0);
		DELETE FROM marks`,
		idList(unlinked), int64(Page), int64(Sitemap), RankSitemap, RankSeed, RankLink); err != nil {
		return err
	}
	if len(unlinked) > 0 {
		tx.book.seed = maphash.MakeSeed() // their ids may be cached
	}
	tx.Crawl, tx.Visited, tx.Confirmed = crawl, 0, 0
	tx.Requests, tx.Gaps, tx.GapTime, tx.Stages = 0, 0, 0, Stages{}
	return tx.recountQueue()
}

func (tx *Tx) unlinked(roots []int64) ([]int64, error) {
	last, err := tx.lastID()
	if err != nil {
		return nil, err
	}
	linked := make([]bool, last+1)
	for _, id := range roots {
		linked[id] = true
	}
	var from int64
	var links sql.RawBytes
	if err := tx.file.each("SELECT id, links FROM urls WHERE links IS NOT NULL", nil, []any{&from, &links}, func() error {
		for to := range IDs(links).all() {
			if to != from && to <= last {
				linked[to] = true
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	var ids []int64
	err = tx.file.each("SELECT id FROM urls WHERE presence = ?", []any{int64(Absent)}, []any{&from}, func() error {
		if !linked[from] {
			ids = append(ids, from)
		}
		return nil
	})
	return ids, err
}

// RequeueSitemaps has every sitemap read again.
func (tx *Tx) RequeueSitemaps() error {
	if err := tx.file.exec("UPDATE urls SET attempts = 0, rank = ? WHERE kind = ?", RankSitemap, int64(Sitemap)); err != nil {
		return err
	}
	return tx.recountQueue()
}

// StoodDown returns the pages after an id, at most n, that were not indexed because another stands for them.
func (tx *Tx) StoodDown(after int64, n int) ([]*Entry, error) {
	return tx.entries("WHERE id > ? AND outcome IN (?, ?) ORDER BY id LIMIT ?",
		after, int64(musterv1.Outcome_OUTCOME_CANONICAL), int64(musterv1.Outcome_OUTCOME_DUPLICATE), n)
}

func (tx *Tx) recountQueue() error {
	return tx.file.one("SELECT count(*) FROM urls WHERE rank > 0 AND lane != ?", []any{int64(Offers)}, &tx.Queued)
}

func (tx *Tx) lastID() (id int64, err error) {
	err = tx.file.one("SELECT coalesce(max(id), 0) FROM urls", nil, &id)
	return id, err
}
