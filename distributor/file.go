package distributor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/shard"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	fileCache = 64 << 20
	// fileDeadline is long since there is no other copy to turn to.
	fileDeadline = time.Hour
)

// SearchFile answers a request from one shard file, such as an export, with no server. The request's
// agency is ignored.
func SearchFile(ctx context.Context, path string, request *musterv1.SearchRequest) (*musterv1.SearchResponse, error) {
	q, err := newQuestion(request, Limits{}.withDefaults())
	if err != nil {
		return nil, err
	}
	if err := q.continueFrom(request.GetPageToken(), ""); err != nil {
		return nil, err
	}
	cache, err := shard.NewCache(fileCache)
	if err != nil {
		return nil, err
	}
	reader, err := shard.Open(path, cache)
	if err != nil {
		return nil, err
	}
	defer reader.Close()

	local := &localFile{set: shard.Set{path: reader}}
	only := indexOf([]indexDomain{{name: path, shards: []*musterv1.Shard{{Id: path, Droplets: []string{"local"}}}}})
	result, err := (&search{question: q, index: only, fleet: local, budget: fileDeadline, patience: fileDeadline}).run(ctx)
	if fault, ok := errors.AsType[*shard.Fault](local.failure); ok {
		return nil, fmt.Errorf("search %s: %w", path, fault.Err)
	}
	if err != nil {
		return nil, err
	}
	return q.response(result, true), nil
}

// localFile is a fleet of one droplet, in this process.
type localFile struct {
	set     shard.Set
	failure error
}

func (l *localFile) client(string) (clusterpb.QueryServiceClient, error) { return l, nil }
func (l *localFile) down(string) bool                                    { return false }

func (l *localFile) Count(ctx context.Context, request *clusterpb.CountRequest, _ ...grpc.CallOption) (*clusterpb.CountResponse, error) {
	return l.set.Count(ctx, request)
}

func (l *localFile) Rank(ctx context.Context, request *clusterpb.RankRequest, _ ...grpc.CallOption) (response *clusterpb.RankResponse, _ error) {
	response, l.failure = l.set.Rank(ctx, request)
	return response, l.failure
}

func (l *localFile) Fetch(ctx context.Context, request *clusterpb.FetchRequest, _ ...grpc.CallOption) (*clusterpb.FetchResponse, error) {
	return l.set.Fetch(ctx, request)
}
