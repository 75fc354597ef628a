package control

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/controls"
	"github.com/muster-search/muster/internal/pagefile"
	"github.com/muster-search/muster/internal/publish"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// exportPartSize is roughly the bytes of pages in one message.
const exportPartSize = 512 << 10

// An importing gathers one import's pages.
type importing struct {
	*Admin
	agency  string
	replace bool
	batch   *publish.Batch
	pages   int
}

// beginImport refuses what is bound to fail before any page is sent.
func (a *Admin) beginImport(ctx context.Context, first *musterv1.ImportPagesRequest) (*importing, error) {
	agency, err := catalog.AgencyID(first.GetAgency())
	if err != nil {
		return nil, err
	}
	if err := a.Catalog.Sync(ctx); err != nil {
		return nil, err
	}
	batch, err := a.Publisher.NewBatch()
	return &importing{Admin: a, agency: agency, replace: first.GetReplace(), batch: batch}, err
}

func (i *importing) add(pages []*musterv1.Page) error {
	for _, page := range pages {
		i.pages++
		err := pagefile.Clean(page)
		if err == nil {
			_, err = catalog.DomainName(weburl.Domain(page.GetUrl()))
		}
		if err != nil {
			return status.Errorf(codes.InvalidArgument, "nothing was imported: page %d: %v", i.pages, err)
		}
		if err := i.batch.Put(page); err != nil {
			return err
		}
	}
	return nil
}

func (i *importing) commit(ctx context.Context, progress func(domain string, pages int)) (*musterv1.ImportPagesResponse, error) {
	if i.pages == 0 {
		return nil, status.Error(codes.InvalidArgument, "the import has no pages")
	}
	result, err := i.Publisher.Publish(ctx, i.batch, publish.Options{Replace: i.replace, Agency: i.agency, Progress: progress})
	if err != nil {
		return nil, err
	}
	response := &musterv1.ImportPagesResponse{Agency: i.agency}
	var domains []string
	for _, d := range result.Domains {
		domains = append(domains, d.Domain)
		response.Domains = append(response.Domains, &musterv1.ImportedDomain{
			Domain: d.Domain, Generation: d.Generation.GetNumber(),
			Added: uint32(d.Added), Changed: uint32(d.Changed), Unchanged: uint32(d.Unchanged), Deleted: uint32(d.Deleted),
		})
	}
	// The domains are committed, so they join the agency even if the caller has gone.
	if err := i.Catalog.Include(context.WithoutCancel(ctx), i.agency, domains...); err != nil {
		return nil, err
	}
	if agency, ok := i.Catalog.Snapshot().Agency(i.agency); ok {
		response.Agency = agency.GetId()
	}
	return response, nil
}

// ImportPages implements AdminService.
func (a *Admin) ImportPages(ctx context.Context, request *musterv1.ImportPagesRequest) (*musterv1.ImportPagesResponse, error) {
	i, err := a.beginImport(ctx, request)
	if err != nil {
		return nil, err
	}
	defer i.batch.Close()
	if err := i.add(request.GetPages()); err != nil {
		return nil, err
	}
	return i.commit(ctx, nil)
}

// StreamImport implements AdminService.
func (a *Admin) StreamImport(stream musterv1.AdminService_StreamImportServer) error {
	var i *importing
	for commit := false; !commit; {
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return status.Error(codes.InvalidArgument, "nothing was imported: the stream ended without a commit")
		}
		if err != nil {
			return err
		}
		if i == nil {
			if i, err = a.beginImport(stream.Context(), request.GetPart()); err != nil {
				return err
			}
			defer i.batch.Close()
		}
		if err := i.add(request.GetPart().GetPages()); err != nil {
			return err
		}
		commit = request.GetCommit()
	}
	var packed uint32
	result, err := i.commit(stream.Context(), func(_ string, pages int) {
		packed += uint32(pages)
		_ = stream.Send(&musterv1.StreamImportResponse{Packed: packed}) // If the caller has gone, the context says so.
	})
	if err != nil {
		return err
	}
	return stream.Send(&musterv1.StreamImportResponse{Packed: packed, Result: result})
}

// ExportPages implements AdminService.
func (a *Admin) ExportPages(request *musterv1.ExportPagesRequest, stream musterv1.AdminService_ExportPagesServer) error {
	resolved, ok := a.latest(stream.Context()).Resolve(request.GetAgency())
	if !ok {
		return unknown("agency", request.GetAgency())
	}
	part, size := &musterv1.ExportPagesResponse{}, 0
	for _, scoped := range resolved.Domains {
		for _, shard := range scoped.Domain.GetGeneration().GetShards() {
			for page, err := range a.Publisher.Pages(stream.Context(), shard) {
				if err != nil {
					return status.Errorf(status.Code(err), "export %s: %v", scoped.Domain.GetName(), err)
				}
				if !inFolders(page, scoped.Folders) || controls.TakenDown(scoped.Domain.GetTakedowns(), page.GetUrl()) {
					continue
				}
				part.Pages = append(part.Pages, page)
				if size += proto.Size(page); size >= exportPartSize {
					if err := stream.Send(part); err != nil {
						return err
					}
					part, size = &musterv1.ExportPagesResponse{}, 0
				}
			}
		}
	}
	return stream.Send(part)
}

func inFolders(page *musterv1.Page, folders []string) bool {
	path := weburl.Path(page.GetUrl())
	return len(folders) == 0 || slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path, folder) })
}
