package analytics

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/catalog"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	defaultDays, defaultLimit = 30, 20
	// summedQueries bounds the memory of a long period's sum.
	summedQueries = 10 * maxQueries
)

// Service is the AnalyticsService.
type Service struct {
	musterv1.UnimplementedAnalyticsServiceServer
	Catalog  *catalog.Catalog
	Recorder *Recorder
}

// GetAnalytics implements AnalyticsService.
func (s *Service) GetAnalytics(ctx context.Context, request *musterv1.GetAnalyticsRequest) (*musterv1.GetAnalyticsResponse, error) {
	resolved, known := s.Catalog.Snapshot().Resolve(request.GetAgency())
	switch {
	case !known:
		return nil, status.Errorf(codes.NotFound, "unknown agency %.200q: `muster agency list` shows those that exist", request.GetAgency())
	case s.Recorder == nil:
		return nil, status.Error(codes.FailedPrecondition, "this server keeps no analytics: start it with a time such as --analytics 90d")
	case request.GetLimit() > maxQueries:
		return nil, status.Errorf(codes.InvalidArgument, "limit is %d; it must be at most %d", request.GetLimit(), maxQueries)
	}
	response, err := s.Recorder.report(ctx, resolved.Agency.GetId(), int(cmp.Or(request.GetDays(), defaultDays)), int(cmp.Or(request.GetLimit(), defaultLimit)))
	if err != nil {
		return nil, status.Errorf(codes.Unavailable, "read the analytics from NATS: %v", err)
	}
	return response, nil
}

func (r *Recorder) report(ctx context.Context, agency string, days, limit int) (*musterv1.GetAnalyticsResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, 6*timeout)
	defer cancel()
	if err := r.flush(ctx); err != nil {
		return nil, err
	}
	kv, err := r.store.open(ctx)
	if err != nil {
		return nil, err
	}
	sum, today := newDay(), r.now().UTC()
	response := &musterv1.GetAnalyticsResponse{Agency: agency, Total: sum.Total}
	for ago := min(days-1, int((r.store.retention-1)/(24*time.Hour))); ago >= 0; ago-- {
		key := dayKey{agency, today.AddDate(0, 0, -ago).Format(time.DateOnly)}
		day, _, err := read(ctx, kv, key)
		if err != nil {
			return nil, err
		}
		merge(sum, day, summedQueries)
		response.Days = append(response.Days, &musterv1.DayUsage{Day: key.day, Usage: day.GetTotal()})
	}
	response.Latest = sum.GetLatest()
	response.TopQueries = top(sum.GetQueries(), limit, (*musterv1.Usage).GetSearches)
	response.NoHitQueries = top(sum.GetQueries(), limit, (*musterv1.Usage).GetNoHits)
	return response, nil
}

func top(queries map[string]*musterv1.Usage, limit int, by func(*musterv1.Usage) uint64) []*musterv1.QueryUsage {
	var list []*musterv1.QueryUsage
	for query, usage := range queries {
		if by(usage) > 0 {
			list = append(list, &musterv1.QueryUsage{Query: query, Usage: usage})
		}
	}
	slices.SortFunc(list, func(a, b *musterv1.QueryUsage) int {
		return cmp.Or(cmp.Compare(by(b.GetUsage()), by(a.GetUsage())), cmp.Compare(a.GetQuery(), b.GetQuery()))
	})
	return list[:min(len(list), limit)]
}
