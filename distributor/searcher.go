package distributor

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/distributor/internal/analytics"
	"github.com/muster-search/muster/internal/cluster"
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
	// now gives the date from which ages are measured.
	now func() time.Time

	views      views
	statistics *statisticsCache
	results    *results
	// paged has the indexes that page tokens were made from, by hash.
	paged     *otter.Cache[uint64, *index]
	vitals    *vitals
	admission *admission
	metrics   metrics
	failures  logLimit
	analytics *analytics.Recorder
}

func newSearcher(c *catalog.Catalog, dialer *cluster.Dialer, limits Limits, logger *slog.Logger, registry prometheus.Registerer) *searcher {
	limits = limits.withDefaults()
	a := newAdmission(limits)
	return &searcher{
		catalog: c, dialer: dialer, limits: limits, logger: logger, now: time.Now,
		views: newViews(c), statistics: newStatisticsCache(), results: newResults(), vitals: &vitals{}, admission: a, metrics: newMetrics(registry, a),
		paged: otter.Must(&otter.Options[uint64, *index]{
			MaximumWeight: pagedShards,
			Weigher:       func(_ uint64, x *index) uint32 { return uint32(1 + x.size) },
			Executor:      runNow,
		}),
	}
}

func (s *searcher) Search(ctx context.Context, request *musterv1.SearchRequest) (*musterv1.SearchResponse, error) {
	return s.answer(ctx, request, s.byKey(request), nil)
}

func (s *searcher) StreamSearch(request *musterv1.SearchRequest, stream musterv1.SearchService_StreamSearchServer) error {
	return s.stream(stream.Context(), request, stream.Send)
}

func (s *searcher) stream(ctx context.Context, request *musterv1.SearchRequest, send func(*musterv1.SearchResponse) error) error {
	final, err := s.answer(ctx, request, s.byKey(request), send)
	if err != nil {
		return err
	}
	return send(final)
}

func (s *searcher) Click(_ context.Context, request *musterv1.ClickRequest) (*musterv1.ClickResponse, error) {
	v, err := s.views.get(request.GetAgency())
	if err == nil {
		err = cmp.Or(v.checkKey(request.GetAccessKey()), checkLength(request.GetQuery(), s.limits))
	}
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(request.GetQuery()) == "" {
		return nil, status.Error(codes.InvalidArgument, "query is missing: give that of the search that showed the link")
	}
	s.analytics.Click(v.agency.GetId(), request.GetQuery())
	return &musterv1.ClickResponse{}, nil
}

func (s *searcher) byKey(request *musterv1.SearchRequest) func() (*view, error) {
	return func() (*view, error) { return s.views.admit(request.GetAgency(), request.GetAccessKey()) }
}

// answer returns the final answer. If update is not nil, it is given the provisional ones before.
func (s *searcher) answer(ctx context.Context, request *musterv1.SearchRequest, admit func() (*view, error), update func(*musterv1.SearchResponse) error) (response *musterv1.SearchResponse, err error) {
	began := time.Now()
	defer func() {
		s.metrics.note(response, err, time.Since(began))
		if status.Code(err) == codes.Unavailable {
			s.logger.Log(ctx, s.failures.level(), "search failed", "agency", request.GetAgency(), "error", err)
		} else if missing := response.GetCoverage().GetMissing(); len(missing) > 0 {
			s.logger.Log(ctx, s.failures.level(), "search answered in part", "agency", request.GetAgency(), "missing", len(missing), "reason", missing[0].GetReason())
		}
	}()
	v, err := admit()
	if err != nil {
		return nil, err
	}
	q, err := newQuestion(request, v.agency.GetId(), v.rules, s.limits, s.now())
	if err != nil {
		return nil, err
	}
	if q.typed.Empty() {
		return s.respond(v, q, &result{covered: v.index}, true), nil
	}

	defer func() {
		if err == nil && q.start == 0 && !request.GetNoAnalytics() {
			s.analytics.Search(v.agency.GetId(), request.GetQuery(), response)
		}
	}()

	j := job{view: v, index: v.index, key: q.key(v.index), strict: request.GetStrict(), noCache: request.GetNoCache(), budget: budget(ctx, s.limits.Deadline)}
	j.prepare = func(load float64) work {
		lighter := *q
		lighter.lighten(load)
		return lighter.find
	}
	if earlier := s.firstPageOf(q, v.index); earlier != nil {
		// The replaced shards stay on their droplets for some minutes. Past that, paging goes on below.
		j.budget /= 2
		exact := j
		exact.index, exact.key = earlier, q.key(earlier)
		if r, err := s.do(ctx, exact); err == nil && len(r.missing) == 0 {
			return s.respond(v, q, r, true), nil
		}
	}
	if update != nil && !j.strict {
		j.update = func(r *result) error { return update(s.respond(v, q, r, false)) }
	}
	r, err := s.do(ctx, j)
	if err != nil {
		return nil, err
	}
	if j.strict && len(r.missing) > 0 {
		return nil, unavailable("strict is set and not every domain answered", r.missing)
	}
	return s.respond(v, q, r, true), nil
}

