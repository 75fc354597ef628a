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

// File answers requests from one shard file, such as an export, with no server. A request's agency is
// ignored, and no agency's controls apply. It is safe for concurrent use.
type File struct {
	path   string
	reader *shard.Reader
	index  *index
	rules  *rules
	now    func() time.Time
}

// OpenFile opens a shard file.
func OpenFile(path string) (*File, error) {
	cache, err := shard.NewCache(fileCache)
	if err != nil {
		return nil, err
	}
	reader, err := shard.Open(path, cache)
	if err != nil {
		return nil, err
	}
	only := newDomain(path, []*musterv1.Shard{{Id: path, Droplets: []string{"local"}}}, nil)
	return &File{path: path, reader: reader, index: indexOf([]indexDomain{only}), rules: newRules(nil), now: time.Now}, nil
}

// Close releases the file. No other call may be running.
func (f *File) Close() error { return f.reader.Close() }

// Search is SearchService.Search.
func (f *File) Search(ctx context.Context, request *musterv1.SearchRequest) (*musterv1.SearchResponse, error) {
	q, err := newQuestion(request, "", f.rules, Limits{}.withDefaults(), f.now())
	if err != nil {
		return nil, err
	}
	r := &result{covered: f.index}
	if !q.typed.Empty() {
		if r, err = f.run(ctx, q.find); err != nil {
			return nil, err
		}
	}
	return q.response(r, true), nil
}

// Suggest is SearchService.Suggest.
func (f *File) Suggest(ctx context.Context, request *musterv1.SuggestRequest) (*musterv1.SuggestResponse, error) {
	c, err := newCompletion(request, Limits{}.withDefaults())
	r := &result{}
	if err == nil && c.prefix != "" {
		r, err = f.run(ctx, c.find)
	}
	if err != nil {
		return nil, err
	}
	return &musterv1.SuggestResponse{Suggestions: r.suggestions, Coverage: r.coverage()}, nil
}

func (f *File) run(ctx context.Context, w work) (*result, error) {
	local := &localFile{set: shard.Set{f.path: f.reader}}
	r, err := (&search{work: w, index: f.index, fleet: local, vitals: &vitals{}, budget: fileDeadline, patience: fileDeadline, grace: fileDeadline}).run(ctx)
	if fault, ok := errors.AsType[*shard.Fault](local.failure); ok {
		return nil, fmt.Errorf("search %s: %w", f.path, fault.Err)
	}
	return r, err
}

// localFile is a fleet of one droplet, in this process. It keeps its last error whole.
type localFile struct {
	set     shard.Set
	failure error
}

func (l *localFile) client(string) (clusterpb.QueryServiceClient, error) { return l, nil }
func (l *localFile) down(string) bool                                    { return false }

func (l *localFile) Count(ctx context.Context, request *clusterpb.CountRequest, _ ...grpc.CallOption) (response *clusterpb.CountResponse, _ error) {
	response, l.failure = l.set.Count(ctx, request)
	return response, l.failure
}

func (l *localFile) Rank(ctx context.Context, request *clusterpb.RankRequest, _ ...grpc.CallOption) (response *clusterpb.RankResponse, _ error) {
	response, l.failure = l.set.Rank(ctx, request)
	return response, l.failure
}

func (l *localFile) Fetch(ctx context.Context, request *clusterpb.FetchRequest, _ ...grpc.CallOption) (response *clusterpb.FetchResponse, _ error) {
	response, l.failure = l.set.Fetch(ctx, request)
	return response, l.failure
}

func (l *localFile) Spell(ctx context.Context, request *clusterpb.SpellRequest, _ ...grpc.CallOption) (response *clusterpb.SpellResponse, _ error) {
	response, l.failure = l.set.Spell(ctx, request)
	return response, l.failure
}

func (l *localFile) Complete(ctx context.Context, request *clusterpb.CompleteRequest, _ ...grpc.CallOption) (response *clusterpb.CompleteResponse, _ error) {
	response, l.failure = l.set.Complete(ctx, request)
	return response, l.failure
}
