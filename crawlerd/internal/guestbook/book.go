package guestbook

import (
	"container/list"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"sync"
)

// A Book is one domain's guestbook. It may be used from several goroutines.
type Book struct {
	pool   *Pool
	domain string
	path   string

	mu    sync.Mutex
	file  *file
	place *list.Element
	seed  maphash.Seed // keys this book's part of the pool's id cache
	notes *Notes       // as last committed, or nil if not yet read
}

// A Tx is sole use of a book. Within Update, changes to Notes are saved with the rest.
type Tx struct {
	Notes
	book *Book
	file *file
}

// View calls read with sole use of the book.
func (b *Book) View(read func(*Tx) error) error {
	defer b.pool.lock(b)()
	tx, err := b.begin()
	if err == nil {
		err = read(tx)
	}
	return b.wrap(err)
}

// Update calls change in a transaction, which commits unless it returns an error.
func (b *Book) Update(change func(*Tx) error) error {
	defer b.pool.lock(b)()
	tx, err := b.begin()
	if err == nil {
		err = tx.commit(change)
	}
	return b.wrap(err)
}

// Remove deletes the book's files. Its next use finds it empty.
func (b *Book) Remove() error {
	defer b.pool.lock(b)()
	return b.wrap(b.remove())
}

func (b *Book) remove() error {
	_ = b.pool.release(b) // the file may be damaged, and is about to go
	b.forget()
	// The log goes first: left behind, it would be replayed into the next file of that name.
	for _, path := range []string{b.path + "-wal", b.path} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (b *Book) begin() (*Tx, error) {
	if err := b.pool.acquire(b); err != nil {
		return nil, err
	}
	tx := &Tx{book: b, file: b.file}
	if b.notes == nil {
		if err := tx.load("notes", &tx.Notes); err != nil {
			return nil, err
		}
		b.notes = new(tx.Notes)
	}
	tx.Notes = *b.notes
	return tx, nil
}

func (tx *Tx) commit(change func(*Tx) error) error {
	if err := tx.file.exec("BEGIN"); err != nil {
		return err
	}
	err := change(tx)
	if err == nil && tx.Notes != *tx.book.notes {
		err = tx.store("notes", tx.Notes)
	}
	if err == nil {
		err = tx.file.exec("COMMIT")
	}
	if err != nil {
		_ = tx.file.exec("ROLLBACK") // after some failures SQLite has already rolled back
		tx.book.forget()
		return err
	}
	*tx.book.notes = tx.Notes
	return nil
}

// forget drops what is remembered of the file.
func (b *Book) forget() {
	b.seed, b.notes = maphash.MakeSeed(), nil
}

func (b *Book) wrap(err error) error {
	if err != nil {
		return fmt.Errorf("guestbook of %s: %w", b.domain, err)
	}
	return nil
}

func (tx *Tx) load(name string, value any) error {
	text := "{}"
	if err := tx.file.one("SELECT json FROM notes WHERE name = ?", []any{name}, &text); err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), value)
}

func (tx *Tx) store(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return tx.file.exec("REPLACE INTO notes VALUES (?, ?)", name, string(text))
}
