package sqlite_test

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/sqlite"
)

func database(t *testing.T) *bytes.Reader {
	t.Helper()
	path := filepath.Join(t.TempDir(), "what? 100%.db")
	db, err := sql.Open("sqlite3", sqlite.FileURI(path))
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.Exec(`CREATE VIRTUAL TABLE fts USING fts5(a, b);
		INSERT INTO fts (rowid, a, b) VALUES (3, 'red fox', 'red red fox'), (7, 'blue', ?)`, strings.Repeat("x ", 300)+"fox")
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return bytes.NewReader(content)
}

func connect(t *testing.T, source sqlite.Source) *sqlite.Conn {
	t.Helper()
	conn, err := sqlite.Open(source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func TestLookup(t *testing.T) {
	conn := connect(t, database(t))
	const query = "SELECT a, rowid FROM fts WHERE rowid = ?"
	if row, err := conn.Lookup(query, 7); err != nil || string(row[0]) != "blue" || string(row[1]) != "7" {
		t.Errorf("got %q, %v", row, err)
	}
	if _, err := conn.Lookup(query, 8); !errors.Is(err, sqlite.ErrNoRow) {
		t.Errorf("an absent row gave %v", err)
	}
	if _, err := conn.Lookup("DELETE FROM fts WHERE rowid = ?", 7); err == nil || !strings.Contains(err.Error(), "readonly") {
		t.Errorf("a write gave %v", err)
	}
}

type failingSource struct {
	*bytes.Reader
	failure error
}

func (s *failingSource) ReadAt(to []byte, offset int64) (int, error) {
	if s.failure != nil {
		return 0, s.failure
	}
	return s.Reader.ReadAt(to, offset)
}

func TestAFailedReadKeepsItsCause(t *testing.T) {
	source := &failingSource{Reader: database(t)}
	conn := connect(t, source)
	source.failure = errors.New("the disk is gone")
	if _, err := conn.Lookup("SELECT a FROM fts WHERE rowid = ?", 7); !errors.Is(err, source.failure) {
		t.Errorf("got %v", err)
	}
}
