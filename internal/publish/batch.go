package publish

import (
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
	_ "github.com/mattn/go-sqlite3" // the spool's driver
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/shard"
	"github.com/muster-search/muster/internal/sqlite"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// action is what a batch asks for a URL.
type action int

const (
	actionNone action = iota
	actionPut
	actionDelete
	actionRelink // change only the link bucket of a published page
)

// The spool outlives no process, so it has no journal, no syncing and no format version. The page is
// the last column so that reading the others does not touch it. The table "held" says which of the
// current shards has each page that the batch puts, for the domain being staged.
const spoolSchema = `
CREATE TABLE edits (
	url TEXT NOT NULL UNIQUE, domain TEXT NOT NULL, action INTEGER NOT NULL, link_bucket INTEGER NOT NULL,
	checksum INTEGER NOT NULL, size INTEGER NOT NULL, page BLOB);
CREATE INDEX edits_by_domain ON edits (domain, url);
CREATE TABLE held (url TEXT PRIMARY KEY, shard INTEGER NOT NULL) WITHOUT ROWID;`

// A Batch is a set of changes to pages, kept on disk so that its size costs no memory. The last
// change to a URL wins. It is not safe for concurrent use.
type Batch struct {
	dir     string
	db      *sql.DB
	tx      *sql.Tx
	encoder *zstd.Encoder
	decoder *zstd.Decoder

	insert, selectEdit, selectPage, insertHeld *sql.Stmt
}

// edit is a batch's entry for a URL, without its page.
type edit struct {
	action     action
	linkBucket uint32
	checksum   uint64
}

// NewBatch returns an empty batch, which the caller must close.
func (p *Publisher) NewBatch() (*Batch, error) { return newBatch(p.config.ScratchDir) }

func newBatch(scratchDir string) (*Batch, error) {
	b := &Batch{}
	if err := b.open(scratchDir); err != nil {
		b.Close()
		return nil, fmt.Errorf("start a batch: %w", err)
	}
	return b, nil
}

func (b *Batch) open(scratchDir string) (err error) {
	if b.dir, err = makeScratch(scratchDir); err != nil {
		return err
	}
	if b.encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(256<<10), zstd.WithLowerEncoderMem(true)); err != nil {
		return err
	}
	if b.decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true)); err != nil {
		return err
	}
	if b.db, err = sql.Open("sqlite3", sqlite.FileURI(filepath.Join(b.dir, "spool"))+"?_journal_mode=OFF&_synchronous=OFF"); err != nil {
		return err
	}
	// One transaction for the batch's whole life: SQLite spills it to the file as its cache fills.
	if b.tx, err = b.db.Begin(); err != nil {
		return err
	}
	if _, err = b.tx.Exec(spoolSchema); err != nil {
		return err
	}
	for statement, text := range map[**sql.Stmt]string{
		&b.insert:     `INSERT OR REPLACE INTO edits VALUES (?, ?, ?, ?, ?, ?, ?)`,
		&b.selectEdit: `SELECT action, link_bucket, checksum FROM edits WHERE url = ?`,
		&b.selectPage: `SELECT page FROM edits WHERE url = ?`,
		&b.insertHeld: `INSERT OR REPLACE INTO held VALUES (?, ?)`,
	} {
		if *statement, err = b.tx.Prepare(text); err != nil {
			return err
		}
	}
	return nil
}

// Put adds or replaces a page, whose URL must be normalised.
func (b *Batch) Put(page *musterv1.Page) error {
	data, err := proto.Marshal(page)
	if err != nil {
		return fmt.Errorf("spool %s: %w", page.GetUrl(), err)
	}
	return b.store(page.GetUrl(), edit{actionPut, page.GetLinkBucket(), shard.Checksum(page)}, len(data), b.encoder.EncodeAll(data, nil))
}

// Delete takes a page out of the index, if it is there.
func (b *Batch) Delete(url string) error { return b.store(url, edit{action: actionDelete}, 0, nil) }

