package corpus

import (
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/muster-search/muster/internal/query"
)

// Queries returns distinct runs of one to four words (30, 35, 22 and 13%) without stop words,
// from the titles (40%) or bodies of pages sampled evenly by site. Only words of ASCII letters are
// used, since every engine splits those alike.
func Queries(sites []Site, n int, seed uint64) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	seen := map[string]bool{}
	queries := make([]string, 0, n)
	for len(queries) < n {
		length, _ := slices.BinarySearch([]int{30, 65, 87, 100}, 1+random.IntN(100))
		fromTitle := random.IntN(100) < 40
		// The length and the source are kept until a query is found, so that the shares hold.
		for {
			pages := sites[random.IntN(len(sites))].Pages
			page := pages[random.IntN(len(pages))]
			text := page.GetBody()
			if fromTitle {
				text = page.GetTitle()
			}
			if run := sampleRun(random, text, length+1); run != "" && !seen[run] {
				seen[run], queries = true, append(queries, run)
				break
			}
		}
	}
	return queries
}

func sampleRun(random *rand.Rand, text string, length int) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) && r != '\'' && r != '’'
	})
	if len(words) == 0 {
		return ""
	}
	var run []string
	for _, word := range words[random.IntN(len(words)):] {
		word = strings.ToLower(word)
		if len(word) < 2 || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != "" {
			return ""
		}
		// Beside another word, a stop word makes no clause.
		if query.Parse(word+" xyz").Words == 2 && !slices.Contains(run, word) {
			if run = append(run, word); len(run) == length {
				return strings.Join(run, " ")
			}
		}
	}
	return ""
}
