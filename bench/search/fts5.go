package main

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"log"
	"os"
	"strings"

	"github.com/muster-search/muster/bench/internal/corpus"
	"github.com/muster-search/muster/internal/sqlite"
)

// stockFTS5 is the peer: one uncompressed, optimised database, mapped into memory, with prepared
// statements. Unlike Muster it is not asked for a total.
type stockFTS5 struct {
	db         *sql.DB
	rank, page *sql.Stmt
}

func openFTS5(path string, sites []corpus.Site) (*stockFTS5, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		log.Printf("building the FTS5 database")
		if err := buildFTS5(path, sites); err != nil {
			return nil, err
		}
	}
	db, err := sql.Open("sqlite3", sqlite.FileURI(path)+"?immutable=1")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	f := &stockFTS5{db: db}
	_, err = db.Exec("PRAGMA mmap_size = 2000000000; PRAGMA cache_size = -300000")
	if err == nil {
		f.rank, err = db.Prepare("SELECT rowid, '', '' FROM fts WHERE fts MATCH ? ORDER BY rank LIMIT 10")
	}
	if err == nil {
		// Ordering by rank has FTS5 make snippets for the ten winners only.
		f.page, err = db.Prepare("SELECT url, highlight(fts, 1, '[', ']'), snippet(fts, 2, '[', ']', '…', 32) FROM fts WHERE fts MATCH ? ORDER BY rank LIMIT 10")
	}
	return f, err
}

func buildFTS5(path string, sites []corpus.Site) error {
	scratch := path + ".part"
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	defer os.Remove(scratch)
	db, err := sql.Open("sqlite3", sqlite.FileURI(scratch))
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	_, err = db.Exec(`PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
		CREATE VIRTUAL TABLE fts USING fts5(url UNINDEXED, title, body, tokenize = 'porter unicode61');
		INSERT INTO fts (fts, rank) VALUES ('rank', 'bm25(0, 6, 1)'), ('hashsize', 16000000); BEGIN`)
	if err != nil {
		return err
	}
	for _, s := range sites {
		for _, page := range s.Pages {
			if _, err := db.Exec("INSERT INTO fts VALUES (?, ?, ?)", page.GetUrl(), page.GetTitle(), page.GetBody()); err != nil {
				return err
			}
		}
	}
	_, err = db.Exec("COMMIT; INSERT INTO fts (fts) VALUES ('optimize'); VACUUM INTO ?", sqlite.FileURI(path))
	return err
}

func (f *stockFTS5) searchWith(statement *sql.Stmt) searchFunc {
	return func(_ context.Context, query string) (hits int, err error) {
		// With a context that can end, the driver would start a goroutine per row.
		rows, err := statement.Query(`"` + strings.ReplaceAll(query, " ", `" "`) + `"`)
		if err != nil {
			return 0, err
		}
		defer rows.Close()
		for ; rows.Next(); hits++ {
			var first, title, snippet string
			if err := rows.Scan(&first, &title, &snippet); err != nil {
				return 0, err
			}
		}
		return hits, rows.Err()
	}
}
