package shardd

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/muster-search/muster/internal/clusterpb"
)

// errStale reports a change that was decided on an older catalog than one already carried out.
var errStale = errors.New("stale revision")

// change begins a change to a name, unless a later one has been made. The revision is on disk before
// the change is, so a delete that was held up can never undo a newer put, even across a restart.
func (s *store) change(ctx context.Context, name string, revision *clusterpb.Revision) (unlock func(), err error) {
	if unlock, err = s.lock(ctx, name); err != nil {
		return nil, err
	}
	if err := s.advance(name, revision); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (s *store) advance(name string, revision *clusterpb.Revision) error {
	path := filepath.Join(s.dir, revisionsDir, name)
	const layout = "%d %d\n"
	var epoch, sequence uint64
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A record that is absent or unreadable bars nothing, or the file could never be repaired.
	if _, err := fmt.Sscanf(string(text), layout, &epoch, &sequence); err == nil {
		switch cmp.Or(cmp.Compare(revision.GetEpoch(), epoch), cmp.Compare(revision.GetSequence(), sequence)) {
		case -1:
			return fmt.Errorf("%w: %d.%d is older than %d.%d", errStale, revision.GetEpoch(), revision.GetSequence(), epoch, sequence)
		case 0:
			return nil
		}
	}
	return writeSynced(path, fmt.Appendf(nil, layout, revision.GetEpoch(), revision.GetSequence()))
}

// putManifest keeps a domain's generation as JSON beside its shards, so that the droplet's folder
// explains itself.
func (s *store) putManifest(ctx context.Context, manifest *clusterpb.PutManifestRequest) error {
	// A host name may hold characters that a file's name cannot.
	sum := sha256.Sum256([]byte(manifest.GetDomain()))
	name := hex.EncodeToString(sum[:]) + ".json"
	unlock, err := s.change(ctx, name, manifest.GetRevision())
	if errors.Is(err, errStale) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()
	path := filepath.Join(s.dir, manifestsDir, name)
	if manifest.GetGeneration() == nil {
		return removeIfThere(path)
	}
	text, err := protojson.MarshalOptions{UseProtoNames: true, Multiline: true}.Marshal(manifest)
	if err != nil {
		return err
	}
	return writeSynced(path, text)
}

func writeSynced(path string, content []byte) error {
	if err := renameio.WriteFile(path, content, 0o640, renameio.WithTempDir(filepath.Dir(path))); errors.Is(err, syscall.ENOSPC) {
		return errDiskFull
	} else if err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}
