package guestbook

import (
	"path/filepath"
	"testing"
)

func TestOnlyAnInterimExportHasTheChanges(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	open := func() *Book {
		pool, err := NewPool(t.TempDir(), 2, 1<<20)
		check(err)
		t.Cleanup(func() { pool.Close() })
		return pool.Book("a.gov")
	}
	book, final, interim := open(), filepath.Join(t.TempDir(), "final"), filepath.Join(t.TempDir(), "interim")
	check(book.Update(func(tx *Tx) error { return tx.Log("https://a.gov/", Sealed("page")) }))
	_, err := book.Export(final)
	check(err)
	check(book.ExportInterim(interim))
	for path, want := range map[string]int{final: 0, interim: 1} {
		heir := open()
		check(heir.Import(path, "id"))
		check(heir.View(func(tx *Tx) error {
			changes, err := tx.Logged(0, 100)
			if len(changes) != want || tx.Changes != int64(want) || tx.ChangeBytes != int64(4*want) {
				t.Errorf("%s has %v, counted as %d of %d bytes", path, changes, tx.Changes, tx.ChangeBytes)
			}
			return err
		}))
	}
}
