package rank

import (
	"slices"

	"github.com/muster-search/muster/internal/clusterpb"
)

// Sum adds up the counts of all an agency's shards. Copies count once, under the facets of the one
// that is shown. The facets come in no order.
func Sum(parts ...*clusterpb.Counts) *clusterpb.Counts {
	type value struct {
		kind clusterpb.FacetKind
		text string
	}
	sum := &clusterpb.Counts{}
	places := map[value]*clusterpb.FacetCount{}
	add := func(facets []*clusterpb.FacetCount) {
		for _, f := range facets {
			v := value{f.GetKind(), f.GetValue()}
			if places[v] == nil {
				places[v] = &clusterpb.FacetCount{Kind: v.kind, Value: v.text}
				sum.Facets = append(sum.Facets, places[v])
			}
			places[v].Count += f.GetCount()
		}
	}
	var contents []uint64
	shown := map[uint64]*clusterpb.Copy{}
	for _, part := range parts {
		sum.Total += part.GetTotal()
		add(part.GetFacets())
		contents = append(contents, part.GetRepeatedContents()...)
		for _, c := range part.GetCopies() {
			if other := shown[c.GetKey().GetContent()]; other == nil || Compare(c.GetKey(), other.GetKey()) < 0 {
				shown[c.GetKey().GetContent()] = c
			}
		}
	}
	slices.Sort(contents)
	sum.Total += uint32(len(slices.Compact(contents)))
	for _, c := range shown {
		add(c.GetFacets())
	}
	return sum
}

// Repeated returns, in order, the content hashes that occur more than once in all the lists together.
func Repeated(lists ...[]uint64) []uint64 {
	all := slices.Concat(lists...)
	slices.Sort(all)
	var repeated []uint64
	for i := 1; i < len(all); i++ {
		if all[i] != 0 && all[i] == all[i-1] && (i == 1 || all[i] != all[i-2]) {
			repeated = append(repeated, all[i])
		}
	}
	return repeated
}
