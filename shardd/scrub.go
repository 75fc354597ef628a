package shardd

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/shard"
)

const (
	scrubEvery = 24 * time.Hour
	// revisionLife is how long a deleted file's revision goes on barring stale uploads.
	revisionLife = 7 * 24 * time.Hour
)

// scrub checks every file against its name, at the start and then daily. Queries need not wait for
// it, since each frame that they read has a checksum; it finds damage where no query has looked.
func (s *store) scrub(ctx context.Context) {
	for {
		s.mu.RLock()
		ids := slices.Collect(maps.Keys(s.files))
		s.mu.RUnlock()
		for _, id := range ids {
			_ = s.check(ctx, id) // What it finds is logged, and listed with the file.
		}
		if err := s.forgetRevisions(ctx); err != nil && ctx.Err() == nil {
			s.logger.Warn("could not clear old revisions", "error", err)
		}
		if cluster.Sleep(ctx, scrubEvery) != nil {
			return
		}
	}
}

// check verifies a held file, and stops serving it if it is damaged.
func (s *store) check(ctx context.Context, id string) error {
	f, err := s.take(id)
	if err != nil {
		return err
	}
	defer f.users.Done()
	if err = verify(ctx, s.path(f), id); err != nil && ctx.Err() == nil {
		s.condemn(f, err)
	}
	return err
}

// verify checks that a file's SHA-256 is id.
func verify(ctx context.Context, path, id string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	for err == nil {
		if err = ctx.Err(); err == nil {
			_, err = io.CopyN(hash, file, 4<<20)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); sum != id {
		return fmt.Errorf("%w: its SHA-256 is %.12s, not %.12s", shard.ErrDamaged, sum, id)
	}
	return nil
}

// forgetRevisions drops the revisions of files deleted long ago, which would otherwise pile up.
func (s *store) forgetRevisions(ctx context.Context) error {
	entries, err := os.ReadDir(filepath.Join(s.dir, revisionsDir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if checkID(entry.Name()) == nil {
			if err := s.forgetRevision(ctx, entry.Name()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *store) forgetRevision(ctx context.Context, id string) error {
	unlock, err := s.lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	s.mu.RLock()
	_, held := s.files[id]
	s.mu.RUnlock()
	path := filepath.Join(s.dir, revisionsDir, id)
	info, err := os.Stat(path)
	if err != nil || held || time.Since(info.ModTime()) < revisionLife {
		return err
	}
	return os.Remove(path)
}
