// Package sqlite reads a SQLite database in place from any Source. go-sqlite3 has no Go API
// for that, so this package holds all of Muster's C.
package sqlite

// #include <stdlib.h>
// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime/cgo"
	"sync"
	"unsafe"

	_ "github.com/mattn/go-sqlite3" // compiles the SQLite that the C files call
)

// Columns is the most columns that a looked-up row may have.
const Columns = C.MUSTER_COLUMNS

// ErrNoRow reports a key that the table lacks.
var ErrNoRow = errors.New("no such row")

var registerVFS = sync.OnceValue(func() C.int { return C.muster_register_vfs() })

// Conn is a read-only connection, for one goroutine at a time.
type Conn struct {
	db         *C.sqlite3
	file       *file
	handle     cgo.Handle
	statements map[string]*C.sqlite3_stmt
}

// Open connects to the database in source.
func Open(source Source) (*Conn, error) {
	if code := registerVFS(); code != C.SQLITE_OK {
		return nil, fmt.Errorf("register VFS: %s", C.GoString(C.sqlite3_errstr(code)))
	}
	c := &Conn{file: &file{source: source}, statements: map[string]*C.sqlite3_stmt{}}
	c.handle = cgo.NewHandle(c.file)
	var db *C.sqlite3
	code := C.muster_open(C.uintptr_t(c.handle), &db)
	c.db = db
	if code == C.SQLITE_OK {
		// The Source does the caching, for all connections at once. One transaction that never ends
		// spares each statement its own.
		setup := C.CString("PRAGMA cache_size = 16; PRAGMA cell_size_check = ON; BEGIN")
		defer C.free(unsafe.Pointer(setup))
		code = C.sqlite3_exec(c.db, setup, nil, nil, nil)
	}
	if code != C.SQLITE_OK {
		defer c.Close()
		return nil, c.failure()
	}
	return c, nil
}

// Close ends the connection.
func (c *Conn) Close() {
	for _, statement := range c.statements {
		C.sqlite3_finalize(statement)
	}
	C.sqlite3_close(c.db)
	c.handle.Delete()
}

// Row is the columns of one row, as bytes that belong to SQLite: they are valid only until the
// connection's next use.
type Row [Columns][]byte

// Lookup runs a query with one integer parameter, and returns its first row.
func (c *Conn) Lookup(query string, key int64) (Row, error) {
	var row Row
	statement, err := c.prepare(query)
	if err != nil {
		return row, err
	}
	found := C.muster_lookup(statement, C.i64(key))
	switch found.code {
	case C.SQLITE_ROW:
		for i, cell := range found.cells {
			row[i] = unsafe.Slice((*byte)(cell.bytes), cell.size)
		}
		return row, nil
	case C.SQLITE_DONE:
		return row, ErrNoRow
	}
	return row, c.failure()
}

func (c *Conn) prepare(query string) (*C.sqlite3_stmt, error) {
	if statement, ok := c.statements[query]; ok {
		return statement, nil
	}
	var statement *C.sqlite3_stmt
	if C.sqlite3_prepare_v2(c.db, chars(query), C.int(len(query)), &statement, nil) != C.SQLITE_OK {
		return nil, c.failure()
	}
	c.statements[query] = statement
	return statement, nil
}

func (c *Conn) failure() error {
	if err := c.file.failed; err != nil {
		c.file.failed = nil
		return err
	}
	return fmt.Errorf("sqlite: %s", C.GoString(C.sqlite3_errmsg(c.db)))
}

// chars lends C a string's bytes for one call. They do not end in a zero.
func chars(s string) *C.char {
	return (*C.char)(unsafe.Pointer(unsafe.StringData(s)))
}
