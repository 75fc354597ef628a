package guestbook

import (
	"encoding/binary"
	"hash/maphash"
	"iter"

	"github.com/muster-search/muster/crawlerd/internal/fetch"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Kind is what a URL is fetched as. One URL may be both a page and a sitemap.
type Kind int64

const (
	Page Kind = iota
	Sitemap
	// External is a link to another host. It is never fetched, only offered to that domain's crawl.
	External
)

// Presence is whether a page is in the index, once the log of changes is published.
type Presence int64

const (
	Absent Presence = iota
	Live
	// Stale is in the index, and leaves when the crawl ends well.
	Stale
)

// A Link is what is known of a URL when it is found.
type Link struct {
	Kind Kind
	// Key is the path and query, or for External the whole URL.
	Key  string
	Lane Lane
	// Rank is the place in the lane's queue, lowest first, or 0 if the URL is not queued.
	Rank  int64
	Depth int64
	// Referrer is the key or URL of the page that first linked here, and Anchor the text of a link.
	Referrer, Anchor string
	// Pattern is the hash of the budgeted family that the URL belongs to, or 0.
	Pattern int64
	// Listed is whether a sitemap or the operator names the URL, and Modified when a sitemap says that it changed.
	Listed   bool
	Modified int64
	// Hops counts the redirects that led here.
	Hops int64
}

// An Entry is all that is known of a URL. Times are in Unix milliseconds, and 0 if unknown.
type Entry struct {
	ID int64
	Link

	Outcome musterv1.Outcome
	Detail  string
	Status  int64
	Fetched int64
	// Target is the key or URL that a redirect, a canonical link or a duplicate leads to.
	Target string
	fetch.Validators
	// These hash the bytes fetched, the text extracted, and the page as indexed.
	BodySum, TextSum, PageSum int64

	Presence Presence
	// Secure is whether the page is indexed under its https URL.
	Secure bool
	// Attempts counts failed fetches in this crawl, and Strikes the failed crawls in a row.
	Attempts, Strikes int64
	// Standalone is whether the page is indexed in spite of its canonical link, which leads to no page.
	Standalone bool
	// Untitled is whether the page is waiting for a link's text to serve as its title.
	Untitled bool
	// Bucket is the page's link_bucket.
	Bucket int64
	Links  IDs

	stored counted
}

// counted is the part of an entry that Notes keeps count of.
type counted struct {
	queued   bool
	presence Presence
	outcome  musterv1.Outcome
}

func (e *Entry) counted() counted {
	return counted{e.Rank > 0 && e.Kind != External, e.Presence, e.Outcome}
}

// MustRead makes the URL's next fetch unconditional, and has its body read afresh.
func (e *Entry) MustRead() {
	e.Validators, e.BodySum = fetch.Validators{}, 0
}

// IDs is a compact list of entries.
type IDs []byte

// Append adds an entry to the list.
func (ids IDs) Append(id int64) IDs {
	return binary.AppendUvarint(ids, uint64(id))
}

func (ids IDs) all() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for len(ids) > 0 {
			id, n := binary.Uvarint(ids)
			if n <= 0 || !yield(int64(id)) {
				return
			}
			ids = ids[n:]
		}
	}
}

// entries returns the entries that the rest of a query picks.
func (tx *Tx) entries(rest string, args ...any) ([]*Entry, error) {
	var e Entry
	var found []*Entry
	// database/sql converts to a named integer type by way of text, which is slow.
	var kind, lane, outcome, presence int64
	err := tx.file.each("SELECT * FROM urls "+rest, args, []any{
		&e.ID, &kind, &e.Key, &lane, &e.Rank, &e.Depth, &e.Referrer, &e.Anchor, &e.Pattern,
		&e.Listed, &e.Modified, &outcome, &e.Detail, &e.Status, &e.Fetched, &e.Target, &e.ETag, &e.LastModified,
		&e.BodySum, &e.TextSum, &e.PageSum, &presence, &e.Secure, &e.Attempts, &e.Hops, &e.Strikes, &e.Standalone, &e.Untitled,
		&e.Bucket, (*[]byte)(&e.Links),
	}, func() error {
		e.Kind, e.Lane, e.Outcome, e.Presence = Kind(kind), Lane(lane), musterv1.Outcome(outcome), Presence(presence)
		e.stored = e.counted()
		found = append(found, new(e))
		return nil
	})
	return found, err
}

