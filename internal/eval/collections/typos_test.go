package collections_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster-search/muster/distributor"
	"github.com/muster-search/muster/internal/pagefile"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// typo drops, adds, changes or swaps a letter, each as often.
func typo(random *rand.Rand, word string) string {
	at, letter := random.IntN(len(word)), string(rune('a'+random.IntN(26)))
	switch random.IntN(4) {
	case 0:
		return word[:at] + word[at+1:]
	case 1:
		at = random.IntN(len(word) + 1)
		return word[:at] + letter + word[at:]
	case 2:
		return word[:at] + letter + word[at+1:]
	}
	at = random.IntN(len(word) - 1)
	return word[:at] + word[at+1:at+2] + word[at:at+1] + word[at+2:]
}

// testTypos draws evenly from the distinct words of the titles, so most are rare ones.
func testTypos(t *testing.T, file *distributor.File, corpus string) {
	lines, err := os.Open(corpus)
	check(t, err)
	defer lines.Close()
	inCorpus, inTitles, long := map[string]bool{}, map[string]bool{}, regexp.MustCompile(`^[a-z]{5,}$`)
	var titles []string
	for page, err := range pagefile.Lines(lines, pagefile.Options{}) {
		check(t, err)
		for word := range strings.FieldsFuncSeq(strings.ToLower(page.GetTitle()+" "+page.GetBody()), func(r rune) bool { return r < 'a' }) {
			inCorpus[word] = true
		}
		for word := range strings.FieldsSeq(strings.ToLower(page.GetTitle())) {
			if long.MatchString(word) {
				inTitles[word] = true
			}
		}
		titles = append(titles, page.GetTitle())
	}
	search := func(query string) *musterv1.SearchResponse {
		response, err := file.Search(t.Context(), &musterv1.SearchRequest{Query: query, PageSize: 1})
		check(t, err)
		return response
	}
	const typos = 2000
	random, words, right := rand.New(rand.NewPCG(5, 3)), slices.Sorted(maps.Keys(inTitles)), 0
	for tried := 0; tried < typos; {
		word := words[random.IntN(len(words))]
		if typed := typo(random, word); !inCorpus[typed] {
			if tried++; search(typed).GetCorrection().GetQuery() == word {
				right++
			}
		}
	}
	if t.Logf("%d of %d typos are corrected to the word meant", right, typos); right < typos*93/100 {
		t.Error("that is under 93%")
	}
	for range 500 {
		for _, query := range []string{titles[random.IntN(len(titles))], words[random.IntN(len(words))]} {
			if got := search(query); got.GetCorrection().GetApplied() {
				t.Errorf("%q was rewritten as %v", query, got.GetCorrection())
			}
		}
	}
}
