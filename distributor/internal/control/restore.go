package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/controls"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	// maxImport is the most bytes in a catalog that is imported, since it is checked whole before any is stored.
	maxImport = 128 << 20
	// restorers is how many records are on their way to NATS at once.
	restorers = 16
)

// ImportCatalog implements FleetService.
func (a *Admin) ImportCatalog(stream musterv1.FleetService_ImportCatalogServer) error {
	ctx, export, addOnly := stream.Context(), &musterv1.CatalogExport{}, false
	for size, first := 0, true; ; first = false {
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if size += proto.Size(request); size > maxImport {
			return status.Errorf(codes.InvalidArgument, "nothing was imported: the catalog is over the limit of %d MiB", maxImport>>20)
		}
		proto.Merge(export, request.GetPart())
		addOnly = addOnly || first && request.GetAddOnly()
	}
	if err := a.Catalog.Sync(ctx); err != nil {
		return err
	}
	var r recollection
	if slices.ContainsFunc(export.GetDomains(), func(d *musterv1.Domain) bool { return d.GetGeneration() != nil }) {
		r = a.recall(ctx)
	}
	restored, err := a.restore(ctx, export, r, addOnly)
	if err != nil {
		return err
	}
	return stream.SendAndClose(&musterv1.ImportCatalogResponse{Restored: restored})
}

func checkExport(export *musterv1.CatalogExport) error {
	if export.GetFormat() > exportFormat {
		return fmt.Errorf("format %d was written by a newer version of muster: upgrade this one", export.GetFormat())
	}
	for _, agency := range export.GetAgencies() {
		if err := catalog.Normalize(agency); err != nil {
			return fmt.Errorf("agency %.100q: %w", agency.GetId(), err)
		}
	}
	for _, domain := range export.GetDomains() {
		var err error
		if domain.Name, err = catalog.DomainName(domain.GetName()); err != nil {
			return err
		}
		if err := setSettings(domain, domain.GetSettings()); err != nil {
			return fmt.Errorf("domain %s: %s", domain.GetName(), status.Convert(err).Message())
		}
	}
	return nil
}

// restore stores an export. A domain that has no generation gets the export's, or the droplets' where
// that is later, since the files of an old one may be gone. Each step can be repeated.
func (a *Admin) restore(ctx context.Context, export *musterv1.CatalogExport, r recollection, addOnly bool) (*musterv1.Restored, error) {
	if err := checkExport(export); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "nothing was imported: %v", err)
	}
	restored := &musterv1.Restored{Agencies: uint32(len(export.GetAgencies())), Domains: uint32(len(export.GetDomains())), Notes: r.notes}
	// The replicas and the agencies come before the generations, or the controller would drop copies as spare.
	if n := int(export.GetReplicas()); n > 0 && (!addOnly || n > a.Catalog.Snapshot().Replicas(nil)) {
		if err := a.Catalog.SetReplicas(ctx, n); err != nil {
			return nil, err
		}
	}
	for _, droplet := range export.GetDroplets() {
		if err := a.Catalog.PutDroplet(ctx, droplet.GetName(), func(d *musterv1.Droplet) error {
			if d.GetAddress() == "" {
				proto.Merge(d, droplet)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	var mu sync.Mutex
	err := each(ctx, export.GetAgencies(), func(ctx context.Context, agency *musterv1.Agency) error {
		agency.Aliases = slices.DeleteFunc(agency.Aliases, func(alias string) bool {
			other, taken := a.Catalog.Snapshot().Agency(alias)
			if taken = taken && other.GetId() != agency.GetId(); taken {
				mu.Lock()
				defer mu.Unlock()
				restored.Notes = append(restored.Notes, fmt.Sprintf("%s did not get the alias %s, which names %s", agency.GetId(), alias, other.GetId()))
			}
			return taken
		})
		return a.Catalog.PutAgency(ctx, agency.GetId(), func(stored *musterv1.Agency) error {
			restoreAgency(stored, agency, addOnly)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return restored, each(ctx, export.GetDomains(), func(ctx context.Context, domain *musterv1.Domain) error {
		generation := domain.GetGeneration()
		if kept := r.manifests[domain.GetName()].GetGeneration(); kept != nil && kept.GetNumber() >= generation.GetNumber() {
			generation = kept
		}
		return a.Catalog.PutDomain(ctx, domain.GetName(), func(stored *musterv1.Domain) error {
			stored.Generation, stored.Crawl = cmp.Or(stored.GetGeneration(), generation), cmp.Or(stored.GetCrawl(), domain.GetCrawl())
			if !addOnly || stored.GetSettings() == nil {
				stored.Settings = domain.GetSettings()
			}
			// An old export never brings back a page that has been taken down since.
			for _, t := range domain.GetTakedowns() {
				stored.Takedowns = controls.Add(stored.Takedowns, t)
			}
			return nil
		})
	})
}

func restoreAgency(stored, given *musterv1.Agency, addOnly bool) {
	kept := proto.CloneOf(stored)
	stored.Reset()
	if proto.Merge(stored, given); !addOnly {
		return
	}
	c := kept.GetControls()
	kept.Controls = nil
	if proto.Merge(stored, kept); c != nil {
		stored.Controls = cmp.Or(stored.GetControls(), &musterv1.Controls{})
		stored.Controls.RateLimit = cmp.Or(c.GetRateLimit(), stored.GetControls().GetRateLimit())
		controls.Put(stored.Controls, c)
	}
}

func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(restorers)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}
