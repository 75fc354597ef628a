package distributor

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/query"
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
	text  string
	query *clusterpb.Query
	// all requires every clause; relax drops that when nothing matches.
	all, relax  bool
	size, depth int
	// token says where the page starts. On the first page it has only the search's hash.
	token *clusterpb.PageToken
}

func newQuestion(request *musterv1.SearchRequest, limits Limits) (*question, error) {
	if length := utf8.RuneCountInString(request.GetQuery()); length > limits.QueryLength {
		return nil, status.Errorf(codes.InvalidArgument, "the query has %d characters; the limit is %d", length, limits.QueryLength)
	}
	parsed := query.Parse(request.GetQuery())
	if parsed.Typed > limits.QueryTerms {
		return nil, status.Errorf(codes.InvalidArgument, "the query has %d terms; the limit is %d", parsed.Typed, limits.QueryTerms)
	}
	size := cmp.Or(int(request.GetPageSize()), defaultPageSize)
	if size < 1 || size > maxPageSize {
		return nil, status.Errorf(codes.InvalidArgument, "page_size is %d; it must be from 1 to %d", size, maxPageSize)
	}
	q := &question{text: request.GetQuery(), query: parsed.Query, size: size, depth: limits.PagingDepth}
	switch request.GetMatch() {
	case musterv1.Match_MATCH_UNSPECIFIED, musterv1.Match_MATCH_AUTO:
		q.all = parsed.Words <= fewWords
		q.relax = q.all && len(q.query.GetClauses()) > 1
	case musterv1.Match_MATCH_ALL:
		q.all = true
	case musterv1.Match_MATCH_ANY:
	default:
		return nil, status.Errorf(codes.InvalidArgument, "match is %d; it must be auto, all or any", request.GetMatch())
	}
	return q, nil
}

// continueFrom sets where the page starts, from a token made for the same search of the same agency.
func (q *question) continueFrom(token, agency string) error {
	search := xxhash.Sum64String(fmt.Sprint(agency, "\x00", q.text, "\x00", q.all, q.relax))
	if token == "" {
		q.token = &clusterpb.PageToken{Search: search}
		return nil
	}
	q.token = &clusterpb.PageToken{}
	encoded, err := base64.RawURLEncoding.DecodeString(token[:min(len(token), maxToken)])
	if err != nil || len(token) > maxToken || proto.Unmarshal(encoded, q.token) != nil || q.token.GetOffset() == 0 {
		return status.Error(codes.InvalidArgument, "page_token is not the next_page_token of an answer")
	}
	if q.token.GetSearch() != search {
		return status.Error(codes.InvalidArgument, "page_token is from a search with another agency, query or match")
	}
	if q.start() >= q.depth {
		return status.Errorf(codes.InvalidArgument, "page_token is past the paging limit of %d hits", q.depth)
	}
	return nil
}

// start and end are the places in the order of hits that the page shows.
func (q *question) start() int { return int(q.token.GetOffset()) }
func (q *question) end() int   { return min(q.start()+q.size, q.depth) }

func (q *question) response(r *result, final bool) *musterv1.SearchResponse {
	response := &musterv1.SearchResponse{
		Hits: r.hits, Total: r.total, Relaxed: r.relaxed, Final: final,
		Coverage:     &musterv1.Coverage{Complete: len(r.plan.missing) == 0, Missing: r.plan.missing},
		IndexChanged: q.start() > 0 && q.token.GetIndex() != r.plan.covered.hash,
	}
	if q.end() < min(int(r.total), q.depth) {
		// Three numbers always encode.
		encoded, _ := proto.Marshal(&clusterpb.PageToken{Search: q.token.GetSearch(), Offset: uint32(q.end()), Index: r.plan.covered.hash})
		response.NextPageToken = base64.RawURLEncoding.EncodeToString(encoded)
	}
	return response
}
