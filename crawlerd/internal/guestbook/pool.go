// Package guestbook keeps what a crawler knows of each domain in a SQLite file: every URL with its place in
// the queue and its last result, and a log of the changes that are not yet published.
//
// A commit survives the death of the process. After a power failure the last few may be missing, which
// costs only their fetches.
package guestbook

import (
	"container/list"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

const suffix = ".db"

// A Pool holds the guestbooks in a folder, and keeps only so many of their files open.
type Pool struct {
	dir   string
	ids   *idCache
	users chan struct{} // as many as there may be open files, so a user can always find an idle one to close

	mu     sync.Mutex
	books  map[string]*Book
	recent list.List // the books with an open file, longest unused first
	open   int
}

// NewPool returns a pool of at most files open guestbooks, which spends cacheBytes on remembering known URLs.
func NewPool(dir string, files int, cacheBytes int64) (*Pool, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, fmt.Errorf("make the guestbook folder: %w", err)
	}
	return &Pool{dir: dir, ids: newIDCache(cacheBytes), users: make(chan struct{}, files), books: map[string]*Book{}}, nil
}

// Book returns a domain's guestbook, which is made on first use.
func (p *Pool) Book(domain string) *Book {
	p.mu.Lock()
	defer p.mu.Unlock()
	book := p.books[domain]
	if book == nil {
		book = &Book{pool: p, domain: domain, path: filepath.Join(p.dir, url.QueryEscape(domain)+suffix)}
		book.forget()
		p.books[domain] = book
	}
	return book
}

// Domains lists the domains that have a guestbook.
func (p *Pool) Domains() ([]string, error) {
	files, err := os.ReadDir(p.dir)
	if err != nil {
		return nil, fmt.Errorf("list guestbooks: %w", err)
	}
	var domains []string
	for _, file := range files {
		name, ok := strings.CutSuffix(file.Name(), suffix)
		if domain, err := url.QueryUnescape(name); ok && err == nil {
			domains = append(domains, domain)
		}
	}
	return domains, nil
}

// Close closes every file. No book may be in use.
func (p *Pool) Close() error {
	var errs []error
	for _, book := range p.books {
		errs = append(errs, p.release(book))
	}
	return errors.Join(errs...)
}

// lock gives the caller sole use of a book, until it calls the result.
func (p *Pool) lock(book *Book) (unlock func()) {
	p.users <- struct{}{}
	book.mu.Lock()
	return func() {
		book.mu.Unlock()
		<-p.users
	}
}

// acquire opens a locked book's file if need be.
func (p *Pool) acquire(book *Book) error {
	if book.file != nil {
		p.mu.Lock()
		p.recent.MoveToBack(book.place)
		p.mu.Unlock()
		return nil
	}
	if err := p.makeRoom(); err != nil {
		return err
	}
	file, err := openFile(book.path)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.open--
		return err
	}
	book.file, book.place = file, p.recent.PushBack(book)
	return nil
}

// makeRoom counts one more open file, after closing an idle one if need be.
func (p *Pool) makeRoom() error {
	for {
		p.mu.Lock()
		if p.open < cap(p.users) {
			p.open++
			p.mu.Unlock()
			return nil
		}
		idle := p.recent.Front()
		for idle != nil && !idle.Value.(*Book).mu.TryLock() {
			idle = idle.Next()
		}
		p.mu.Unlock()
		if idle == nil {
			runtime.Gosched()
			continue
		}
		book := idle.Value.(*Book)
		err := p.release(book)
		book.mu.Unlock()
		if err != nil {
			return err
		}
	}
}

// release closes a locked book's file if it is open.
func (p *Pool) release(book *Book) error {
	if book.file == nil {
		return nil
	}
	err := book.file.close()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recent.Remove(book.place)
	p.open--
	book.file, book.place = nil, nil
	if err != nil {
		return fmt.Errorf("close the guestbook of %s: %w", book.domain, err)
	}
	return nil
}
