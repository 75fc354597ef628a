package guestbook

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/klauspost/compress/zstd"
)

// A Cut is the moment of an export. The export describes the index as it is once the changes up to
// Through are published, so the two go out together.
type Cut struct {
	Through        int64
	Changes, Bytes int64
	edits          int64
}

// Export writes all that another crawler needs to path, as a SQLite database compressed with zstd, and notes it as Offered.
func (b *Book) Export(path string) (Cut, error) {
	cut, id, err := b.export(path, false)
	if err != nil {
		return Cut{}, err
	}
	return cut, b.Update(func(tx *Tx) error {
		tx.Offered = id
		return nil
	})
}

// ExportInterim writes the log of changes too, and so suits an index that has any part of them.
func (b *Book) ExportInterim(path string) error {
	_, _, err := b.export(path, true)
	return err
}

func (b *Book) export(path string, withChanges bool) (cut Cut, id string, _ error) {
	plain := path + ".plain"
	defer os.Remove(plain)
	if err := b.View(func(tx *Tx) error {
		cut = Cut{Changes: tx.Changes, Bytes: tx.ChangeBytes, edits: tx.Edits}
		if err := tx.file.one("SELECT coalesce(max(seq), 0) FROM changes", nil, &cut.Through); err != nil {
			return err
		}
		return tx.attached(plain, func() error {
			return tx.file.script(`PRAGMA other.journal_mode = OFF; PRAGMA other.synchronous = OFF;
				PRAGMA other.user_version = `+strconv.Itoa(version)+`;
				CREATE TABLE other.urls AS SELECT * FROM main.urls; CREATE TABLE other.notes AS SELECT * FROM main.notes;
				CREATE TABLE other.domain AS SELECT ? AS name; CREATE TABLE other.changes AS SELECT * FROM main.changes WHERE ?`, b.domain, withChanges)
		})
	}); err != nil {
		return Cut{}, "", err
	}

	sum := sha256.New()
	if err := convert(plain, path, func(to io.Writer, from io.Reader) error {
		encoder, err := zstd.NewWriter(io.MultiWriter(to, sum), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(128<<10))
		if err != nil {
			return err
		}
		_, err = encoder.ReadFrom(from)
		return errors.Join(err, encoder.Close())
	}); err != nil {
		return Cut{}, "", b.wrap(fmt.Errorf("compress the export: %w", err))
	}
	return cut, hex.EncodeToString(sum.Sum(nil)), nil
}

// Import replaces the book with the export at path, which was published under the given id.
func (b *Book) Import(path, id string) error {
	plain := path + ".plain"
	defer os.Remove(plain)
	if err := convert(path, plain, func(to io.Writer, from io.Reader) error {
		decoder, err := zstd.NewReader(from, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer decoder.Close()
		_, err = decoder.WriteTo(to)
		return err
	}); err != nil {
		return b.wrap(fmt.Errorf("decompress the published copy: %w", err))
	}

	defer b.pool.lock(b)()
	if err := b.remove(); err != nil {
		return b.wrap(err)
	}
	tx, err := b.begin()
	if err != nil {
		return b.wrap(err)
	}
	return b.wrap(tx.attached(plain, func() error {
		if _, err := tx.file.checkVersion("other"); err != nil {
			return err
		}
		return tx.commit(func(tx *Tx) error {
			if err := tx.file.script(`INSERT INTO main.urls SELECT * FROM other.urls; INSERT INTO main.notes SELECT * FROM other.notes;
				INSERT INTO main.changes SELECT * FROM other.changes;
				REPLACE INTO texts SELECT text_sum, id FROM main.urls WHERE text_sum != 0 AND presence = ?`, int64(Live)); err != nil {
				return err
			}
			if err := tx.load("notes", &tx.Notes); err != nil {
				return err
			}
			tx.Base, tx.Offered, tx.PublishedEdits = id, "", tx.Edits
			return tx.file.one("SELECT count(*), coalesce(sum(length(page)), 0) FROM main.changes", nil, &tx.Changes, &tx.ChangeBytes)
		})
	}))
}

// attached calls use with another database attached under the name "other".
func (tx *Tx) attached(path string, use func() error) error {
	if err := tx.file.script("ATTACH ? AS other", path); err != nil {
		return err
	}
	return errors.Join(use(), tx.file.script("DETACH other"))
}

func convert(from, to string, copyAll func(io.Writer, io.Reader) error) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	return errors.Join(copyAll(target, source), target.Close())
}
