// Package cluster is how Muster's processes find and reach each other: NATS, gossip, internal gRPC,
// and the data folder in which each keeps its addresses.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockFile = "lock"

// Lock makes a data folder if it is new and claims it until the result is closed or the process ends.
func Lock(ctx context.Context, dir string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	// A server that was just killed, or a call of Locked, may hold it for a moment more.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	lock := flock.New(filepath.Join(dir, lockFile))
	switch _, err := lock.TryLockContext(ctx, 20*time.Millisecond); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, InUse(dir)
	case err != nil:
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	return lock, nil
}

// Locked reports whether a server is running on a data folder.
func Locked(dir string) (bool, error) {
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return err == nil && !free, err
}

// InUse is the error for a data folder on which a server is running.
func InUse(dir string) error {
	return fmt.Errorf("the data folder %s is in use by another muster server; stop that one, or give this one its own --data", dir)
}
