package distributor

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/query"
	"github.com/muster-search/muster/internal/rank"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	defaultPageSize = 10
	maxPageSize     = 100
	// fewWords is the most words that MATCH_AUTO requires all of.
	fewWords = 3
	// maxToken is well past the length of any real page token.
	maxToken = 200
)

// question is a request, checked and parsed.
type question struct {
	request *musterv1.SearchRequest
	rules   *rules
	filter  *clusterpb.Filter
	typed   *wording
	// start is the place of the page's first hit in the order of hits.
	start, size, depth int
	// token is the request's. Without one, it has only the search's hash and the date.
	token *clusterpb.PageToken

	// The optional work: facets, spelling and, unless bare, snippets. shed lists what was asked for and is left out.
	facets, spell, bare bool
	shed                []musterv1.Shed
}

// wording is the query as typed, or as corrected. Its filter includes the request's.
type wording struct {
	query.Parsed
	text string
	// all requires every clause; relax drops that when nothing matches.
	all, relax bool
	// corrected has the words that were put in.
	corrected []string
}

func checkLength(text string, limits Limits) error {
	if length := utf8.RuneCountInString(text); length > limits.QueryLength {
		return status.Errorf(codes.InvalidArgument, "the query has %d characters; the limit is %d", length, limits.QueryLength)
	}
	return nil
}

// newQuestion reads a request to the agency with the given id and rules.
func newQuestion(request *musterv1.SearchRequest, agency string, r *rules, limits Limits, now time.Time) (*question, error) {
	if err := checkLength(request.GetQuery(), limits); err != nil {
		return nil, err
	}
	q := &question{
		request: request, rules: r, start: int(request.GetOffset()), size: cmp.Or(int(request.GetPageSize()), defaultPageSize),
		depth: limits.PagingDepth, facets: request.GetFacets(), spell: !request.GetVerbatim(),
	}
	var err error
	if q.filter, err = filterOf(request); err != nil {
		return nil, err
	}
	q.typed = q.word(request.GetQuery())
	switch {
	case q.typed.Typed > limits.QueryTerms:
		return nil, status.Errorf(codes.InvalidArgument, "the query has %d terms; the limit is %d", q.typed.Typed, limits.QueryTerms)
	case q.size < 1 || q.size > maxPageSize:
		return nil, status.Errorf(codes.InvalidArgument, "page_size is %d; it must be from 1 to %d", q.size, maxPageSize)
	case q.start < 0 || q.start >= q.depth:
		return nil, status.Errorf(codes.InvalidArgument, "offset is %d; it must be from 0 to %d, as paging is limited to %d hits", q.start, q.depth-1, q.depth)
	case musterv1.Match_name[int32(request.GetMatch())] == "":
		return nil, status.Errorf(codes.InvalidArgument, "match is %d; it must be auto, all or any", request.GetMatch())
	case musterv1.Sort_name[int32(request.GetSort())] == "":
		return nil, status.Errorf(codes.InvalidArgument, "sort is %d; it must be relevance or date", request.GetSort())
	}
	return q, q.readToken(agency, now)
}

func (q *question) word(text string) *wording {
	w := &wording{Parsed: q.rules.thesaurus.Parse(text), text: text}
	switch q.request.GetMatch() {
	case musterv1.Match_MATCH_ALL:
		w.all = true
	case musterv1.Match_MATCH_ANY:
		for _, clause := range w.Query.GetClauses() {
			clause.Required = false
		}
	default:
		w.all = w.Words <= fewWords
		w.relax = w.all && len(w.Query.GetClauses()) > 1
	}
	// The request's filters narrow a query, but do not make one of a blank.
	if !w.Empty() {
		proto.Merge(w.Filter, q.filter)
	}
	return w
}

// readToken sets where the page starts, from a token made for the same search of the same agency.
func (q *question) readToken(agency string, now time.Time) error {
	// A filter has only valid text, and so always encodes.
	filter, _ := proto.MarshalOptions{Deterministic: true}.Marshal(q.filter)
	search := xxhash.Sum64(fmt.Appendf(filter, "\x00%s\x00%s\x00%d %t %t", agency, q.typed.text,
		cmp.Or(q.request.GetMatch(), musterv1.Match_MATCH_AUTO), q.request.GetSort() == musterv1.Sort_SORT_DATE, q.request.GetVerbatim()))
	token := q.request.GetPageToken()
	if token == "" {
		// Ages are measured from midnight, so that a day's answers agree and can be cached.
		today := rank.MomentOf(now) / rank.Day * rank.Day
		q.token = &clusterpb.PageToken{Search: search, Now: uint64(today)}
		return nil
	}
	q.token = &clusterpb.PageToken{}
	encoded, err := base64.RawURLEncoding.DecodeString(token[:min(len(token), maxToken)])
	if err != nil || len(token) > maxToken || proto.Unmarshal(encoded, q.token) != nil || q.token.GetOffset() == 0 {
		return status.Error(codes.InvalidArgument, "page_token is not the next_page_token of an answer")
	}
	if q.token.GetSearch() != search {
		return status.Error(codes.InvalidArgument, "page_token is from a search with another agency, query, match, sort or filter")
	}
	if q.start, q.spell = int(q.token.GetOffset()), q.token.GetCorrected(); q.start >= q.depth {
		return status.Errorf(codes.InvalidArgument, "page_token is past the paging limit of %d hits", q.depth)
	}
	return nil
}

func (q *question) end() int { return min(q.start+q.size, q.depth) }

// response shares the result's hits and facets, which may be cached and must not be changed.
func (q *question) response(r *result, final bool) *musterv1.SearchResponse {
	rules := r.covered.rulesHash + q.rules.synonyms
	response := &musterv1.SearchResponse{
		Hits: r.hits, Total: r.total, Relaxed: r.relaxed, Correction: r.correction, Facets: r.facets, Shed: r.shed, Final: final, Coverage: r.coverage(),
		IndexChanged: q.token.GetOffset() > 0 && (q.token.GetIndex() != r.covered.hash || q.token.GetRules() != rules),
	}
	if q.end() < min(int(r.total), q.depth) {
		// Numbers always encode.
		encoded, _ := proto.Marshal(&clusterpb.PageToken{
			Search: q.token.GetSearch(), Offset: uint32(q.end()), Index: r.covered.hash, Rules: rules, Now: q.token.GetNow(), Corrected: r.correction.GetApplied(),
		})
		response.NextPageToken = base64.RawURLEncoding.EncodeToString(encoded)
	}
	return response
}
