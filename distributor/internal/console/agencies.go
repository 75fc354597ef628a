package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/muster-search/muster/distributor/internal/web"
	"github.com/muster-search/muster/internal/logo"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

type overview struct {
	Problems         []*musterv1.Problem
	MoreProblems     int
	Agencies         listing[*musterv1.AgencySummary]
	Crawling, Up, Of int
}

func (v *visit) overview() (overview, error) {
	v.Title, v.Section = "Agencies", "agencies"
	s, err := v.admin.Catalog.GetStatus(v.Context(), &musterv1.GetStatusRequest{})
	shown := min(len(s.GetProblems()), 10)
	o := overview{
		Problems: s.GetProblems()[:shown], MoreProblems: len(s.GetProblems()) - shown, Of: len(s.GetDroplets()),
		Agencies: listingOf(v, s.GetAgencies(), func(a *musterv1.AgencySummary) string { return a.GetAgency().GetId() + " " + a.GetAgency().GetName() }),
	}
	for _, c := range s.GetCrawls() {
		if c.GetCrawl().GetState() == musterv1.CrawlState_CRAWL_STATE_RUNNING {
			o.Crawling++
		}
	}
	for _, d := range s.GetDroplets() {
		if d.GetDroplet().GetState() == musterv1.DropletState_DROPLET_STATE_UP {
			o.Up++
		}
	}
	return o, err
}

func (v *visit) addAgency() (string, error) {
	added, err := v.admin.Catalog.CreateAgency(v.Context(), &musterv1.CreateAgencyRequest{Agency: &musterv1.Agency{Id: v.field("id"), Name: v.field("name")}})
	return "Added " + added.GetSummary().GetAgency().GetId() + ". Open it to add its sites.", err
}

// agency starts one of the tabs of the agency in the URL.
func (v *visit) agency(tab string) (*musterv1.Agency, error) {
	found, err := v.admin.Catalog.GetAgency(v.Context(), &musterv1.GetAgencyRequest{Agency: v.PathValue("agency")})
	a := found.GetSummary().GetAgency()
	v.Title, v.Section, v.Tab, v.Agency = cmp.Or(a.GetName(), a.GetId()), "agencies", tab, found.GetSummary()
	return a, err
}

func (v *visit) domains() (l listing[*musterv1.DomainSummary], _ error) {
	a, err := v.agency("Domains")
	if err != nil {
		return l, err
	}
	found, err := v.admin.Catalog.ListDomains(v.Context(), &musterv1.ListDomainsRequest{Agency: a.GetId()})
	return listingOf(v, found.GetDomains(), func(d *musterv1.DomainSummary) string { return d.GetDomain().GetName() }), err
}

func (v *visit) crawlSites() (string, error) {
	started, err := v.admin.Crawls.StartCrawl(v.Context(), &musterv1.StartCrawlRequest{Agency: v.PathValue("agency"), Urls: strings.Fields(v.field("urls"))})
	return fmt.Sprintf("Crawls started: %d. Pages become searchable as they are read.", len(started.GetCrawls())), err
}

func (v *visit) removeScope() (string, error) {
	_, err := v.admin.Catalog.UpdateAgency(v.Context(), &musterv1.UpdateAgencyRequest{Agency: v.PathValue("agency"), RemoveScopes: []*musterv1.Scope{{Domain: v.field("scope")}}})
	return "Removed " + v.field("scope") + " from the agency. Its pages stay in the index.", err
}

// defaultColour is that of the style sheet.
const defaultColour = "#17365d"

// resultsPage returns the origin, for the form that sites paste in.
func (v *visit) resultsPage() (string, error) {
	a, err := v.agency("Results page")
	p := a.GetResultsPage()
	v.fill(map[string]string{"name": a.GetName(), "language": p.GetLanguage(), "colour": cmp.Or(p.GetColour(), defaultColour), "home": p.GetHomeUrl(), "off": tick(p.GetOff())})
	return web.Origin(v.Request), err
}

func (v *visit) saveResultsPage() (string, error) {
	page := &musterv1.ResultsPage{Language: new(v.field("language")), Colour: new(v.field("colour")), HomeUrl: new(v.field("home")), Off: new(v.ticked("off"))}
	switch picture, chosen, err := upload(v, "logo", logo.Read); {
	case err != nil:
		return "", err
	case chosen:
		page.Logo = picture
	case v.ticked("no_logo"):
		page.Logo = []byte{}
	}
	_, err := v.admin.Catalog.UpdateAgency(v.Context(), &musterv1.UpdateAgencyRequest{Agency: v.PathValue("agency"), Name: new(v.field("name")), ResultsPage: page})
	return "Saved the results page.", err
}
