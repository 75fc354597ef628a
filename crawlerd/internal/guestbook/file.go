package guestbook

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"

	"github.com/mattn/go-sqlite3"
)

// version is that of the schema, in a working guestbook and in an exported one.
const version = 1

// schema has a column in urls for each field of Entry. Its indexes serve the queue, duplicates and pattern budgets.
const schema = `
CREATE TABLE urls (
	id INTEGER PRIMARY KEY, kind INT, key TEXT, lane INT, rank INT, depth INT, referrer TEXT, anchor TEXT, pattern INT,
	listed INT DEFAULT 0, modified INT DEFAULT 0, outcome INT DEFAULT 0, detail TEXT DEFAULT '', status INT DEFAULT 0,
	fetched INT DEFAULT 0, target TEXT DEFAULT '', etag TEXT DEFAULT '', last_modified TEXT DEFAULT '',
	body_sum INT DEFAULT 0, text_sum INT DEFAULT 0, page_sum INT DEFAULT 0, presence INT DEFAULT 0, secure INT DEFAULT 0,
	attempts INT DEFAULT 0, hops INT DEFAULT 0, strikes INT DEFAULT 0, standalone INT DEFAULT 0, untitled INT DEFAULT 0,
	bucket INT DEFAULT 0, links BLOB
);
CREATE UNIQUE INDEX by_key ON urls (key, kind);
CREATE INDEX queue ON urls (lane, rank) WHERE rank > 0;
CREATE INDEX by_pattern ON urls (pattern) WHERE pattern != 0;
CREATE TABLE texts (sum INTEGER PRIMARY KEY, id INT);
CREATE TABLE changes (seq INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT, page BLOB, bucket INT);
CREATE TABLE marks (start INT, milliseconds INT, status INT);
CREATE TABLE notes (name TEXT PRIMARY KEY, json TEXT);
`

// With exclusive locking, the write-ahead log needs no shared-memory file.
const pragmas = `
PRAGMA locking_mode = EXCLUSIVE; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -1024; PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 33554432;
`

// Damaged reports whether an error means that a guestbook's file is beyond use.
func Damaged(err error) bool {
	cause, ok := errors.AsType[sqlite3.Error](err)
	return ok && (cause.Code == sqlite3.ErrCorrupt || cause.Code == sqlite3.ErrNotADB)
}

// file is an open guestbook. Its statements are short and take no context, which would cost a goroutine each.
type file struct {
	db         *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

func openFile(path string) (*file, error) {
	db, err := sql.Open("sqlite3", path)
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	f := &file{db: db, conn: conn, statements: map[string]*sql.Stmt{}}
	if err := f.prepareSchema(); err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

func (f *file) prepareSchema() error {
	if err := f.script(pragmas); err != nil {
		return err
	}
	found, err := f.checkVersion("main")
	if err != nil || found != 0 {
		return err
	}
	return f.script("BEGIN;" + schema + "PRAGMA user_version = " + strconv.Itoa(version) + "; COMMIT")
}

func (f *file) checkVersion(database string) (found int, err error) {
	if err := f.conn.QueryRowContext(context.Background(), "PRAGMA "+database+".user_version").Scan(&found); err != nil {
		return 0, err
	}
	if found > version {
		return 0, fmt.Errorf("its format is version %d and this Muster reads version %d: upgrade Muster", found, version)
	}
	return found, nil
}

func (f *file) close() error {
	for _, statement := range f.statements {
		statement.Close()
	}
	return errors.Join(f.conn.Close(), f.db.Close())
}

// script runs statements that are not worth keeping.
func (f *file) script(text string, args ...any) error {
	_, err := f.conn.ExecContext(context.Background(), text, args...)
	return err
}

func (f *file) statement(text string) (*sql.Stmt, error) {
	if statement := f.statements[text]; statement != nil {
		return statement, nil
	}
	statement, err := f.conn.PrepareContext(context.Background(), text)
	if err != nil {
		return nil, err
	}
	f.statements[text] = statement
	return statement, nil
}

func (f *file) exec(text string, args ...any) error {
	_, err := f.result(text, args...)
	return err
}

func (f *file) result(text string, args ...any) (sql.Result, error) {
	statement, err := f.statement(text)
	if err != nil {
		return nil, err
	}
	return statement.Exec(args...)
}

// each calls visit for every row of a query, after scanning it into the targets.
func (f *file) each(text string, args, targets []any, visit func() error) error {
	statement, err := f.statement(text)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// one scans a query's row into the targets, and leaves them alone if there is none.
func (f *file) one(text string, args []any, targets ...any) error {
	return f.each(text, args, targets, func() error { return nil })
}

// idList spells ids for json_each.
func idList(ids []int64) string {
	list := []byte{'['}
	for i, id := range ids {
		if i > 0 {
			list = append(list, ',')
		}
		list = strconv.AppendInt(list, id, 10)
	}
	return string(append(list, ']'))
}
