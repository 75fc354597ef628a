package shard

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/rank"
	"github.com/muster-search/muster/internal/sqlite"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// maxEntries ends a shard early when its words and phrases are unusually varied, since a Writer holds
// them all in memory.
const maxEntries = 400_000

// Writer builds one shard. It needs scratch disk of about twice the shard's text.
//
// Text goes straight into the database that becomes the shard. The index grows in a second one,
// and is copied over once it is merged, so the shard has no free pages and needs no VACUUM.
type Writer struct {
	dir string
	db  *sql.DB
	// The statements that add a row to each table.
	passage, headings, page, fts *sql.Stmt

	analyzer   analysis.Analyzer
	words      []byte
	vocabulary vocabulary
	phrases    phrasebook
	facets     facetsWriter
	pageTable  []byte
	fieldWords [rank.Fields]uint64
	lastURL    string
	pages      uint32
	passages   uint32
	textBytes  uint64
}

// NewWriter starts a shard in a new folder under scratchDir.
func NewWriter(scratchDir string) (*Writer, error) {
	dir, err := os.MkdirTemp(scratchDir, "shard-")
	if err != nil {
		return nil, fmt.Errorf("start shard: %w", err)
	}
	w := &Writer{dir: dir, vocabulary: vocabulary{stemNumbers: map[string]uint32{}}}
	if err := w.create(); err != nil {
		return nil, errors.Join(fmt.Errorf("start shard: %w", err), w.Close())
	}
	return w, nil
}

func (w *Writer) databasePath() string { return filepath.Join(w.dir, "shard.db") }

func (w *Writer) create() (err error) {
	if w.db, err = sql.Open("sqlite3", sqlite.FileURI(w.databasePath())); err != nil {
		return err
	}
	// The attached database and the transaction belong to one connection.
	w.db.SetMaxOpenConns(1)
	if _, err := w.db.Exec("ATTACH ? AS work", sqlite.FileURI(filepath.Join(w.dir, "work.db"))); err != nil {
		return err
	}
	// Scratch files need no journal: after a crash the shard is built again.
	_, err = w.db.Exec(fmt.Sprintf(`
		PRAGMA main.page_size = %d;
		PRAGMA main.journal_mode = OFF; PRAGMA main.synchronous = OFF;
		PRAGMA work.journal_mode = OFF; PRAGMA work.synchronous = OFF;
		BEGIN; %s %s
		INSERT INTO work.fts (fts, rank) VALUES ('hashsize', 16000000), ('automerge', 0), ('crisismerge', 64);`,
		sqlitePage, textSchema, fmt.Sprintf(indexSchema, "work")))
	if err != nil {
		return err
	}
	for statement, query := range map[**sql.Stmt]string{
		&w.passage:  "INSERT INTO main.passage VALUES (?, ?)",
		&w.headings: "INSERT INTO main.headings VALUES (?, ?)",
		&w.page:     "INSERT INTO work.page VALUES (?, ?, ?, ?, ?)",
		&w.fts:      "INSERT INTO work.fts (rowid, title, headings, description, url, body) VALUES (?, ?, ?, ?, ?, ?)",
	} {
		if *statement, err = w.db.Prepare(query); err != nil {
			return err
		}
	}
	return nil
}

// Add appends a page. Pages come in strictly ascending order of URL, so that a page's number
// breaks ties and a folder is a range of numbers. After an error the Writer can only be closed.
func (w *Writer) Add(page *musterv1.Page) error {
	if page.GetUrl() <= w.lastURL {
		return fmt.Errorf("add page: %q does not sort after %q", page.GetUrl(), w.lastURL)
	}
	if err := w.add(page); err != nil {
		return fmt.Errorf("add page %s: %w", page.GetUrl(), err)
	}
	w.lastURL = page.GetUrl()
	w.pages++
	return nil
}

func (w *Writer) add(page *musterv1.Page) error {
	if !utf8.ValidString(page.GetUrl()) || !utf8.ValidString(page.GetTitle()) || !utf8.ValidString(page.GetBody()) {
		return errors.New("its text is not UTF-8")
	}
	stemmer := analysis.StemmerFor(page.GetLanguage())
	var lengths [rank.Fields]uint32
	cutter := passageCutter{body: page.GetBody()}
	var columns [rank.Fields]string
	for field, text := range fieldTexts(page) {
		w.analyzer.Reset(text)
		w.words = w.words[:0]
		for w.analyzer.Next() {
			w.addWord(stemmer, " ", w.analyzer.Word)
			if field == int(rank.Body) {
				cutter.see(&w.analyzer)
				w.phrases.see(&w.analyzer, text)
			}
		}
		for _, code := range w.analyzer.Codes {
			w.addWord(stemmer, codeSpacer, []byte(code.Word))
		}
		columns[field] = string(w.words)
		lengths[field] = uint32(w.analyzer.Words)
		w.fieldWords[field] += uint64(w.analyzer.Words)
		w.textBytes += uint64(len(text))
	}
	w.pageTable = appendTraits(w.pageTable, page, stemmer, lengths)
	w.facets.add(page)
	w.phrases.add(page, w.pages)
	// The body is the last field, so the analyzer still has its counts.
	cutter.cut(len(page.GetBody()), w.analyzer.Words)
	if _, err := w.fts.Exec(w.pages, columns[rank.Title], columns[rank.Headings], columns[rank.Description], columns[rank.URL], columns[rank.Body]); err != nil {
		return err
	}
	return w.store(page, &cutter, w.analyzer.Codes)
}

func (w *Writer) addWord(stemmer analysis.Stemmer, before string, word []byte) {
	w.words = append(append(w.words, before...), word...)
	w.vocabulary.add(stemmer, word, w.pages)
}

// store keeps the page itself, so that it can be shown and later written into another shard.
func (w *Writer) store(page *musterv1.Page, body *passageCutter, codes []analysis.Code) error {
	rest := proto.CloneOf(page)
	rest.Url, rest.Title, rest.Headings, rest.Body = "", "", nil, ""
	record, err := proto.Marshal(&clusterpb.PageRecord{
		Page: rest, Checksum: Checksum(page), FirstPassage: w.passages, PassageWords: body.words, Codes: packCodes(codes),
	})
	if err != nil {
		return err
	}
	if _, err := w.page.Exec(w.pages, weburl.Domain(page.GetUrl()), page.GetUrl(), page.GetTitle(), record); err != nil {
		return err
	}
	for _, passage := range body.passages {
		if _, err := w.passage.Exec(w.passages, passage); err != nil {
			return err
		}
		w.passages++
	}
	if len(page.GetHeadings()) == 0 {
		return nil
	}
	headings, err := proto.Marshal(&musterv1.Page{Headings: page.GetHeadings()})
	if err != nil {
		return err
	}
	_, err = w.headings.Exec(w.pages, headings)
	return err
}

// Full reports whether further pages belong in another shard, given a limit on a shard's text.
func (w *Writer) Full(limit uint64) bool {
	return w.textBytes >= limit || len(w.vocabulary.forms)+len(w.phrases.entries) >= maxEntries
}

// Close removes the scratch files. It leaves a finished shard alone.
func (w *Writer) Close() error {
	var err error
	if w.db != nil {
		err = w.db.Close()
	}
	return errors.Join(err, os.RemoveAll(w.dir))
}

// Checksum returns a number that changes whenever any field of the page does.
func Checksum(page *musterv1.Page) uint64 {
	// Only text that is not UTF-8 fails here, and Add refuses such a page.
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(page)
	return xxhash.Sum64(encoded)
}
