// Package cluster is how Muster's processes find and reach each other: NATS, gossip, internal gRPC,
// and the data folder in which each keeps its addresses.
package cluster

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Lock makes a data folder if it is new and claims it until the result is closed or the process ends.
func Lock(dir string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock the data folder: %w", err)
	case !locked:
		return nil, fmt.Errorf("the data folder %s is in use by another muster server", dir)
	}
	return lock, nil
}
