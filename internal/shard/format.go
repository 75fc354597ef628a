// Package shard writes, opens and searches shard files. docs/shard-format.md describes the bytes.
package shard

import (
	"errors"

	"github.com/muster-search/muster/internal/zfile"
)

// Format is the version of the file layout.
const Format = 1

// DefaultSize is how much text a shard takes before a domain gets another.
const DefaultSize = 128 << 20

var (
	// ErrDamaged reports a file that is not a whole, sound shard.
	ErrDamaged = zfile.ErrDamaged
	// ErrVersion reports a shard written by a release with another format or analyzer.
	ErrVersion = errors.New("unknown version")
)

// Text is read a passage at a time and compresses better in long runs; the index is read a SQLite
// page at a time, from all over.
const (
	sqlitePage = 4 << 10
	textFrame  = 16 << 10
	indexFrame = sqlitePage
)

// The rows of the table of traits. Each covers every page, and is read whole when it is first needed.
const (
	pageTableRow = iota + 1
	facetsRow
)

// blockSize is the size at which a block of the lexicon or the phrases ends. It leaves room for a
// last entry in one SQLite page.
const blockSize = 3900

// The text tables come first in the file, and the others after them, so that each kind has its own frames.
const (
	textSchema = `
CREATE TABLE main.passage (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE main.headings (page INTEGER PRIMARY KEY, record BLOB NOT NULL);`

	// indexSchema takes the name of the database.
	indexSchema = `
CREATE TABLE %[1]s.page (id INTEGER PRIMARY KEY, domain TEXT NOT NULL, url TEXT NOT NULL, title TEXT NOT NULL, record BLOB NOT NULL);
CREATE VIRTUAL TABLE %[1]s.fts USING fts5(title, headings, description, url, body, content='', tokenize="ascii tokenchars '+#'");
CREATE TABLE %[1]s.lexicon (id INTEGER PRIMARY KEY, block BLOB NOT NULL);
CREATE TABLE %[1]s.phrases (id INTEGER PRIMARY KEY, block BLOB NOT NULL);
CREATE TABLE %[1]s.traits (id INTEGER PRIMARY KEY, block BLOB NOT NULL);
CREATE TABLE %[1]s.shard (format INTEGER NOT NULL, analyzer INTEGER NOT NULL, pages INTEGER NOT NULL, summary BLOB NOT NULL);`
)
