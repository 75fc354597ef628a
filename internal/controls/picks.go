package controls

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/muster-search/muster/internal/analysis"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// maxPicks is how many best bets a visitor sees.
const maxPicks = 2

// Picks is an agency's best bets and routed queries, indexed for look-up.
type Picks struct {
	bets []*musterv1.BestBet
	// Each of these lists, in order, the bets with a keyword, or with a stem in their title or description.
	byKeyword, byTitle, byDescription map[string][]int
	routes                            map[string]string
}

// NewPicks takes normalised controls.
func NewPicks(c *musterv1.Controls) *Picks {
	p := &Picks{
		bets: c.GetBestBets(), routes: map[string]string{},
		byKeyword: map[string][]int{}, byTitle: map[string][]int{}, byDescription: map[string][]int{},
	}
	for i, bet := range p.bets {
		for _, keyword := range bet.GetKeywords() {
			p.byKeyword[Key(keyword)] = append(p.byKeyword[Key(keyword)], i)
		}
		if bet.GetKeywordsOnly() {
			continue
		}
		for _, stem := range stems(bet.GetTitle()) {
			p.byTitle[stem] = append(p.byTitle[stem], i)
		}
		for _, stem := range stems(bet.GetDescription()) {
			p.byDescription[stem] = append(p.byDescription[stem], i)
		}
	}
	for _, route := range c.GetRoutedQueries() {
		for _, keyword := range route.GetKeywords() {
			p.routes[Key(keyword)] = route.GetUrl()
		}
	}
	return p
}

func stem(word string) string { return analysis.StemmerFor("en").Stem(word) }

// stems returns the distinct stems of a text, without its stop words.
func stems(text string) []string {
	var all []string
	for _, word := range analysis.Words(text) {
		if len(word) == 1 || !analysis.IsFunctionWord(word) {
			all = append(all, stem(word))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Route returns the URL to which a query is routed, if any.
func (p *Picks) Route(query string) string {
	if len(p.routes) == 0 {
		return ""
	}
	return p.routes[Key(query)]
}

// BestBets returns the bets to show for a query: those with it as a keyword, then those with its words
// in their title, then in their description. It passes over the URLs that are hidden.
func (p *Picks) BestBets(query string, now time.Time, hidden func(url string) bool) []*musterv1.Pick {
	if len(p.bets) == 0 {
		return nil
	}
	wanted, today := stems(query), now.UTC().Format(time.DateOnly)
	var picks []*musterv1.Pick
	for _, i := range slices.Concat(p.byKeyword[Key(query)], withAll(p.byTitle, wanted), withAll(p.byDescription, wanted)) {
		bet := p.bets[i]
		shown := slices.ContainsFunc(picks, func(pick *musterv1.Pick) bool { return pick.GetUrl() == bet.GetUrl() })
		if len(picks) < maxPicks && !shown && Live(bet, today) && !hidden(bet.GetUrl()) {
			picks = append(picks, &musterv1.Pick{
				Url: bet.GetUrl(), Title: bet.GetTitle(), Description: bet.GetDescription(),
				TitleHighlights: highlights(bet.GetTitle(), wanted), DescriptionHighlights: highlights(bet.GetDescription(), wanted),
			})
		}
	}
	return picks
}

// Titled returns the bets to show whose titles start with a text, apart from those that match by keywords only.
func (p *Picks) Titled(prefix string, now time.Time, hidden func(url string) bool) []*musterv1.BestBet {
	prefix, today := strings.ToLower(prefix), now.UTC().Format(time.DateOnly)
	return slices.DeleteFunc(slices.Clone(p.bets), func(bet *musterv1.BestBet) bool {
		return bet.GetKeywordsOnly() || !strings.HasPrefix(strings.ToLower(bet.GetTitle()), prefix) || !Live(bet, today) || hidden(bet.GetUrl())
	})
}

// Live reports whether a bet is shown on a day, given as YYYY-MM-DD.
func Live(bet *musterv1.BestBet, day string) bool {
	return !bet.GetInactive() && bet.GetStartDate() <= day && (bet.GetEndDate() == "" || day <= bet.GetEndDate())
}

func withAll(index map[string][]int, stems []string) []int {
	if len(stems) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(index[stems[0]]), func(bet int) bool {
		return slices.ContainsFunc(stems[1:], func(stem string) bool {
			_, ok := slices.BinarySearch(index[stem], bet)
			return !ok
		})
	})
}

func highlights(text string, stems []string) []*musterv1.Range {
	var ranges []*musterv1.Range
	var s analysis.Scanner
	for s.Reset(text); s.Next(); {
		if slices.Contains(stems, stem(string(s.Word))) {
			ranges = append(ranges, &musterv1.Range{Start: uint32(utf8.RuneCountInString(text[:s.Start])), End: uint32(utf8.RuneCountInString(text[:s.End]))})
		}
	}
	return ranges
}
