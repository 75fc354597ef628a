package distributor

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/rank"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	defaultSuggestions, maxSuggestions = 5, 20
	shortestPrefix                     = 2
)

func (s *searcher) Suggest(ctx context.Context, request *musterv1.SuggestRequest) (*musterv1.SuggestResponse, error) {
	v, err := s.views.admit(request.GetAgency(), request.GetAccessKey())
	if err != nil {
		return nil, err
	}
	return s.suggest(ctx, v, request)
}

// suggest checks no key.
func (s *searcher) suggest(ctx context.Context, v *view, request *musterv1.SuggestRequest) (*musterv1.SuggestResponse, error) {
	c, err := newCompletion(request, s.limits)
	if err != nil {
		return nil, err
	}
	r := &result{}
	if c.prefix != "" {
		// Suggestions that come late are of no use, as the visitor has typed on.
		r, err = s.do(ctx, job{
			view: v, index: v.index, key: resultKey{question: fmt.Sprint("suggest", c), index: v.index.hash, rules: v.index.rulesHash},
			prepare: func(float64) work { return c.find }, budget: budget(ctx, s.limits.Deadline/2),
		})
	}
	if err != nil {
		return nil, err
	}
	return &musterv1.SuggestResponse{Suggestions: r.suggestions, Coverage: r.coverage()}, nil
}

// completion is a request for suggestions. Its prefix is empty if too little has been typed.
type completion struct {
	prefix string
	limit  int
}

func newCompletion(request *musterv1.SuggestRequest, limits Limits) (completion, error) {
	c := completion{limit: cmp.Or(int(request.GetLimit()), defaultSuggestions)}
	if c.limit < 1 || c.limit > maxSuggestions {
		return c, status.Errorf(codes.InvalidArgument, "limit is %d; it must be from 1 to %d", c.limit, maxSuggestions)
	}
	if err := checkLength(request.GetQuery(), limits); err != nil {
		return c, err
	}
	if prefix := strings.Join(analysis.Words(request.GetQuery()), " "); utf8.RuneCountInString(prefix) >= shortestPrefix {
		if c.prefix = prefix; strings.HasSuffix(request.GetQuery(), " ") {
			c.prefix += " "
		}
	}
	return c, nil
}

func (c completion) find(ctx context.Context, a *attempt) error {
	weights := map[string]uint64{}
	err := round(ctx, a, a.plan.parts, func(ctx context.Context, client clusterpb.QueryServiceClient, p part) (*clusterpb.CompleteResponse, error) {
		request := &clusterpb.CompleteRequest{Scopes: p.scopes, Prefix: c.prefix}
		if a.alone() {
			request.Limit = uint32(c.limit)
		}
		return client.Complete(ctx, request)
	}, func(_ part, response *clusterpb.CompleteResponse) error {
		for phrase, weight := range response.GetWeights() {
			weights[phrase] += weight
		}
		return nil
	})
	a.result.suggestions = rank.BestPhrases(weights, c.limit)
	return err
}
