package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/facet"
	"github.com/muster-search/muster/internal/weburl"
)

// ParseSite reads a host or a folder of one, as a person types or pastes it.
func ParseSite(text string) (*clusterpb.Site, error) {
	site := strings.TrimSpace(text)
	if !strings.Contains(site, "://") {
		site = "https://" + strings.TrimLeft(site, "*.")
	}
	url, err := weburl.Normalize(site)
	if err != nil {
		return nil, fmt.Errorf("%.100q is not a host or folder such as www.example.gov/news", text)
	}
	return &clusterpb.Site{Host: weburl.Domain(url), Path: strings.TrimRight(weburl.Path(url), "/*")}, nil
}

// addFilter reports whether the piece is a site: or filetype: operator. Several of one kind are alternatives.
func addFilter(f *clusterpb.Filter, p piece) bool {
	if p.quoted || p.title {
		return false
	}
	if value, ok := cutOperator(p.text, "site:"); ok {
		site, err := ParseSite(value)
		if err != nil {
			return false
		}
		i := slices.IndexFunc(f.Sites, func(s *clusterpb.SiteFilter) bool { return s.Excluded == p.excluded })
		if i < 0 {
			i, f.Sites = len(f.Sites), append(f.Sites, &clusterpb.SiteFilter{Excluded: p.excluded})
		}
		f.Sites[i].Sites = append(f.Sites[i].Sites, site)
		return true
	}
	value, ok := cutOperator(p.text, "filetype:")
	if ok {
		i := slices.IndexFunc(f.Facets, func(s *clusterpb.FacetFilter) bool { return s.Excluded == p.excluded })
		if i < 0 {
			i, f.Facets = len(f.Facets), append(f.Facets, &clusterpb.FacetFilter{Kind: clusterpb.FacetKind_FACET_KIND_FILE_TYPE, Excluded: p.excluded})
		}
		f.Facets[i].Values = append(f.Facets[i].Values, facet.FileType(value))
	}
	return ok
}
