package distributor

import (
	"context"
	"slices"
	"strings"

	"github.com/muster-search/muster/distributor/internal/door"
	"github.com/muster-search/muster/internal/query"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// site is the door.Site of one view.
type site struct {
	searcher *searcher
	view     *view
}

// site is a door.Finder. A bare host is no affiliate, or it would be a way round its agency's closed results page.
func (s *searcher) site(affiliate string) door.Site {
	v, err := s.views.get(affiliate)
	if err != nil || v.host {
		return nil
	}
	return site{s, v}
}

func (s site) Agency() *musterv1.Agency  { return s.view.agency }
func (s site) Accepts(key string) bool   { return s.view.checkKey(key) == nil }
func (s site) Route(query string) string { return s.view.route(query) }
func (s site) Click(query string)        { s.searcher.analytics.Click(s.view.agency.GetId(), query) }

func (s site) Overlaps(text string) bool {
	wanted, err := query.ParseSite(text)
	path := wanted.GetPath() + "/"
	return err == nil && slices.ContainsFunc(s.view.index.domains, func(d indexDomain) bool {
		folders := d.rules.GetFolders()
		return weburl.InHost(d.name, wanted.GetHost()) && (len(folders) == 0 ||
			slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path, folder) || strings.HasPrefix(folder, path) }))
	})
}

func (s site) BetsTitled(prefix string) []*musterv1.BestBet {
	return s.view.picks.Titled(prefix, s.searcher.now(), s.view.takenDown)
}

func (s site) Search(ctx context.Context, request *musterv1.SearchRequest, update func(*musterv1.SearchResponse) error) (*musterv1.SearchResponse, error) {
	request.Agency = s.view.agency.GetId()
	return s.searcher.answer(ctx, request, func() (*view, error) { return s.view, s.view.throttle() }, update)
}

func (s site) Suggest(ctx context.Context, typed string) ([]string, error) {
	if err := s.view.throttle(); err != nil {
		return nil, err
	}
	response, err := s.searcher.suggest(ctx, s.view, &musterv1.SuggestRequest{Query: typed})
	return response.GetSuggestions(), err
}

func (s site) Related(ctx context.Context, query string) []string {
	if s.searcher.admission.load() >= busy {
		return nil
	}
	// The space asks for phrases that go on from the query's last word.
	response, _ := s.searcher.suggest(ctx, s.view, &musterv1.SuggestRequest{Query: query + " "})
	return response.GetSuggestions()
}
