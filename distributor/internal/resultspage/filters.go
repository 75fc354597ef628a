package resultspage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/muster-search/muster/distributor/internal/door"
	"github.com/muster-search/muster/internal/facet"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// shownValues is how many of a group's values are in view, and mostValues how many there are with those folded away.
const shownValues, mostValues = 8, 50

// A group is the ways to narrow a search by one facet.
type group struct {
	Name         string
	Values, More []link
}

// filters are the parameters that narrow a search to a facet's values.
var filters = append([]door.Facet{{Parameter: "domain", Name: "domain"}, {Parameter: "tbs", Name: "updated"}, {Parameter: "language", Name: "language"}}, door.Facets[:]...)

func (w *words) value(parameter, value string) link {
	switch parameter {
	case "language":
		if name, ok := languages[value]; ok {
			return link{Text: name, Language: value}
		}
	case "mime_type":
		if value = facet.FileType(value); value != facet.HTML {
			return link{Text: strings.ToUpper(value)}
		}
		return link{Text: w.labels[value]}
	case "tbs":
		return link{Text: cmp.Or(w.labels[value], value)}
	}
	return link{Text: value}
}

// groups leaves out the values that every hit has, which would narrow nothing.
func (q *inquiry) groups(found *musterv1.SearchResponse) (groups []group) {
	for _, f := range filters {
		at := slices.IndexFunc(found.GetFacets(), func(counted *musterv1.Facet) bool { return counted.GetName() == f.Name })
		if at < 0 {
			continue
		}
		values := found.GetFacets()[at].GetValues()
		if f.Parameter == "tbs" {
			values = periodsOf(values)
		}
		var links []link
		for _, v := range values {
			// A comma would make a list of a value.
			if v.GetCount() < found.GetTotal() && !strings.Contains(v.GetValue(), ",") && len(links) < mostValues {
				l := q.words.value(f.Parameter, v.GetValue())
				l.URL, l.Count = q.link(f.Parameter, v.GetValue()), number(v.GetCount())
				links = append(links, l)
			}
		}
		shown := len(links)
		if shown > shownValues+1 {
			shown = shownValues
		}
		if shown > 0 {
			groups = append(groups, group{q.words.labels[f.Parameter], links[:shown], links[shown:]})
		}
	}
	return groups
}

// periodsOf gives the date facet's values as those of tbs, the shortest first.
func periodsOf(values []*musterv1.FacetValue) (periods []*musterv1.FacetValue) {
	for i, span := range facet.Spans {
		if at := slices.IndexFunc(values, func(v *musterv1.FacetValue) bool { return v.GetValue() == span.Name }); at >= 0 {
			periods = append(periods, &musterv1.FacetValue{Value: [len(facet.Spans)]string{"w", "m", "y"}[i], Count: values[at].GetCount()})
		}
	}
	return periods
}

// chips returns a link that lifts each filter in force, and one that lifts them all.
func (q *inquiry) chips() (chips []link, unfiltered string) {
	var all []string
	add := func(parameter, label string, values ...string) {
		if len(values) > 0 {
			chips, all = append(chips, link{Text: label + ": " + strings.Join(values, ", "), URL: q.link(parameter, "")}), append(all, parameter, "")
		}
	}
	add("sitelimit", q.words.labels["sitelimit"], q.Sites("sitelimit", q.site)...)
	add("siteexclude", q.words.Except, q.Sites("siteexclude", q.site)...)
	for _, f := range filters {
		var names []string
		for _, value := range q.List(f.Parameter) {
			if f.Parameter != "tbs" || periods[q.Get("tbs")] != 0 {
				names = append(names, q.words.value(f.Parameter, value).Text)
			}
		}
		add(f.Parameter, q.words.labels[f.Parameter], names...)
	}
	for _, bound := range [...][2]string{{"since_date", q.words.Since}, {"until_date", q.words.Until}} {
		if t, _ := q.date(bound[0]); !t.IsZero() {
			add(bound[0], bound[1], q.words.date(t))
		}
	}
	return chips, q.link(all...)
}
