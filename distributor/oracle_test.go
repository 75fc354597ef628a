package distributor

import (
	"math"
	"slices"
)

// This file is a brute-force search engine, written from docs/architecture.md. It imports nothing
// of Muster: it is told each page's words, and has its own table of their stems.

// oracleStems gives the stem of each word that is not its own, by language.
var oracleStems = map[string]map[string]string{
	"en": {"taxes": "tax", "running": "run", "runs": "run", "forms": "form", "vacunas": "vacuna", "casas": "casa", "casos": "caso"},
	"es": {"taxes": "tax", "vacunas": "vacun", "vacuna": "vacun", "casa": "cas", "casas": "cas", "casos": "cas"},
}

// oracleField is a field's words in order, and the codes that some of them make.
type oracleField struct{ words, codes []string }

// oraclePage has its fields in the order title, headings, description, URL, body.
type oraclePage struct {
	url, language string
	fields        [5]oracleField
}

// oracleTerm is a word in any of its forms, or else exactly a phrase.
type oracleTerm struct {
	word   string
	phrase []string
}

func (t oracleTerm) countIn(field oracleField, language string) int {
	stem := func(word string) string {
		if stem, ok := oracleStems[language][word]; ok {
			return stem
		}
		return word
	}
	n := 0
	for _, word := range slices.Concat(field.words, field.codes) {
		if t.phrase == nil && stem(word) == stem(t.word) {
			n++
		}
	}
	for i := range field.words {
		if end := i + len(t.phrase); t.phrase != nil && end <= len(field.words) && slices.Equal(field.words[i:end], t.phrase) {
			n++
		}
	}
	return n
}

// oracleScores returns the score of each page that meets all the clauses, or any.
func oracleScores(pages []*oraclePage, clauses [][]oracleTerm, all bool) map[string]float64 {
	const k1 = 1.6
	weight, b, most := [5]float64{6, 1, 1.5, 1.5, 1}, [5]float64{0.75, 0.6, 0.6, 0.6, 0.75}, [5]int{15, 255, 15, 15, 4095}
	var average [5]float64
	for _, page := range pages {
		for f, field := range page.fields {
			average[f] += float64(len(field.words)) / float64(len(pages))
		}
	}
	scores, met := map[string]float64{}, map[string]int{}
	for _, clause := range clauses {
		best := map[string]float64{}
		for _, term := range clause {
			frequency := map[string]float64{}
			for _, page := range pages {
				for f, field := range page.fields {
					if n := min(term.countIn(field, page.language), most[f]); n > 0 {
						frequency[page.url] += weight[f] * float64(n) / (1 - b[f] + b[f]*float64(len(field.words))/average[f])
					}
				}
			}
			holders := float64(len(frequency))
			idf := math.Log(1 + (float64(len(pages))-holders+0.5)/(holders+0.5))
			for url, tf := range frequency {
				best[url] = max(best[url], idf*tf*(k1+1)/(tf+k1))
			}
		}
		for url, score := range best {
			scores[url] += score
			met[url]++
		}
	}
	for url := range scores {
		if all && met[url] < len(clauses) {
			delete(scores, url)
		}
	}
	return scores
}
