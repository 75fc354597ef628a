// Package door is what the Search.gov API and the results page share: their way to an agency's
// searches, and the parameters that both take.
package door

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A Finder returns the site of an agency's id or alias, or nil.
type Finder func(affiliate string) Site

// Keyless is for the routes that take no access key, which an agency may close.
func (find Finder) Keyless(affiliate string) Site {
	if site := find(affiliate); site != nil && !site.Agency().GetResultsPage().GetOff() {
		return site
	}
	return nil
}

// A Site is one agency, as one snapshot of the catalog has it. Only Accepts looks at an access key.
type Site interface {
	Agency() *musterv1.Agency
	Accepts(key string) bool
	// Overlaps reports whether the agency has any part of a host or folder.
	Overlaps(site string) bool
	// Route returns the URL to which a query is routed, or "".
	Route(query string) string
	// BetsTitled returns the best bets whose titles start with some text.
	BetsTitled(prefix string) []*musterv1.BestBet

	// Search gives update, unless that is nil, the provisional answers before the final one.
	Search(ctx context.Context, request *musterv1.SearchRequest, update func(*musterv1.SearchResponse) error) (*musterv1.SearchResponse, error)
	Suggest(ctx context.Context, typed string) ([]string, error)
	// Related returns other queries that begin with the one just searched, if they can be had.
	Related(ctx context.Context, query string) []string
	Click(query string)
}

// RetryAfter is how long a caller who was refused for load should wait.
const RetryAfter = time.Second

// Status returns the HTTP status for a search's error, having set the headers that go with it.
func Status(w http.ResponseWriter, err error) int {
	if status.Code(err) == codes.ResourceExhausted {
		w.Header().Set("Retry-After", strconv.Itoa(int(RetryAfter.Seconds())))
		w.Header().Set("Access-Control-Expose-Headers", "Retry-After")
	}
	return runtime.HTTPStatusFromCode(status.Code(err))
}
