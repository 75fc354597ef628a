package shard

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/fts5"
	"github.com/muster-search/muster/internal/zfile"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Finish writes the shard to path, whole and synced or not at all. The same pages give the same bytes.
func (w *Writer) Finish(path string) (*musterv1.Shard, error) {
	textSize, err := w.copyIndex()
	if err != nil {
		return nil, fmt.Errorf("finish index: %w", err)
	}
	shard, err := w.compress(path, textSize)
	if err != nil {
		return nil, fmt.Errorf("write shard: %w", err)
	}
	return shard, nil
}

// copyIndex completes the shard's database, and returns where its text tables end.
func (w *Writer) copyIndex() (int64, error) {
	var textPages int64
	if err := w.db.QueryRow("PRAGMA main.page_count").Scan(&textPages); err != nil {
		return 0, err
	}
	_, err := w.db.Exec(`
		INSERT INTO work.fts (fts) VALUES ('optimize');
		COMMIT; BEGIN;` + fmt.Sprintf(indexSchema, "main") + `
		COMMIT; BEGIN;
		INSERT INTO main.page SELECT * FROM work.page;
		DELETE FROM main.fts_data;
		INSERT INTO main.fts_data SELECT * FROM work.fts_data;
		INSERT INTO main.fts_idx SELECT * FROM work.fts_idx;
		INSERT INTO main.fts_docsize SELECT * FROM work.fts_docsize;`)
	if err != nil {
		return 0, err
	}
	if err := w.writeSummary(); err != nil {
		return 0, err
	}
	if _, err := w.db.Exec("COMMIT"); err != nil {
		return 0, err
	}
	if err := w.db.Close(); err != nil {
		return 0, err
	}
	return textPages * sqlitePage, os.Remove(filepath.Join(w.dir, "work.db"))
}

func (w *Writer) writeSummary() error {
	index, base, err := fts5.Directory(w.db)
	if err != nil {
		return err
	}
	summary := &clusterpb.ShardSummary{
		Pages: w.pages, FieldWords: w.fieldWords[:], Domains: w.facets.domains(),
		TermLeaves: index.Leaves, TermKeys: index.Terms, LastLeaf: index.Last, LeafBase: base, DigestSizes: w.vocabulary.digestSizes(),
	}
	for stemmer, forms := range w.vocabulary.formNumbers {
		if forms != nil {
			summary.Stemmers = append(summary.Stemmers, uint32(stemmer))
		}
	}
	for firstKey, block := range w.vocabulary.blocks() {
		if _, err := w.db.Exec("INSERT INTO main.lexicon VALUES (?, ?)", len(summary.LexiconKeys), block); err != nil {
			return err
		}
		summary.LexiconKeys = append(summary.LexiconKeys, []byte(firstKey))
	}
	w.vocabulary = vocabulary{} // Sorting the phrases needs the room.
	for block := range w.phrases.blocks() {
		if err := w.insert("INSERT INTO main.phrases VALUES (?, ?)", len(summary.PhraseKeys), block); err != nil {
			return err
		}
		summary.PhraseKeys = append(summary.PhraseKeys, block.GetPhrases()[0].GetKey())
	}
	const addTraits = "INSERT INTO main.traits VALUES (?, coalesce(?, x''))"
	if _, err := w.db.Exec(addTraits, pageTableRow, w.pageTable); err != nil {
		return err
	}
	if err := w.insert(addTraits, facetsRow, &w.facets.ShardFacets); err != nil {
		return err
	}
	return w.insert(fmt.Sprintf("INSERT INTO main.shard VALUES (%d, %d, ?, ?)", Format, analysis.Version), int(w.pages), summary)
}

func (w *Writer) insert(statement string, number int, message proto.Message) error {
	encoded, err := proto.Marshal(message)
	if err == nil {
		_, err = w.db.Exec(statement, number, encoded)
	}
	return err
}

func (w *Writer) compress(path string, textSize int64) (*musterv1.Shard, error) {
	database, err := os.Open(w.databasePath())
	if err != nil {
		return nil, err
	}
	defer database.Close()
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Cleanup() }()

	hash := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(file, hash), 128<<10)
	frames := zfile.NewWriter(buffered)
	if err := frames.Append(io.LimitReader(database, textSize), textFrame); err != nil {
		return nil, err
	}
	if err := frames.Append(database, indexFrame); err != nil {
		return nil, err
	}
	if err := frames.Close(); err != nil {
		return nil, err
	}
	if err := buffered.Flush(); err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, err
	}
	shard := &musterv1.Shard{Id: hex.EncodeToString(hash.Sum(nil)), Pages: w.pages, Bytes: uint64(size), TextBytes: w.textBytes}
	return shard, file.CloseAtomicallyReplace()
}
