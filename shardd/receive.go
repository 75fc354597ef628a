package shardd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/shard"
)

var (
	errNoRoom   = errors.New("no room")
	errDiskFull = fmt.Errorf("%w: the disk is full", errNoRoom)
	errOffset   = errors.New("the upload does not continue the file")
)

func (s *store) incomingPath(id string) string { return filepath.Join(s.dir, incomingDir, id) }

// resumeAt returns how much of a file need not be sent again.
func (s *store) resumeAt(id string) uint64 {
	if f, err := s.take(id); err == nil {
		defer f.users.Done()
		return f.size
	}
	if info, err := os.Stat(s.incomingPath(id)); err == nil {
		return uint64(info.Size())
	}
	return 0
}

// receive stores a file: write, sync, verify, open, and only then give it its name and serve it.
// An upload that breaks off leaves its part for the next to continue.
func (s *store) receive(ctx context.Context, header *clusterpb.PutHeader, chunk func() ([]byte, error)) error {
	f := &file{id: header.GetId(), kind: header.GetKind()}
	unlock, err := s.change(ctx, f.id, header.GetRevision())
	if err != nil {
		return err
	}
	defer unlock()
	if held, err := s.take(f.id); err == nil {
		held.users.Done()
		return nil
	}

	if err := s.reserve(f.id, header.GetSize(), header.GetOffset()); err != nil {
		return err
	}
	defer s.release(f.id)
	part := s.incomingPath(f.id)
	if err := writePart(part, header, chunk); err != nil {
		if errors.Is(err, syscall.ENOSPC) {
			return errors.Join(errDiskFull, os.Remove(part))
		}
		return err
	}
	if err = verify(ctx, part, f.id); err == nil {
		err = s.open(f, part)
	}
	if err != nil {
		return errors.Join(err, os.Remove(part))
	}
	if err = os.Rename(part, s.path(f)); err == nil {
		err = syncDir(filepath.Dir(s.path(f)))
	}
	if err != nil {
		return errors.Join(err, f.close())
	}
	_, err = s.swap(f.id, f)
	return err
}

func writePart(path string, header *clusterpb.PutHeader, chunk func() ([]byte, error)) error {
	part, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return err
	}
	defer part.Close()
	info, err := part.Stat()
	if err != nil {
		return err
	}
	size := header.GetOffset()
	if size > uint64(info.Size()) {
		return fmt.Errorf("%w: it starts at byte %d, and %d are here", errOffset, size, info.Size())
	}
	if err := part.Truncate(int64(size)); err != nil {
		return err
	}
	for {
		bytes, err := chunk()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if size += uint64(len(bytes)); size > header.GetSize() {
			return fmt.Errorf("%w: more than the %d bytes announced", shard.ErrRequest, header.GetSize())
		}
		if _, err := part.Write(bytes); err != nil {
			return err
		}
	}
	if size < header.GetSize() {
		return fmt.Errorf("%w: only %d of %d bytes arrived", shard.ErrDamaged, size, header.GetSize())
	}
	return part.Sync()
}

// remove deletes a file, once the calls that use it have ended, and any part of it.
func (s *store) remove(ctx context.Context, id string, revision *clusterpb.Revision) error {
	unlock, err := s.lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	// A full disk has no room for the revision until the file has gone.
	noted := s.advance(id, revision)
	if noted != nil && !errors.Is(noted, errNoRoom) {
		return noted
	}
	f, err := s.swap(id, nil)
	if f != nil {
		err = errors.Join(err, removeIfThere(s.path(f)))
	}
	if err = errors.Join(err, removeIfThere(s.incomingPath(id))); err == nil && noted != nil {
		_ = s.advance(id, revision) // Without it, a stale upload could at worst leave a spare file.
	}
	return err
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// reserve counts an upload against the budget from its start, so that two cannot both take the last room.
func (s *store) reserve(id string, size, present uint64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	budget, free, err := s.room()
	if err != nil {
		return err
	}
	if old := s.files[id]; old != nil && s.budget != 0 {
		budget += old.size
	}
	if size > budget || size-present > free {
		return fmt.Errorf("%w: the file is %s and %s is left", errNoRoom, humanize.Bytes(size), humanize.Bytes(min(budget, free)))
	}
	s.incoming[id] = size
	return nil
}

func (s *store) release(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.incoming, id)
}

// room returns what is left of the budget and of the disk. The caller holds the lock.
func (s *store) room() (budget, free uint64, err error) {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(s.dir, &disk); err != nil {
		return 0, 0, fmt.Errorf("measure free space: %w", err)
	}
	free = disk.Bavail * uint64(disk.Bsize)
	if s.budget == 0 {
		return ^uint64(0), free, nil
	}
	var used uint64
	for id, f := range s.files {
		// A damaged file makes way for its replacement.
		if f.damage.Load() == nil || s.incoming[id] == 0 {
			used += f.size
		}
	}
	for _, size := range s.incoming {
		used += size
	}
	return s.budget - min(used, s.budget), free, nil
}
