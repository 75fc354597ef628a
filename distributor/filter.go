package distributor

import (
	"cmp"
	"math"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/facet"
	"github.com/muster-search/muster/internal/query"
	"github.com/muster-search/muster/internal/rank"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	maxFilterValues = 256
	// maxFacetValues is how many values of a facet an answer has. Domains are not limited.
	maxFacetValues = 100
)

// filterOf returns the filter that a request's fields ask for.
func filterOf(r *musterv1.SearchRequest) (f *clusterpb.Filter, err error) {
	given := 0
	for _, values := range [...][]string{
		r.GetSite(), r.GetExcludeSite(), r.GetDomain(), r.GetFileType(), r.GetLanguage(), r.GetTags(), r.GetAudience(), r.GetContentType(),
		r.GetCustom1(), r.GetCustom2(), r.GetCustom3(),
	} {
		given += len(values)
	}
	if given > maxFilterValues {
		return nil, status.Errorf(codes.InvalidArgument, "the filters have %d values; the limit is %d", given, maxFilterValues)
	}
	f = &clusterpb.Filter{}
	for i, texts := range [...][]string{r.GetSite(), r.GetExcludeSite()} {
		sites := &clusterpb.SiteFilter{Excluded: i == 1}
		for _, text := range texts {
			site, err := query.ParseSite(text)
			if err != nil {
				return nil, status.Error(codes.InvalidArgument, err.Error())
			}
			sites.Sites = append(sites.Sites, site)
		}
		if len(texts) > 0 {
			f.Sites = append(f.Sites, sites)
		}
	}
	for _, value := range facet.Values(r.GetDomain(), r.GetFileType(), r.GetLanguage(), r) {
		if len(f.Facets) == 0 || f.Facets[len(f.Facets)-1].Kind != value.Kind {
			f.Facets = append(f.Facets, &clusterpb.FacetFilter{Kind: value.Kind})
		}
		last := f.Facets[len(f.Facets)-1]
		last.Values = append(last.Values, value.Text)
	}
	if f.Updated, err = periodOf("updated", r.GetUpdatedSince(), r.GetUpdatedUntil()); err != nil {
		return nil, err
	}
	f.Created, err = periodOf("created", r.GetCreatedSince(), r.GetCreatedUntil())
	return f, err
}

func periodOf(name, since, until string) (*clusterpb.Period, error) {
	if since == "" && until == "" {
		return nil, nil
	}
	p := &clusterpb.Period{Until: math.MaxUint64}
	if since != "" {
		day, err := time.Parse(time.DateOnly, since)
		if err != nil {
			return nil, status.Errorf(codes.InvalidArgument, "%s_since is %.40q; it must be a day such as 2030-01-31", name, since)
		}
		p.Since = uint64(rank.MomentOf(day))
	}
	if until != "" {
		day, err := time.Parse(time.DateOnly, until)
		if err != nil {
			return nil, status.Errorf(codes.InvalidArgument, "%s_until is %.40q; it must be a day such as 2030-01-31", name, until)
		}
		p.Until = uint64(rank.MomentOf(day) + rank.Day)
	}
	if p.Until <= p.Since {
		return nil, status.Errorf(codes.InvalidArgument, "%[1]s_until is before %[1]s_since", name)
	}
	return p, nil
}

// publicFacets groups and orders the counts.
func publicFacets(counts []*clusterpb.FacetCount) []*musterv1.Facet {
	slices.SortFunc(counts, func(a, b *clusterpb.FacetCount) int {
		return cmp.Or(cmp.Compare(a.GetKind(), b.GetKind()), cmp.Compare(b.GetCount(), a.GetCount()), cmp.Compare(a.GetValue(), b.GetValue()))
	})
	var facets []*musterv1.Facet
	for i, c := range counts {
		if i == 0 || c.GetKind() != counts[i-1].GetKind() {
			facets = append(facets, &musterv1.Facet{Name: facet.Name(c.GetKind())})
		}
		if f := facets[len(facets)-1]; len(f.Values) < maxFacetValues || c.GetKind() == clusterpb.FacetKind_FACET_KIND_DOMAIN {
			f.Values = append(f.Values, &musterv1.FacetValue{Value: c.GetValue(), Count: c.GetCount()})
		}
	}
	return facets
}
