package console

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"strconv"

	"github.com/muster-search/muster/internal/searchreport"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

type analytics struct {
	*musterv1.GetAnalyticsResponse
	// Period is the days that were asked for, and Periods those on offer.
	Period           string
	Periods          []string
	Searches, Clicks chart
}

// A chart has a bar for each day. Its lengths are percentages.
type chart struct {
	Description, First, Last string
	Top, Half                uint64
	Bars                     []bar
}

type bar struct {
	Label               string
	X, Width, Y, Height float64
	PartY, PartHeight   float64
}

func (v *visit) readAnalytics(limit uint32) (*musterv1.GetAnalyticsResponse, error) {
	a, err := v.agency("Analytics")
	if err != nil {
		return nil, err
	}
	days, err := strconv.ParseUint(cmp.Or(v.Parameter("days"), "0"), 10, 16)
	if err != nil {
		return nil, invalid("days must be a whole number")
	}
	return v.admin.Analytics.GetAnalytics(v.Context(), &musterv1.GetAnalyticsRequest{Agency: a.GetId(), Days: uint32(days), Limit: limit})
}

func (v *visit) analytics() (analytics, error) {
	a, err := v.readAnalytics(10)
	if err != nil {
		return analytics{}, err
	}
	a.Latest = a.GetLatest()[:min(len(a.GetLatest()), 10)]
	return analytics{
		GetAnalyticsResponse: a, Period: cmp.Or(v.Parameter("days"), "30"), Periods: []string{"7", "30", "90"},
		Searches: chartOf(a.GetDays(), "searches", (*musterv1.Usage).GetSearches, (*musterv1.Usage).GetNoHits),
		Clicks:   chartOf(a.GetDays(), "clicks", (*musterv1.Usage).GetClicks, func(*musterv1.Usage) uint64 { return 0 }),
	}, nil
}

func chartOf(days []*musterv1.DayUsage, what string, whole, part func(*musterv1.Usage) uint64) chart {
	busiest := days[len(days)-1]
	for _, d := range days {
		if whole(d.GetUsage()) > whole(busiest.GetUsage()) {
			busiest = d
		}
	}
	most := whole(busiest.GetUsage())
	// The axis ends at a round number whose half is whole.
	step := 2 * uint64(math.Pow10(max(len(strconv.FormatUint(most/3, 10))-1, 0)))
	top := max((most+step-1)/step, 1) * step
	c := chart{
		Description: fmt.Sprintf("A bar chart of %s by day. The most was %d, on %s.", what, most, busiest.GetDay()),
		First:       days[0].GetDay(), Last: days[len(days)-1].GetDay(), Top: top, Half: top / 2,
	}
	width := 100 / float64(len(days))
	for i, d := range days {
		height, partHeight := 100*float64(whole(d.GetUsage()))/float64(top), 100*float64(part(d.GetUsage()))/float64(top)
		c.Bars = append(c.Bars, bar{
			Label: fmt.Sprintf("%s: %d %s", d.GetDay(), whole(d.GetUsage()), what),
			X:     (float64(i) + 0.12) * width, Width: 0.76 * width, Y: 100 - height, Height: height, PartY: 100 - partHeight, PartHeight: partHeight,
		})
	}
	return c
}

func (v *visit) analyticsCSV(w http.ResponseWriter) error {
	table, err := searchreport.ParseTable(v.Parameter("table"))
	if err != nil {
		return invalid("%v", err)
	}
	a, err := v.readAnalytics(searchreport.AllQueries)
	if err != nil {
		return err
	}
	download(w, a.GetAgency(), string(table))
	return table.CSV(w, a)
}
