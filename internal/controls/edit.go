package controls

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func urlKey[T interface{ GetUrl() string }](item T) string {
	if url, err := weburl.Normalize(item.GetUrl()); err == nil {
		return url
	}
	return item.GetUrl()
}

func weightKey(w *musterv1.DomainWeight) string {
	return strings.ToLower(strings.TrimSpace(w.GetDomain()))
}

func phraseKeys(set *musterv1.Synonyms) []string {
	var keys []string
	for _, phrase := range set.GetPhrases() {
		keys = append(keys, Key(phrase))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func synonymsKey(set *musterv1.Synonyms) string { return strings.Join(phraseKeys(set), ",") }

func itself(text string) string { return text }

// Put adds controls to c. Each takes the place of one with the same URL, domain or phrases.
func Put(c, more *musterv1.Controls) {
	more = proto.CloneOf(more)
	c.BestBets = put(c.BestBets, more.GetBestBets(), urlKey)
	c.Synonyms = put(c.Synonyms, more.GetSynonyms(), synonymsKey)
	c.RoutedQueries = put(c.RoutedQueries, more.GetRoutedQueries(), urlKey)
	c.Weights = put(c.Weights, more.GetWeights(), weightKey)
	c.AccessKeys = put(c.AccessKeys, more.GetAccessKeys(), itself)
}

func put[T any](items, more []T, key func(T) string) []T {
	places := map[string]int{}
	for i, item := range items {
		places[key(item)] = i
	}
	for _, item := range more {
		if i, ok := places[key(item)]; ok {
			items[i] = item
		} else {
			places[key(item)], items = len(items), append(items, item)
		}
	}
	return items
}

// Remove takes controls out of c, and describes those that it did not have. A set of synonyms goes if
// it has all the phrases of one that is given.
func Remove(c, gone *musterv1.Controls) (absent []string) {
	c.BestBets = remove(c.BestBets, gone.GetBestBets(), urlKey, func(url string) { absent = append(absent, "best bet "+url) })
	c.RoutedQueries = remove(c.RoutedQueries, gone.GetRoutedQueries(), urlKey, func(url string) { absent = append(absent, "routed query to "+url) })
	c.Weights = remove(c.Weights, gone.GetWeights(), weightKey, func(domain string) { absent = append(absent, "weight for "+domain) })
	c.AccessKeys = remove(c.AccessKeys, gone.GetAccessKeys(), itself, func(string) { absent = append(absent, "such access key") })
	if len(gone.GetSynonyms()) == 0 {
		return absent
	}
	has := map[*musterv1.Synonyms][]string{}
	for _, set := range c.GetSynonyms() {
		has[set] = phraseKeys(set)
	}
	for _, given := range gone.GetSynonyms() {
		wanted, before := phraseKeys(given), len(c.Synonyms)
		c.Synonyms = slices.DeleteFunc(c.Synonyms, func(set *musterv1.Synonyms) bool {
			return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(key string) bool { return !slices.Contains(has[set], key) })
		})
		if len(c.Synonyms) == before {
			absent = append(absent, fmt.Sprintf("synonyms with %q", strings.Join(given.GetPhrases(), ", ")))
		}
	}
	return absent
}

func remove[T any](items, gone []T, key func(T) string, absent func(key string)) []T {
	found := map[string]bool{}
	for _, item := range gone {
		found[key(item)] = false
	}
	items = slices.DeleteFunc(items, func(item T) bool {
		_, named := found[key(item)]
		if named {
			found[key(item)] = true
		}
		return named
	})
	for _, item := range gone {
		if !found[key(item)] {
			absent(key(item))
		}
	}
	return items
}

// Withdraw takes out of c exactly the controls that an earlier Put added.
func Withdraw(c, earlier *musterv1.Controls) {
	gone := proto.CloneOf(earlier)
	if gone == nil {
		return
	}
	c.Synonyms, gone.Synonyms = remove(c.Synonyms, gone.GetSynonyms(), synonymsKey, func(string) {}), nil
	Remove(c, gone)
}