func (tx *Tx) entry(rest string, args ...any) (*Entry, error) {
	found, err := tx.entries(rest, args...)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// Get returns the entry with an id, or nil.
func (tx *Tx) Get(id int64) (*Entry, error) {
	return tx.entry("WHERE id = ?", id)
}

// Find returns the entry with a key, or nil.
func (tx *Tx) Find(kind Kind, key string) (*Entry, error) {
	return tx.entry("WHERE key = ? AND kind = ?", key, int64(kind))
}

// After returns the domain's own entries that follow an id, at most n.
func (tx *Tx) After(id int64, n int) ([]*Entry, error) {
	return tx.entries("WHERE id > ? AND kind != ? ORDER BY id LIMIT ?", id, int64(External), n)
}

// Put saves an entry that was read in this transaction.
func (tx *Tx) Put(e *Entry) error {
	now := e.counted()
	tx.count(e.stored, -1)
	tx.count(now, 1)
	if now.outcome != e.stored.outcome {
		tx.Edits++
	}
	e.stored = now
	return tx.file.exec(`UPDATE urls SET lane = ?, rank = ?, depth = ?, anchor = ?, listed = ?, modified = ?, outcome = ?,
		detail = ?, status = ?, fetched = ?, target = ?, etag = ?, last_modified = ?, body_sum = ?, text_sum = ?, page_sum = ?,
		presence = ?, secure = ?, attempts = ?, hops = ?, strikes = ?, standalone = ?, untitled = ?, links = ? WHERE id = ?`,
		int64(e.Lane), e.Rank, e.Depth, e.Anchor, e.Listed, e.Modified, int64(e.Outcome),
		e.Detail, e.Status, e.Fetched, e.Target, e.ETag, e.LastModified, e.BodySum, e.TextSum, e.PageSum,
		int64(e.Presence), e.Secure, e.Attempts, e.Hops, e.Strikes, e.Standalone, e.Untitled, []byte(e.Links), e.ID)
}

func (tx *Tx) count(c counted, n int) {
	if c.queued {
		tx.Queued += n
	}
	switch c.presence {
	case Live:
		tx.Live += n
	case Stale:
		tx.Stale += n
	}
}

// Known returns the id of a URL, or 0.
func (tx *Tx) Known(kind Kind, key string) (int64, error) {
	hash := tx.hash(kind, key)
	id := tx.book.pool.ids.get(hash)
	if id != 0 {
		return id, nil
	}
	if err := tx.file.one("SELECT id FROM urls WHERE key = ? AND kind = ?", []any{key, int64(kind)}, &id); err != nil || id == 0 {
		return 0, err
	}
	tx.book.pool.ids.put(hash, id)
	return id, nil
}

// Add makes an entry for a URL that is not Known, and returns its id.
func (tx *Tx) Add(l Link) (int64, error) {
	result, err := tx.file.result(`INSERT INTO urls (kind, key, lane, rank, depth, referrer, anchor, pattern, listed, modified, hops)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		int64(l.Kind), l.Key, int64(l.Lane), l.Rank, l.Depth, l.Referrer, l.Anchor, l.Pattern, l.Listed, l.Modified, l.Hops)
	if err != nil {
		return 0, err
	}
	id, err := result.LastInsertId()
	tx.count((&Entry{Link: l}).counted(), 1)
	tx.book.pool.ids.put(tx.hash(l.Kind, l.Key), id)
	return id, err
}

func (tx *Tx) hash(kind Kind, key string) uint64 {
	return maphash.String(tx.book.seed, key) + uint64(kind)
}

// Original returns the indexed page that has a text, or nil.
func (tx *Tx) Original(textSum int64) (*Entry, error) {
	return tx.entry("WHERE id = (SELECT id FROM texts WHERE sum = ?1) AND text_sum = ?1 AND presence = ?2", textSum, int64(Live))
}

// SetOriginal makes an entry the one that is indexed for its text.
func (tx *Tx) SetOriginal(e *Entry) error {
	return tx.file.exec("REPLACE INTO texts VALUES (?, ?)", e.TextSum, e.ID)
}
