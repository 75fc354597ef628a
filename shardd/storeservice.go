package shardd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/shard"
)

const (
	chunkSize       = 256 << 10
	entriesPerChunk = 500
)

type storeService struct {
	clusterpb.UnimplementedStoreServiceServer
	store *store
}

func (s *storeService) Stat(_ context.Context, request *clusterpb.StatRequest) (*clusterpb.StatResponse, error) {
	if err := checkID(request.GetId()); err != nil {
		return nil, toStatus(err)
	}
	return &clusterpb.StatResponse{Offset: s.store.resumeAt(request.GetId())}, nil
}

func (s *storeService) Put(stream clusterpb.StoreService_PutServer) error {
	first, err := stream.Recv()
	if err != nil {
		return toStatus(err)
	}
	header := first.GetHeader()
	if err := checkID(header.GetId()); err != nil {
		return toStatus(err)
	}
	if kind := header.GetKind(); kind != clusterpb.FileKind_FILE_KIND_SHARD && kind != clusterpb.FileKind_FILE_KIND_GUESTBOOK {
		return status.Errorf(codes.InvalidArgument, "unknown kind of file %v", kind)
	}
	if header.GetOffset() > header.GetSize() {
		return toStatus(fmt.Errorf("%w: it starts past its end", errOffset))
	}
	err = s.store.receive(stream.Context(), header, func() ([]byte, error) {
		request, err := stream.Recv()
		return request.GetChunk(), err
	})
	if err != nil {
		return fileStatus(header.GetId(), err)
	}
	return stream.SendAndClose(&clusterpb.PutResponse{})
}

func (s *storeService) Get(request *clusterpb.GetRequest, stream clusterpb.StoreService_GetServer) error {
	f, err := s.store.take(request.GetId())
	if err != nil {
		return fileStatus(request.GetId(), err)
	}
	// The open file outlasts a delete, so a slow reader need not hold one up.
	content, err := os.Open(s.store.path(f))
	f.users.Done()
	if err != nil {
		return fileStatus(f.id, err)
	}
	defer content.Close()
	for offset := int64(min(request.GetOffset(), f.size)); ; offset += chunkSize {
		chunk := make([]byte, chunkSize)
		n, readErr := content.ReadAt(chunk, offset)
		if n > 0 {
			if err := stream.Send(&clusterpb.GetResponse{Chunk: chunk[:n]}); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return fileStatus(f.id, readErr)
		}
	}
}

func (s *storeService) Verify(ctx context.Context, request *clusterpb.VerifyRequest) (*clusterpb.VerifyResponse, error) {
	return &clusterpb.VerifyResponse{}, fileStatus(request.GetId(), s.store.check(ctx, request.GetId()))
}

func (s *storeService) Delete(ctx context.Context, request *clusterpb.DeleteRequest) (*clusterpb.DeleteResponse, error) {
	if err := checkID(request.GetId()); err != nil {
		return nil, toStatus(err)
	}
	return &clusterpb.DeleteResponse{}, fileStatus(request.GetId(), s.store.remove(ctx, request.GetId(), request.GetRevision()))
}

func (s *storeService) List(context.Context, *clusterpb.ListRequest) (*clusterpb.ListResponse, error) {
	s.store.mu.RLock()
	defer s.store.mu.RUnlock()
	budget, free, err := s.store.room()
	if err != nil {
		return nil, toStatus(err)
	}
	response := &clusterpb.ListResponse{Room: min(budget, free)}
	for _, f := range s.store.files {
		held := &clusterpb.HeldFile{Id: f.id, Kind: f.kind, Bytes: f.size}
		if damage := f.damage.Load(); damage != nil {
			held.Damage = *damage
		}
		response.Files = append(response.Files, held)
	}
	slices.SortFunc(response.Files, func(a, b *clusterpb.HeldFile) int { return strings.Compare(a.GetId(), b.GetId()) })
	return response, nil
}

func (s *storeService) ListPages(request *clusterpb.ListPagesRequest, stream clusterpb.StoreService_ListPagesServer) error {
	f, err := s.store.takeShard(request.GetId())
	if err != nil {
		return fileStatus(request.GetId(), err)
	}
	defer f.users.Done()
	var entries []*clusterpb.PageEntry
	for entry, err := range f.reader.Entries() {
		if err != nil {
			s.store.condemn(f, err)
			return fileStatus(f.id, err)
		}
		if entries = append(entries, entry); len(entries) == entriesPerChunk {
			if err := stream.Send(&clusterpb.ListPagesResponse{Pages: entries}); err != nil {
				return err
			}
			entries = nil
		}
	}
	return stream.Send(&clusterpb.ListPagesResponse{Pages: entries})
}

func (s *storeService) PutManifest(ctx context.Context, request *clusterpb.PutManifestRequest) (*clusterpb.PutManifestResponse, error) {
	return &clusterpb.PutManifestResponse{}, toStatus(s.store.putManifest(ctx, request))
}

func fileStatus(id string, err error) error {
	if err == nil {
		return nil
	}
	return toStatus(fmt.Errorf("file %.12q: %w", id, err))
}

// toStatus gives an error the code that the services promise for it.
func toStatus(err error) error {
	code := codes.Internal
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errNotHeld):
		code = codes.NotFound
	case errors.Is(err, shard.ErrRequest):
		code = codes.InvalidArgument
	case errors.Is(err, shard.ErrDamaged), errors.Is(err, shard.ErrVersion):
		code = codes.DataLoss
	case errors.Is(err, errNoRoom):
		code = codes.ResourceExhausted
	case errors.Is(err, errStale), errors.Is(err, errOffset):
		code = codes.FailedPrecondition
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return status.FromContextError(err).Err()
	}
	return status.Error(code, err.Error())
}
