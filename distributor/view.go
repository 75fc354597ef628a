package distributor

import (
	"crypto/subtle"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/controls"
	"github.com/muster-search/muster/internal/query"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// viewedShards bounds the views that are kept, by the shards that they list.
const viewedShards = 100_000

// view is an agency, or a single host, as one snapshot of the catalog has it, prepared for searching.
type view struct {
	snapshot *catalog.Snapshot
	agency   *musterv1.Agency
	index    *index
	// host says that it is no agency, but a single host.
	host bool
	// keys are those of which a search must give one, if there are any.
	keys []string
	*rules
}

// rules are an agency's controls, compiled.
type rules struct {
	source    *musterv1.Controls
	thesaurus query.Thesaurus
	// synonyms is a hash of the thesaurus.
	synonyms uint64
	picks    *controls.Picks
	// limiter is nil where there is no rate limit.
	limiter *rate.Limiter
}

func newRules(c *musterv1.Controls) *rules {
	r := &rules{source: c, thesaurus: query.NewThesaurus(c.GetSynonyms()), picks: controls.NewPicks(c)}
	for _, set := range c.GetSynonyms() {
		r.synonyms = r.synonyms*31 + xxhash.Sum64String(strings.Join(set.GetPhrases(), "\x00"))
	}
	if limit := c.GetRateLimit(); limit > 0 {
		r.limiter = rate.NewLimiter(rate.Limit(limit), int(limit))
	}
	return r
}

// views finds agencies by name, and keeps what it prepared until the catalog changes.
type views struct {
	catalog *catalog.Catalog
	byID    *otter.Cache[string, *view]
}

func newViews(c *catalog.Catalog) views {
	return views{c, otter.Must(&otter.Options[string, *view]{
		MaximumWeight: viewedShards,
		Weigher:       func(_ string, v *view) uint32 { return uint32(1 + v.index.size) },
		Executor:      runNow,
	})}
}

func (vs views) get(name string) (*view, error) {
	if name == "" {
		return nil, status.Error(codes.InvalidArgument, "agency is missing: give an agency's id or alias, or a catalogued host")
	}
	snapshot, id := vs.catalog.Snapshot(), name
	named, isAgency := snapshot.Agency(name)
	if isAgency {
		id = named.GetId()
	} else if host, err := weburl.Host(name); err == nil {
		id = host
	}
	old, _ := vs.byID.GetIfPresent(id)
	if old != nil && old.snapshot == snapshot {
		return old, nil
	}
	resolved, ok := snapshot.Resolve(name)
	if !ok {
		return nil, status.Errorf(codes.NotFound, "unknown agency %.100q: it is no agency's id or alias, and no catalogued host", name)
	}
	c := resolved.Agency.GetControls()
	v := &view{snapshot: snapshot, agency: resolved.Agency, index: newIndex(resolved), host: !isAgency, keys: c.GetAccessKeys()}
	if !isAgency {
		v.keys = hostKeys(snapshot.AgenciesOf(id))
	}
	if old != nil && old.source == c {
		v.rules = old.rules
	} else {
		v.rules = newRules(c)
	}
	vs.byID.Set(id, v)
	return v, nil
}

// hostKeys keeps a search of one host from being a way round its agencies' keys.
func hostKeys(agencies []*musterv1.Agency) []string {
	var keys []string
	for _, agency := range agencies {
		if len(agency.GetControls().GetAccessKeys()) == 0 {
			return nil
		}
		keys = append(keys, agency.GetControls().GetAccessKeys()...)
	}
	return keys
}

// admit returns the view for a request that has the right key and is within the agency's rate limit.
func (vs views) admit(agency, key string) (*view, error) {
	v, err := vs.get(agency)
	if err == nil {
		err = v.checkKey(key)
	}
	if err == nil {
		err = v.throttle()
	}
	return v, err
}

func (v *view) checkKey(key string) error {
	if len(v.keys) > 0 && !slices.ContainsFunc(v.keys, func(k string) bool { return subtle.ConstantTimeCompare([]byte(k), []byte(key)) == 1 }) {
		if key == "" {
			return status.Errorf(codes.Unauthenticated, "access_key is missing, and %s needs one", v.agency.GetId())
		}
		return status.Error(codes.Unauthenticated, "access_key is wrong")
	}
	return nil
}

func (v *view) throttle() error {
	if v.limiter != nil && !v.limiter.Allow() {
		return overloaded("%s is over its rate limit of %d searches a second", v.agency.GetId(), v.source.GetRateLimit())
	}
	return nil
}

func (v *view) route(query string) string {
	if url := v.picks.Route(query); url != "" && !v.takenDown(url) {
		return url
	}
	return ""
}

func (v *view) takenDown(url string) bool {
	domain, _ := v.snapshot.Domain(weburl.Domain(url))
	return controls.TakenDown(domain.GetTakedowns(), url)
}
