package shardd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/shard"
)

// A droplet's folder holds these. Each file but an export of the catalog is named by the SHA-256 of what it is about.
const (
	filesDir     = "shards"
	incomingDir  = "incoming"
	revisionsDir = "revisions"
	manifestsDir = "manifests"
	backupsDir   = "catalogs"

	shardSuffix     = ".db.zst"
	guestbookSuffix = ".guestbook"
)

// store is the files that a droplet holds.
type store struct {
	dir    string
	budget uint64
	cache  *shard.Cache
	logger *slog.Logger

	mu    sync.RWMutex
	files map[string]*file
	// incoming is the whole size of each upload in progress.
	incoming map[string]uint64
	// busy has a channel for each name being changed, closed when the change ends.
	busy map[string]chan struct{}
}

// file is a shard or a guestbook.
type file struct {
	id   string
	kind clusterpb.FileKind
	size uint64
	// reader is nil for a guestbook, and for a shard that could not be opened.
	reader *shard.Reader
	damage atomic.Pointer[string]
	// users are the calls that have the file. It is closed only after them.
	users sync.WaitGroup
}

// openStore opens every stored file. One that is damaged is kept, and reported rather than served.
func openStore(ctx context.Context, config Config, cache *shard.Cache) (*store, error) {
	s := &store{
		dir: config.Dir, budget: config.Disk, cache: cache, logger: config.Logger,
		files: map[string]*file{}, incoming: map[string]uint64{}, busy: map[string]chan struct{}{},
	}
	for _, dir := range []string{filesDir, incomingDir, revisionsDir, manifestsDir, backupsDir} {
		if err := os.MkdirAll(filepath.Join(s.dir, dir), 0o750); err != nil {
			return nil, err
		}
	}
	entries, err := os.ReadDir(filepath.Join(s.dir, filesDir))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		f := &file{kind: clusterpb.FileKind_FILE_KIND_SHARD}
		var named bool
		if f.id, named = strings.CutSuffix(entry.Name(), shardSuffix); !named {
			f.id, named = strings.CutSuffix(entry.Name(), guestbookSuffix)
			f.kind = clusterpb.FileKind_FILE_KIND_GUESTBOOK
		}
		if !named || checkID(f.id) != nil {
			continue
		}
		s.files[f.id] = f
		if err := s.open(f, s.path(f)); err != nil {
			s.condemn(f, err)
		}
		if err := ctx.Err(); err != nil {
			return nil, errors.Join(err, s.close())
		}
	}
	return s, nil
}

func (s *store) path(f *file) string {
	if f.kind == clusterpb.FileKind_FILE_KIND_SHARD {
		return filepath.Join(s.dir, filesDir, f.id+shardSuffix)
	}
	return filepath.Join(s.dir, filesDir, f.id+guestbookSuffix)
}

func (s *store) open(f *file, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if f.size = uint64(info.Size()); f.kind == clusterpb.FileKind_FILE_KIND_SHARD {
		f.reader, err = shard.Open(path, s.cache)
	}
	return err
}

// condemn stops a file from being served until a sound copy replaces it.
func (s *store) condemn(f *file, cause error) {
	// The reason reaches visitors, who have no use for this machine's paths.
	reason := strings.ReplaceAll(cause.Error(), " "+s.path(f), "")
	if f.damage.CompareAndSwap(nil, &reason) {
		s.logger.Error("a stored file is unusable and will not be served", "file", s.path(f), "cause", reason)
	}
}

// errNotHeld reports a file that the droplet does not have.
var errNotHeld = errors.New("not held here")

// take returns a sound file, which stays open until its users.Done.
func (s *store) take(id string) (*file, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	f := s.files[id]
	if f == nil {
		return nil, errNotHeld
	}
	if damage := f.damage.Load(); damage != nil {
		return nil, damaged(*damage)
	}
	f.users.Add(1)
	return f, nil
}

// takeShard is take for a file that must be a shard.
func (s *store) takeShard(id string) (*file, error) {
	f, err := s.take(id)
	if err == nil && f.reader == nil {
		f.users.Done()
		return nil, errNotHeld
	}
	return f, err
}

// damaged is the reason why a file was condemned.
type damaged string

func (d damaged) Error() string      { return string(d) }
func (damaged) Is(target error) bool { return target == shard.ErrDamaged }

// swap puts next, or nothing, in the place of a file. It returns the one replaced, closed.
func (s *store) swap(id string, next *file) (*file, error) {
	s.mu.Lock()
	last := s.files[id]
	if delete(s.files, id); next != nil {
		s.files[id] = next
	}
	s.mu.Unlock()
	return last, last.close()
}

// close waits for the file's users, of whom there can be no new ones.
func (f *file) close() error {
	if f == nil {
		return nil
	}
	if f.users.Wait(); f.reader == nil {
		return nil
	}
	return f.reader.Close()
}

// lock makes changes to one name take turns.
func (s *store) lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		s.mu.Lock()
		other, taken := s.busy[name]
		if !taken {
			done := make(chan struct{})
			s.busy[name] = done
			s.mu.Unlock()
			return func() {
				s.mu.Lock()
				defer s.mu.Unlock()
				delete(s.busy, name)
				close(done)
			}, nil
		}
		s.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *store) close() error {
	var errs []error
	for _, f := range s.files {
		errs = append(errs, f.close())
	}
	return errors.Join(errs...)
}

// checkID keeps a name from outside from being a path.
func checkID(id string) error {
	if len(id) != 64 || strings.Trim(id, "0123456789abcdef") != "" {
		return fmt.Errorf("%w: %.80q is not a SHA-256 in lower-case hex", shard.ErrRequest, id)
	}
	return nil
}
