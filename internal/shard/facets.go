package shard

import (
	"errors"
	"iter"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/facet"
	"github.com/muster-search/muster/internal/rank"
	"github.com/muster-search/muster/internal/sqlite"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// facetsWriter gathers the facets while pages are added.
type facetsWriter struct {
	clusterpb.ShardFacets
	numbers map[facet.Value]uint32
}

func (w *facetsWriter) add(page *musterv1.Page) {
	if w.numbers == nil {
		w.numbers = map[facet.Value]uint32{}
	}
	values := facet.Of(page)
	for _, v := range values {
		if _, ok := w.numbers[v]; !ok {
			w.numbers[v] = uint32(len(w.Texts))
			w.Kinds, w.Texts = append(w.Kinds, v.Kind), append(w.Texts, v.Text)
		}
		w.PageValues = append(w.PageValues, w.numbers[v])
	}
	w.PageSizes, w.Created = append(w.PageSizes, uint32(len(values))), append(w.Created, uint64(momentOf(page.GetCreated())))
}

func (w *facetsWriter) domains() []string {
	var domains []string
	for i, kind := range w.Kinds {
		if kind == clusterpb.FacetKind_FACET_KIND_DOMAIN {
			domains = append(domains, w.Texts[i])
		}
	}
	return domains
}

// facetTable is a shard's facets, with the place where each page's values start and the last one's end.
type facetTable struct {
	*clusterpb.ShardFacets
	starts []uint32
}

func (t *facetTable) weight() int { return 16*len(t.starts) + 4*len(t.PageValues) + 48*len(t.Texts) }

func (t *facetTable) of(page uint32) []uint32 { return t.PageValues[t.starts[page]:t.starts[page+1]] }

func (r *Reader) facetTable() (*facetTable, error) {
	return cached(r, cacheKey{kind: facetsKey}, func() (*facetTable, error) {
		t := &facetTable{ShardFacets: &clusterpb.ShardFacets{}, starts: make([]uint32, r.summary.GetPages()+1)}
		return t, r.row(selectTraits, facetsRow, func(row sqlite.Row) error {
			if err := proto.Unmarshal(row[0], t.ShardFacets); err != nil {
				return err
			}
			if len(t.PageSizes) != len(t.starts)-1 {
				return errors.New("the facets are not those of the shard's pages")
			}
			for page, size := range t.PageSizes {
				t.starts[page+1] = t.starts[page] + size
			}
			return nil
		})
	})
}

// filter drops the pages that a filter does not pass.
func (r *Reader) filter(pages pageSet, table *pageTable, f *clusterpb.Filter) error {
	for _, sites := range f.GetSites() {
		if err := r.filterSites(pages, sites); err != nil {
			return err
		}
	}
	if len(f.GetFacets()) == 0 && f.GetCreated() == nil && f.GetUpdated() == nil {
		return nil
	}
	facets, err := r.facetTable()
	if err != nil {
		return err
	}
	for _, by := range f.GetFacets() {
		named := make([]bool, len(facets.Texts))
		for i, kind := range facets.Kinds {
			named[i] = kind == by.GetKind() && slices.Contains(by.GetValues(), facets.Texts[i])
		}
		for page := range pages.all() {
			if slices.ContainsFunc(facets.of(page), func(value uint32) bool { return named[value] }) == by.GetExcluded() {
				pages.remove(page)
			}
		}
	}
	for page := range pages.all() {
		if !within(f.GetUpdated(), uint64(table.pages[page].Updated)) || !within(f.GetCreated(), facets.Created[page]) {
			pages.remove(page)
		}
	}
	return nil
}

func within(p *clusterpb.Period, moment uint64) bool {
	return p == nil || moment != 0 && p.GetSince() <= moment && moment < p.GetUntil()
}

// count returns the facets of some pages. scratch has a zero for each value, before and after.
func (t *facetTable) count(pages iter.Seq[uint32], table *pageTable, now rank.Moment, scratch []uint32) []*clusterpb.FacetCount {
	var seen []uint32
	var dated [2][len(facet.Spans)]uint32
	for page := range pages {
		for _, value := range t.of(page) {
			if scratch[value]++; scratch[value] == 1 {
				seen = append(seen, value)
			}
		}
		for i, moment := range [...]rank.Moment{table.pages[page].Updated, rank.Moment(t.Created[page])} {
			for j, span := range facet.Spans {
				if moment != 0 && moment+rank.Moment(span.Days)*rank.Day >= now {
					dated[i][j]++
				}
			}
		}
	}
	counts := make([]*clusterpb.FacetCount, len(seen))
	for i, value := range seen {
		counts[i], scratch[value] = &clusterpb.FacetCount{Kind: t.Kinds[value], Value: t.Texts[value], Count: scratch[value]}, 0
	}
	for i, kind := range [...]clusterpb.FacetKind{clusterpb.FacetKind_FACET_KIND_UPDATED, clusterpb.FacetKind_FACET_KIND_CREATED} {
		for j, n := range dated[i] {
			if n > 0 {
				counts = append(counts, &clusterpb.FacetCount{Kind: kind, Value: facet.Spans[j].Name, Count: n})
			}
		}
	}
	return counts
}
