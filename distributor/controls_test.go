package distributor

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// clinic is one agency, with a domain on each of two droplets.
func clinic(t *testing.T) *rig {
	t.Helper()
	r := newRig(t, patient, 0, 0)
	var many []*musterv1.Page
	for i := range 10 {
		many = append(many, &musterv1.Page{Url: fmt.Sprint("https://a.gov/d/", i), Title: "Diabetes care", Body: fmt.Sprint("Insulin and diet, part ", i)})
	}
	r.publish("a.gov", r.shard(append(many, &musterv1.Page{Url: "https://a.gov/typo", Title: "Notes", Body: "On diabtes."}), 0))
	r.publish("b.gov", r.shard([]*musterv1.Page{
		{Url: "https://b.gov/staff/roster", Title: "Confidential roster", Body: "Diet of the staff."},
		{Url: "https://b.gov/apart", Body: "The blood bank tests sugar daily for you"},
		{Url: "https://b.gov/beside", Body: "The bank tests blood sugar daily for you"},
	}, 1))
	r.agency("clinic", &musterv1.Scope{Domain: "a.gov"}, &musterv1.Scope{Domain: "b.gov"})
	return r
}

func (r *rig) ask(text string) *musterv1.SearchResponse {
	r.t.Helper()
	return r.search(&musterv1.SearchRequest{Agency: "clinic", Query: text})
}

func (r *rig) suggestions(text string) []string {
	r.t.Helper()
	response, err := r.Suggest(r.t.Context(), &musterv1.SuggestRequest{Agency: "clinic", Query: text})
	r.check(err)
	return response.GetSuggestions()
}

func TestWordsSideBySideRankFirst(t *testing.T) {
	if hits := clinic(t).ask("blood sugar").GetHits(); len(hits) != 2 || hits[0].GetUrl() != "https://b.gov/beside" || hits[0].GetScore() <= hits[1].GetScore() {
		t.Errorf("got %v", hits)
	}
}

func TestCorrections(t *testing.T) {
	r := clinic(t)
	for text, want := range map[string]struct {
		correction string
		applied    bool
		total      uint32
	}{
		"insulin":                        {"", false, 10},
		"insluin":                        {"insulin", true, 10},
		"Diet isnluin site:a.gov":        {"Diet insulin site:a.gov", true, 10},
		"diabtes":                        {"diabetes", false, 1},
		`"insluin"`:                      {"", false, 0},
		"insluin roster":                 {"", false, 1},
		"insluin rostre":                 {"insulin roster", true, 11},
		"blood sugar bank daily insluin": {"blood sugar bank daily insulin", false, 2},
	} {
		got := r.ask(text)
		if got.GetCorrection().GetQuery() != want.correction || got.GetCorrection().GetApplied() != want.applied || got.GetTotal() != want.total {
			t.Errorf("%q: got %v and %d hits, want %v", text, got.GetCorrection(), got.GetTotal(), want)
		}
	}
}

func TestATakenDownPageVanishesFromEverything(t *testing.T) {
	r := clinic(t)
	const url = "https://b.gov/staff/roster"
	r.control("clinic", &musterv1.Controls{
		BestBets:      []*musterv1.BestBet{{Url: url, Title: "Roster"}},
		RoutedQueries: []*musterv1.RoutedQuery{{Url: url, Keywords: []string{"roster"}}},
	})
	token := r.search(&musterv1.SearchRequest{Agency: "clinic", Query: "diet", PageSize: 1}).GetNextPageToken()
	traces := func() []bool {
		later := r.search(&musterv1.SearchRequest{Agency: "clinic", Query: "diet", PageToken: token})
		return []bool{
			r.ask("roster").GetTotal() > 0, r.ask("roster").GetBestBets() != nil, r.ask("roster").GetRouteTo() != "", r.suggestions("confi") != nil,
			r.ask("confidental").GetCorrection() != nil, r.ask("blood sugar bank confidental").GetCorrection() != nil,
			later.GetTotal() == 11, !later.GetIndexChanged(),
		}
	}
	if got := traces(); slices.Contains(got, false) {
		t.Errorf("before: %v", got)
	}
	r.takeDown("b.gov", &musterv1.Takedown{Path: "/staff/", Folder: true})
	if got := traces(); slices.Contains(got, true) {
		t.Errorf("after: %v", got)
	}
}

func TestBestBetsAndRoutes(t *testing.T) {
	r := clinic(t)
	r.control("clinic", &musterv1.Controls{
		BestBets: []*musterv1.BestBet{
			{Url: "https://x.gov/described", Title: "One", Description: "All about insulin pumps."},
			{Url: "https://x.gov/titled", Title: "Insulin prices"},
			{Url: "https://x.gov/keyed", Title: "Pumps", Keywords: []string{"INSULIN", "Form W-2"}, KeywordsOnly: true},
			{Url: "https://x.gov/off", Title: "Diet", Inactive: true},
			{Url: "https://x.gov/over", Title: "Diet", EndDate: "2001-01-01"},
			{Url: "https://x.gov/early", Title: "Diet", StartDate: "2999-01-01"},
		},
		RoutedQueries: []*musterv1.RoutedQuery{{Url: "https://x.gov/jobs", Keywords: []string{"Job openings"}}},
	})
	for text, want := range map[string]string{
		"insulin": "keyed titled", "insluin": "keyed titled", "the pump": "described", "form w2": "keyed", "diet": "", "insulin diet": "", "": "",
	} {
		var got []string
		for _, pick := range r.ask(text).GetBestBets() {
			got = append(got, strings.TrimPrefix(pick.GetUrl(), "https://x.gov/"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, want %s", text, got, want)
		}
	}
	if r.ask(" job  OPENINGS?").GetRouteTo() != "https://x.gov/jobs" || r.ask("job").GetRouteTo() != "" {
		t.Error("only the whole keyword is to be routed")
	}
	if got := r.search(&musterv1.SearchRequest{Agency: "clinic", Query: "insulin", Offset: 5}); got.GetBestBets() != nil || len(got.GetHits()) != 5 {
		t.Errorf("a later page: %v", got)
	}
}

func TestAccessKeysAndTheRateLimit(t *testing.T) {
	r := clinic(t)
	r.control("clinic", &musterv1.Controls{AccessKeys: []string{"sesame="}, RateLimit: 1})
	for _, agency := range []string{"clinic", "a.gov"} {
		_, err := r.Search(t.Context(), &musterv1.SearchRequest{Agency: agency})
		wantCode(t, err, codes.Unauthenticated, "access_key is missing")
		_, err = r.Suggest(t.Context(), &musterv1.SuggestRequest{Agency: agency, AccessKey: "sesame"})
		wantCode(t, err, codes.Unauthenticated, "access_key is wrong")
		r.search(&musterv1.SearchRequest{Agency: agency, AccessKey: "sesame="})
	}
	var err error
	for i := 0; i < 100 && err == nil; i++ {
		_, err = r.Search(t.Context(), &musterv1.SearchRequest{Agency: "clinic", AccessKey: "sesame="})
	}
	wantCode(t, err, codes.ResourceExhausted, "rate limit of 1")
}
