package distributor

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"

	"github.com/maypok86/otter/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// pagedShards bounds the indexes remembered for page tokens, by the shards that they list.
const pagedShards = 100_000

// searcher is the SearchService.
type searcher struct {
	musterv1.UnimplementedSearchServiceServer
	catalog *catalog.Catalog
	dialer  *cluster.Dialer
	limits  Limits
	logger  *slog.Logger

	statistics *statisticsCache
	// paged has the indexes that page tokens were made from, by hash.
	paged *otter.Cache[uint64, *index]
}

func newSearcher(c *catalog.Catalog, dialer *cluster.Dialer, limits Limits, logger *slog.Logger) *searcher {
	return &searcher{
		catalog: c, dialer: dialer, limits: limits.withDefaults(), logger: logger, statistics: newStatisticsCache(),
		paged: otter.Must(&otter.Options[uint64, *index]{
			MaximumWeight: pagedShards,
			Weigher:       func(_ uint64, x *index) uint32 { return uint32(1 + x.shards()) },
			Executor:      runNow,
		}),
	}
}

// runNow has a cache do its upkeep on the caller's goroutine, which leaves nothing to stop.
func runNow(work func()) { work() }

func (s *searcher) Search(ctx context.Context, request *musterv1.SearchRequest) (*musterv1.SearchResponse, error) {
	return s.answer(ctx, request, nil)
}

func (s *searcher) StreamSearch(request *musterv1.SearchRequest, stream musterv1.SearchService_StreamSearchServer) error {
	return s.stream(stream.Context(), request, stream.Send)
}

func (s *searcher) stream(ctx context.Context, request *musterv1.SearchRequest, send func(*musterv1.SearchResponse) error) error {
	final, err := s.answer(ctx, request, send)
	if err != nil {
		return err
	}
	return send(final)
}

// answer returns the final answer. If update is not nil, it is given the provisional ones before.
func (s *searcher) answer(ctx context.Context, request *musterv1.SearchRequest, update func(*musterv1.SearchResponse) error) (*musterv1.SearchResponse, error) {
	if request.GetAgency() == "" {
		return nil, status.Error(codes.InvalidArgument, "agency is missing: give an agency's id or alias, or a catalogued host")
	}
	q, err := newQuestion(request, s.limits)
	if err != nil {
		return nil, err
	}
	snapshot := s.catalog.Snapshot()
	resolved, ok := snapshot.Resolve(request.GetAgency())
	if !ok {
		return nil, status.Errorf(codes.NotFound, "unknown agency %.100q: it is no agency's id or alias, and no catalogued host", request.GetAgency())
	}
	if err := q.continueFrom(request.GetPageToken(), resolved.Agency.GetId()); err != nil {
		return nil, err
	}

	search := &search{
		question: q, index: newIndex(resolved), fleet: catalogFleet{snapshot, s.dialer}, statistics: s.statistics,
		seed: rand.Uint64(), budget: budget(ctx, s.limits.Deadline),
	}
	if earlier := s.firstPageOf(q, search.index); earlier != nil {
		// The replaced shards stay on their droplets for some minutes. Past that, paging goes on below.
		exact := *search
		search.budget /= 2
		exact.index, exact.budget, exact.patience = earlier, search.budget, search.budget
		if result, err := exact.run(ctx); err == nil && len(result.plan.missing) == 0 {
			return s.respond(q, result, true), nil
		}
	}
	// A caller who gets one answer loses nothing by waiting, so long as there is time left for another try.
	search.patience = search.budget / 2
	if update != nil && !request.GetStrict() {
		search.patience = min(search.patience, s.limits.Grace)
		search.update = func(r *result) error { return update(s.respond(q, r, false)) }
	}
	result, err := search.run(ctx)
	if err == nil && request.GetStrict() && len(result.plan.missing) > 0 {
		err = unavailable("strict is set and not every domain answered", result.plan.missing)
	}
	if err != nil {
		s.logger.DebugContext(ctx, "search failed", "agency", resolved.Agency.GetId(), "error", err)
		return nil, err
	}
	return s.respond(q, result, true), nil
}

// firstPageOf returns the index that a page token was made from, if that has since had new
// generations. A change to the agency's domains or folders applies at once, even to paging.
func (s *searcher) firstPageOf(q *question, current *index) *index {
	if q.token.GetOffset() == 0 || q.token.GetIndex() == current.hash {
		return nil
	}
	if earlier, ok := s.paged.GetIfPresent(q.token.GetIndex()); ok && earlier.sameScope(current) {
		return earlier
	}
	return nil
}

func (s *searcher) respond(q *question, r *result, final bool) *musterv1.SearchResponse {
	response := q.response(r, final)
	if response.GetNextPageToken() != "" {
		s.paged.Set(r.plan.covered.hash, r.plan.covered)
	}
	return response
}

// ready returns nil if each droplet that holds shards answers, or is known to be down. A droplet
// answers only once its shards are open.
func (s *searcher) ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.limits.Deadline)
	defer cancel()
	fleet := catalogFleet{s.catalog.Snapshot(), s.dialer}
	var holders, answered int
	var failure error
	for _, droplet := range fleet.snapshot.Droplets() {
		name := droplet.GetName()
		if fleet.snapshot.Load(name) == 0 {
			continue
		}
		holders++
		client, err := fleet.client(name)
		if err == nil {
			_, err = client.Count(ctx, &clusterpb.CountRequest{})
		}
		if err == nil {
			answered++
			continue
		}
		if failure = fmt.Errorf("droplet %s %s", name, describe(err)); !fleet.down(name) {
			return failure
		}
	}
	if holders > 0 && answered == 0 {
		return failure
	}
	return nil
}
