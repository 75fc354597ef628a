package shardd

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/clusterpb"
)

// keptBackups is how many epochs' exports are kept. A new, empty catalog must not cost the old one's.
const keptBackups = 3

func (s *storeService) PutBackup(ctx context.Context, request *clusterpb.PutBackupRequest) (*clusterpb.PutBackupResponse, error) {
	return &clusterpb.PutBackupResponse{}, toStatus(s.store.putBackup(ctx, request))
}

func (s *store) putBackup(ctx context.Context, backup *clusterpb.PutBackupRequest) error {
	name := fmt.Sprintf("catalog-%020d", backup.GetRevision().GetEpoch())
	unlock, err := s.change(ctx, name, backup.GetRevision())
	if err != nil {
		return err
	}
	defer unlock()
	data, err := proto.Marshal(backup)
	if err != nil {
		return err
	}
	if err := writeSynced(filepath.Join(s.dir, backupsDir, name), data); err != nil {
		return err
	}
	names, err := s.namesIn(backupsDir)
	for ; err == nil && len(names) > keptBackups; names = names[1:] {
		err = removeIfThere(names[0])
	}
	return err
}

// namesIn returns a folder's paths in order, without those of files that are being written.
func (s *store) namesIn(dir string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, dir))
	var paths []string
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			paths = append(paths, filepath.Join(s.dir, dir, entry.Name()))
		}
	}
	return paths, err
}

// Recall passes over a file that it cannot read, since other droplets have the same.
func (s *storeService) Recall(_ *clusterpb.RecallRequest, stream clusterpb.StoreService_RecallServer) error {
	for _, dir := range []string{manifestsDir, backupsDir} {
		paths, err := s.store.namesIn(dir)
		if err != nil {
			return toStatus(err)
		}
		for _, path := range paths {
			item, err := readKept(path, dir == manifestsDir)
			if err != nil {
				s.store.logger.Warn("cannot read a file", "file", path, "error", err)
			} else if err := stream.Send(item); err != nil {
				return err
			}
		}
	}
	return nil
}

func readKept(path string, isManifest bool) (*clusterpb.RecallResponse, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if isManifest {
		manifest := &clusterpb.PutManifestRequest{}
		return &clusterpb.RecallResponse{Item: &clusterpb.RecallResponse_Manifest{Manifest: manifest}}, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, manifest)
	}
	backup := &clusterpb.PutBackupRequest{}
	return &clusterpb.RecallResponse{Item: &clusterpb.RecallResponse_Backup{Backup: backup}}, proto.Unmarshal(data, backup)
}
