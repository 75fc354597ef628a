package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/exportparts"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	exportFormat = 1
	// recallTimeout bounds the sending of a backup, or of all that a droplet keeps.
	recallTimeout = time.Minute
)

func exportOf(snapshot *catalog.Snapshot) *musterv1.CatalogExport {
	return &musterv1.CatalogExport{
		Format: exportFormat, Replicas: uint32(snapshot.Replicas(nil)), Agencies: snapshot.Agencies(), Domains: snapshot.Domains(), Droplets: snapshot.Droplets(),
	}
}

// ExportCatalog implements FleetService.
func (a *Admin) ExportCatalog(_ *musterv1.ExportCatalogRequest, stream musterv1.FleetService_ExportCatalogServer) error {
	for part := range exportparts.Of(exportOf(a.latest(stream.Context()))) {
		if err := stream.Send(&musterv1.ExportCatalogResponse{Part: part}); err != nil {
			return err
		}
	}
	return nil
}

// backUp leaves an export on the droplets, unless it is the last one sent or has nothing worth keeping.
func (c *Controller) backUp(ctx context.Context, last *catalog.Snapshot) (*catalog.Snapshot, error) {
	snapshot := c.Catalog.Snapshot()
	if snapshot == last || len(snapshot.Agencies()) == 0 {
		return last, nil
	}
	data, err := proto.Marshal(exportOf(snapshot))
	if err != nil {
		return last, err
	}
	revision := snapshot.Revision()
	request := &clusterpb.PutBackupRequest{Revision: &clusterpb.Revision{Epoch: revision.Epoch, Sequence: revision.Sequence}, Export: zstd.EncodeTo(nil, data)}
	ctx, cancel := context.WithTimeout(ctx, recallTimeout)
	defer cancel()
	var puts errgroup.Group
	for _, droplet := range snapshot.Droplets() {
		if store, err := c.Publisher.Store(droplet.GetName()); err == nil && isUp(droplet) {
			puts.Go(func() error {
				_, err := store.PutBackup(ctx, request)
				return err
			})
		}
	}
	if err := puts.Wait(); err != nil {
		return last, err
	}
	return snapshot, nil
}

// recollection is the latest of what the droplets keep.
type recollection struct {
	manifests map[string]*clusterpb.PutManifestRequest
	// backup is from another catalog than the present one.
	backup *clusterpb.PutBackupRequest
	notes  []string
}

func later(a, b *clusterpb.Revision) bool {
	return cmp.Or(cmp.Compare(a.GetEpoch(), b.GetEpoch()), cmp.Compare(a.GetSequence(), b.GetSequence())) > 0
}

func (a *Admin) recall(ctx context.Context) recollection {
	snapshot := a.Catalog.Snapshot()
	r := recollection{manifests: map[string]*clusterpb.PutManifestRequest{}}
	ask := func(droplet string) error {
		ctx, cancel := context.WithTimeout(ctx, recallTimeout)
		defer cancel()
		store, err := a.Publisher.Store(droplet)
		if err != nil {
			return err
		}
		stream, err := store.Recall(ctx, &clusterpb.RecallRequest{})
		for err == nil {
			var item *clusterpb.RecallResponse
			item, err = stream.Recv()
			// What the present catalog wrote, it knows better. A domain that it has removed stays removed.
			if m := item.GetManifest(); m != nil && m.GetRevision().GetEpoch() != snapshot.Revision().Epoch && later(m.GetRevision(), r.manifests[m.GetDomain()].GetRevision()) {
				r.manifests[m.GetDomain()] = m
			}
			if b := item.GetBackup(); b != nil && b.GetRevision().GetEpoch() != snapshot.Revision().Epoch && later(b.GetRevision(), r.backup.GetRevision()) {
				r.backup = b
			}
		}
		return err
	}
	for _, droplet := range snapshot.Droplets() {
		if err := ask(droplet.GetName()); !errors.Is(err, io.EOF) {
			r.notes = append(r.notes, fmt.Sprintf("%s did not answer, so what only it holds may be missing or old: once it is up, run `muster catalog rebuild`", droplet.GetName()))
		}
	}
	return r
}

// RebuildCatalog implements FleetService.
func (a *Admin) RebuildCatalog(ctx context.Context, _ *musterv1.RebuildCatalogRequest) (*musterv1.RebuildCatalogResponse, error) {
	if err := a.Catalog.Sync(ctx); err != nil {
		return nil, err
	}
	r, export := a.recall(ctx), &musterv1.CatalogExport{}
	if r.backup == nil && len(r.manifests) == 0 {
		return nil, refuse("none of the %d droplets has anything of an earlier catalog: are they all up, and in `muster droplet list`?", len(a.Catalog.Snapshot().Droplets()))
	}
	if r.backup == nil {
		r.notes = append(r.notes, "no droplet has an export, so the domains have no agency: `muster agency add` gives them one")
	} else {
		data, err := zstd.DecodeTo(nil, r.backup.GetExport())
		if err == nil {
			err = proto.Unmarshal(data, export)
		}
		if err != nil {
			return nil, fmt.Errorf("read the droplets' export: %w", err)
		}
	}
	known := map[string]bool{}
	for _, domain := range export.GetDomains() {
		known[domain.GetName()] = true
	}
	for name, manifest := range r.manifests {
		// One from before the export, and not in it, is of a domain that had been removed.
		if !known[name] && later(manifest.GetRevision(), r.backup.GetRevision()) {
			export.Domains = append(export.Domains, &musterv1.Domain{Name: name})
		}
	}
	slices.Sort(r.notes)
	restored, err := a.restore(ctx, export, r, true)
	return &musterv1.RebuildCatalogResponse{Restored: restored}, err
}
