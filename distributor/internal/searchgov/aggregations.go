package searchgov

import (
	"slices"
	"time"

	"github.com/muster-search/muster/distributor/internal/door"
	"github.com/muster-search/muster/internal/facet"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const maxRows = 10

// An aggregation has one key, the field's name.
type aggregation map[string][]row

type row struct {
	Key   string `json:"agg_key"`
	Count uint32 `json:"doc_count"`
	*span
}

type span struct {
	To       int64  `json:"to"`
	From     int64  `json:"from"`
	ToText   string `json:"to_as_string"`
	FromText string `json:"from_as_string"`
}

// aggregations is nil if the facets were not counted.
func aggregations(found *musterv1.SearchResponse, now time.Time) []aggregation {
	if found == nil || slices.Contains(found.GetShed(), musterv1.Shed_SHED_FACETS) {
		return nil
	}
	values := map[string][]*musterv1.FacetValue{}
	for _, f := range found.GetFacets() {
		values[f.GetName()] = f.GetValues()
	}
	all := []aggregation{}
	add := func(name string, rows []row) {
		if len(rows) > 0 {
			all = append(all, aggregation{name: rows})
		}
	}
	for _, f := range door.Facets {
		var rows []row
		for _, v := range values[f.Name][:min(len(values[f.Name]), maxRows)] {
			key := v.GetValue()
			if f.Parameter == "mime_type" {
				key = facet.MediaType(key)
			}
			rows = append(rows, row{Key: key, Count: v.GetCount()})
		}
		add(f.Parameter, rows)
	}
	add("created", dateRows(values["created"], now.UTC()))
	add("changed", dateRows(values["updated"], now.UTC()))
	return all
}

func dateRows(values []*musterv1.FacetValue, now time.Time) (rows []row) {
	const layout = "1/2/2006"
	for i, s := range facet.Spans {
		if at := slices.IndexFunc(values, func(v *musterv1.FacetValue) bool { return v.GetValue() == s.Name }); at >= 0 {
			from := now.Truncate(24*time.Hour).AddDate(0, 0, -s.Days)
			rows = append(rows, row{
				[len(facet.Spans)]string{"Last Week", "Last Month", "Last Year"}[i], values[at].GetCount(),
				&span{now.UnixMilli(), from.UnixMilli(), now.Format(layout), from.Format(layout)},
			})
		}
	}
	return rows
}