// SetLinkBucket changes that one field of a page in the batch or already published. It ignores any other URL.
func (b *Batch) SetLinkBucket(url string, bucket uint32) error {
	e, err := b.edit(url)
	switch {
	case err != nil || e.action == actionDelete:
		return err
	case e.action != actionPut:
		return b.store(url, edit{action: actionRelink, linkBucket: bucket}, 0, nil)
	case e.linkBucket == bucket:
		return nil
	}
	page, err := b.page(url)
	if err != nil {
		return err
	}
	page.LinkBucket = bucket
	return b.Put(page)
}

// Close removes the batch from the disk.
func (b *Batch) Close() error {
	if b.tx != nil {
		_ = b.tx.Rollback() // Its outcome is of no matter: the file is about to go.
	}
	if b.db != nil {
		b.db.Close()
	}
	if b.decoder != nil {
		b.decoder.Close()
	}
	return os.RemoveAll(b.dir)
}

func (b *Batch) store(url string, e edit, size int, packed []byte) error {
	if _, err := b.insert.Exec(url, weburl.Domain(url), e.action, e.linkBucket, int64(e.checksum), size, packed); err != nil {
		return fmt.Errorf("spool %s: %w", url, err)
	}
	return nil
}

func (b *Batch) edit(url string) (edit, error) {
	var e edit
	var checksum int64
	err := b.selectEdit.QueryRow(url).Scan(&e.action, &e.linkBucket, &checksum)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return edit{}, fmt.Errorf("read the spool: %w", err)
	}
	e.checksum = uint64(checksum)
	return e, nil
}

func (b *Batch) page(url string) (*musterv1.Page, error) {
	var packed []byte
	if err := b.selectPage.QueryRow(url).Scan(&packed); err != nil {
		return nil, fmt.Errorf("read the spool: %w", err)
	}
	return b.unpack(packed)
}

func (b *Batch) unpack(packed []byte) (*musterv1.Page, error) {
	page := &musterv1.Page{}
	data, err := b.decoder.DecodeAll(packed, nil)
	if err == nil {
		err = proto.Unmarshal(data, page)
	}
	if err != nil {
		return nil, fmt.Errorf("read the spool: %w", err)
	}
	return page, nil
}

// pages yields the pages that a query selects.
func (b *Batch) pages(query string, args ...any) pageSeq {
	return func(yield func(*musterv1.Page, error) bool) {
		for packed, err := range column[[]byte](b, query, args...) {
			var page *musterv1.Page
			if err == nil {
				page, err = b.unpack(packed)
			}
			if !yield(page, err) {
				return
			}
		}
	}
}

func column[T any](b *Batch, query string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var value T
		rows, err := b.tx.Query(query, args...)
		if err == nil {
			defer rows.Close()
			for rows.Next() {
				if err = rows.Scan(&value); err != nil {
					break
				}
				if !yield(value, nil) {
					return
				}
			}
			err = errors.Join(err, rows.Err())
		}
		if err != nil {
			yield(value, fmt.Errorf("read the spool: %w", err))
		}
	}
}

func (b *Batch) domains() ([]string, error) {
	var domains []string
	for domain, err := range column[string](b, `SELECT DISTINCT domain FROM edits ORDER BY domain`) {
		if err != nil {
			return nil, err
		}
		domains = append(domains, domain)
	}
	return domains, nil
}

// unheld selects a domain's pages that no shard holds.
const unheld = `FROM edits WHERE domain = ? AND action = ? AND url NOT IN (SELECT url FROM held)`

func (b *Batch) unheldPages(domain string) pageSeq {
	return b.pages(`SELECT page `+unheld+` ORDER BY url`, domain, actionPut)
}

func (b *Batch) unheldSize(domain string) (pages int, bytes uint64, err error) {
	if err := b.tx.QueryRow(`SELECT count(*), coalesce(sum(size), 0) `+unheld, domain, actionPut).Scan(&pages, &bytes); err != nil {
		return 0, 0, fmt.Errorf("read the spool: %w", err)
	}
	return pages, bytes, nil
}

// releaseFrom forgets what the shards from an index on hold.
func (b *Batch) releaseFrom(shard int) error {
	if _, err := b.tx.Exec(`DELETE FROM held WHERE shard >= ?`, shard); err != nil {
		return fmt.Errorf("write the spool: %w", err)
	}
	return nil
}