// job is a search, or a request for suggestions, that may need the droplets.
type job struct {
	view  *view
	index *index
	key   resultKey
	// prepare returns the work to do at a load from 0 to 1.
	prepare         func(load float64) work
	budget          time.Duration
	strict, noCache bool
	update          func(*result) error
}

// do answers from the cache, from the same job in flight, or else from the droplets.
func (s *searcher) do(ctx context.Context, j job) (*result, error) {
	if j.noCache {
		return s.run(ctx, j)
	}
	if r := s.results.get(j.key, j.index); r != nil {
		s.metrics.cacheHits.Inc()
		return r, nil
	}
	run := func(ctx context.Context, budget time.Duration) (*result, error) {
		j.budget = budget
		r, err := s.run(ctx, j)
		s.results.put(j.key, r)
		return r, err
	}
	if j.update != nil {
		return run(ctx, j.budget)
	}
	return s.results.share(ctx, j.key, j.strict, j.budget, run)
}

func (s *searcher) run(ctx context.Context, j job) (r *result, err error) {
	load, err := s.admission.enter()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	defer func() { s.admission.leave(time.Since(began), r != nil && len(r.missing) > 0) }()
	// A caller who gets one answer loses nothing by waiting, so long as there is time left for another try.
	search := &search{
		work: j.prepare(load), index: j.index, fleet: catalogFleet{j.view.snapshot, s.dialer}, statistics: s.statistics, vitals: s.vitals,
		seed: rand.Uint64(), budget: j.budget, patience: j.budget / 2, grace: s.limits.Grace, update: j.update, hedging: load < busy,
	}
	if j.update != nil {
		search.patience = min(search.patience, s.limits.Grace)
	}
	if j.strict {
		search.grace = j.budget
	}
	defer func() { s.metrics.hedges.Add(float64(search.hedges)) }()
	return search.run(ctx)
}

// firstPageOf returns the index that a page token was made from, if that has since had new generations.
func (s *searcher) firstPageOf(q *question, current *index) *index {
	if q.token.GetOffset() == 0 || q.token.GetIndex() == current.hash {
		return nil
	}
	if earlier, ok := s.paged.GetIfPresent(q.token.GetIndex()); ok {
		return current.withShardsOf(earlier)
	}
	return nil
}

func (s *searcher) respond(v *view, q *question, r *result, final bool) *musterv1.SearchResponse {
	response := q.response(r, final)
	if response.GetNextPageToken() != "" {
		if known, _ := s.paged.GetIfPresent(r.covered.hash); known != r.covered {
			s.paged.Set(r.covered.hash, r.covered)
		}
	}
	if q.start > 0 {
		return response
	}
	response.RouteTo = v.route(q.typed.text)
	if response.BestBets = v.picks.BestBets(q.typed.text, s.now(), v.takenDown); response.BestBets == nil && r.correction.GetApplied() {
		response.BestBets = v.picks.BestBets(r.correction.GetQuery(), s.now(), v.takenDown)
	}
	return response
}
