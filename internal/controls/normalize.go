// Package controls checks an agency's best bets, synonyms, routed queries, weights and takedowns, and
// says which of them apply to a search.
package controls

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	// maxBytes leaves room for an agency's scopes in one NATS message.
	maxBytes       = 768 << 10
	maxTitle       = 255
	maxDescription = 1000
	maxKeyword     = 255
	maxWeight      = 1000
)

// Normalize puts the controls in their stored spelling, or says what is wrong with them. The names of
// the weighted domains are the catalog's to check.
func Normalize(c *musterv1.Controls) error {
	if size := proto.Size(c); size > maxBytes {
		return fmt.Errorf("the agency's controls take %d KiB; the limit is %d", size>>10, maxBytes>>10)
	}
	urls := map[string]bool{}
	for _, bet := range c.GetBestBets() {
		if err := NormalizeBet(bet); err != nil {
			return fmt.Errorf("best bet %.100q: %w", cmp.Or(bet.GetTitle(), bet.GetUrl()), err)
		}
		if urls[bet.GetUrl()] {
			return fmt.Errorf("two best bets have the URL %s", bet.GetUrl())
		}
		urls[bet.GetUrl()] = true
	}
	for _, set := range c.GetSynonyms() {
		if err := NormalizeSynonyms(set); err != nil {
			return err
		}
	}
	if err := normalizeRoutes(c.GetRoutedQueries()); err != nil {
		return err
	}
	for _, w := range c.GetWeights() {
		if !(w.GetWeight() > 0 && w.GetWeight() <= maxWeight) {
			return fmt.Errorf("the weight of %.100s is %v; it must be above 0 and at most %d", w.GetDomain(), w.GetWeight(), maxWeight)
		}
	}
	for _, key := range c.GetAccessKeys() {
		if key == "" || len(key) > maxKeyword || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return fmt.Errorf("an access key must be 1 to %d ASCII characters, with no space", maxKeyword)
		}
	}
	return nil
}

// NormalizeBet does for one best bet what Normalize does.
func NormalizeBet(bet *musterv1.BestBet) (err error) {
	url, err := webURL(bet.GetUrl())
	if err != nil {
		return err
	}
	bet.Url, bet.Title, bet.Description = url, oneLine(bet.GetTitle()), oneLine(bet.GetDescription())
	if bet.Keywords, err = phrases(bet.GetKeywords()); err != nil {
		return err
	}
	for _, day := range []string{bet.GetStartDate(), bet.GetEndDate()} {
		if _, err := time.Parse(time.DateOnly, day); day != "" && err != nil {
			return fmt.Errorf("%.40q is not a date such as 2030-01-31", day)
		}
	}
	switch {
	case bet.GetTitle() == "" || utf8.RuneCountInString(bet.GetTitle()) > maxTitle:
		return fmt.Errorf("its title must have 1 to %d characters", maxTitle)
	case utf8.RuneCountInString(bet.GetDescription()) > maxDescription:
		return fmt.Errorf("its description is over the limit of %d characters", maxDescription)
	case bet.GetKeywordsOnly() && len(bet.GetKeywords()) == 0:
		return fmt.Errorf("it matches by keywords only, and has none")
	case bet.GetEndDate() != "" && bet.GetEndDate() < bet.GetStartDate():
		return fmt.Errorf("it ends on %s, before it starts", bet.GetEndDate())
	}
	return nil
}

// NormalizeSynonyms does for one set of synonyms what Normalize does.
func NormalizeSynonyms(set *musterv1.Synonyms) error {
	kept, err := phrases(set.GetPhrases())
	if err != nil {
		return err
	}
	if len(kept) < 2 {
		return fmt.Errorf("a set of synonyms needs two different words or phrases, and %.100q has %d", strings.Join(set.GetPhrases(), ", "), len(kept))
	}
	set.Phrases = kept
	return nil
}

func normalizeRoutes(routes []*musterv1.RoutedQuery) (err error) {
	targets := map[string]string{}
	for _, route := range routes {
		if route.Url, err = webURL(route.GetUrl()); err != nil {
			return fmt.Errorf("routed query: %w", err)
		}
		if route.Keywords, err = phrases(route.GetKeywords()); err != nil {
			return err
		}
		if len(route.GetKeywords()) == 0 {
			return fmt.Errorf("the routed query to %s has no keyword", route.GetUrl())
		}
		for _, keyword := range route.GetKeywords() {
			if other, ok := targets[Key(keyword)]; ok && other != route.GetUrl() {
				return fmt.Errorf("%q is routed to both %s and %s", keyword, other, route.GetUrl())
			}
			targets[Key(keyword)] = route.GetUrl()
		}
	}
	return nil
}

func webURL(raw string) (string, error) {
	url, err := weburl.Normalize(raw)
	if err != nil || len(url) > weburl.MaxLength {
		return "", fmt.Errorf("%.100q is not an http or https URL of at most %d characters", raw, weburl.MaxLength)
	}
	return url, nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// phrases drops the blank ones and the repeats.
func phrases(given []string) ([]string, error) {
	var kept, keys []string
	for _, text := range given {
		switch text = oneLine(text); {
		case text == "":
		case utf8.RuneCountInString(text) > maxKeyword:
			return nil, fmt.Errorf("%.40q is over the limit of %d characters", text, maxKeyword)
		case Key(text) == "":
			return nil, fmt.Errorf("%q has no letter or digit, so no query can match it", text)
		case !slices.Contains(keys, Key(text)):
			kept, keys = append(kept, text), append(keys, Key(text))
		}
	}
	return kept, nil
}

// Key is the same for texts that differ only in letter case, accents, spacing or punctuation. I-9 is i9.
func Key(text string) string {
	var key []byte
	var a analysis.Analyzer
	for a.Reset(text); a.Next(); {
		if len(key) > 0 && (!a.Glued || !isDigit(a.Word[0]) && !isDigit(key[len(key)-1])) {
			key = append(key, ' ')
		}
		key = append(key, a.Word...)
	}
	return string(key)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
