package distributor

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// This file is a brute-force search engine, written from docs/searching.md. It imports nothing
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
	// content is the same for copies, and empty for a page that is a copy of nothing.
	content string
	// age is in days, and negative for an undated page.
	age, links, depth, weight float64
	pdf                       bool
	facets                    []string
}

// oracleTerm is a word in any of its forms, exactly a phrase, or a prefix.
type oracleTerm struct {
	word, phrase, prefix string
	titleOnly            bool
}

type oracleClause struct {
	terms, synonyms []oracleTerm
	required        bool
	// skipped is how many stop words come before it.
	skipped int
}

type oracleQuery struct {
	clauses  []oracleClause
	excluded []oracleTerm
	words    int
	byDate   bool
}

// occurrences is where a term is on a page. A code has no place.
type occurrences struct {
	counts [5]int
	starts [5][]int
	exact  bool
}

func (t oracleTerm) length() int { return max(len(strings.Fields(t.phrase)), 1) }

func (t oracleTerm) on(page *oraclePage) (o occurrences, found bool) {
	stem := func(word string) string { return cmp.Or(oracleStems[page.language][word], word) }
	for f, field := range page.fields {
		for i, word := range slices.Concat(field.words, field.codes) {
			switch end := i + t.length(); {
			case t.word != "" && stem(word) == stem(t.word):
			case t.prefix != "" && strings.HasPrefix(word, t.prefix):
			case t.phrase != "" && end <= len(field.words) && strings.Join(field.words[i:end], " ") == t.phrase:
			default:
				continue
			}
			if o.exact = o.exact || t.word == "" || word == t.word; f > 0 && t.titleOnly {
				continue
			}
			o.counts[f], found = min(o.counts[f]+1, []int{15, 255, 15, 15, 2047}[f]), true
			if i < len(field.words) {
				o.starts[f] = append(o.starts[f], i)
			}
		}
	}
	return o, found
}

// oracle scores pages by the statistics of them all.
type oracle struct {
	pages    []*oraclePage
	average  [5]float64
	rarities map[oracleTerm]float64
}

func newOracle(pages []*oraclePage) *oracle {
	o := &oracle{pages: pages, rarities: map[oracleTerm]float64{}}
	for _, page := range pages {
		for f, field := range page.fields {
			o.average[f] += float64(len(field.words)) / float64(len(pages))
		}
	}
	return o
}

func (o *oracle) rarity(t oracleTerm) float64 {
	if _, known := o.rarities[t]; !known {
		var holders float64
		for _, page := range o.pages {
			if _, found := t.on(page); found {
				holders++
			}
		}
		o.rarities[t] = math.Log(1 + (float64(len(o.pages))-holders+0.5)/(holders+0.5))
	}
	return o.rarities[t]
}

func (o *oracle) saturated(page *oraclePage, count func(field int) float64) float64 {
	const k1 = 1.8
	weight, b := [5]float64{2, 1, 1.5, 1, 1}, [5]float64{0.75, 0.6, 0.6, 0.6, 0.85}
	var tf float64
	for f, field := range page.fields {
		if n := count(f); n > 0 {
			tf += weight[f] * n / (1 - b[f] + b[f]*float64(len(field.words))/o.average[f])
		}
	}
	return tf * (k1 + 1) / (tf + k1)
}

// oracleMatch is the best way in which a page meets a clause. Its score is zero if it does not.
type oracleMatch struct {
	occurrences
	term          oracleTerm
	rarity, score float64
}

func (o *oracle) meet(page *oraclePage, clause oracleClause) (best oracleMatch) {
	for i, term := range slices.Concat(clause.terms, clause.synonyms) {
		found, ok := term.on(page)
		m := oracleMatch{occurrences: found, term: term, rarity: o.rarity(term)}
		if i >= len(clause.terms) {
			m.rarity = 0.8 * min(m.rarity, o.rarity(clause.terms[0]))
		}
		if m.score = m.rarity * o.saturated(page, func(f int) float64 { return float64(m.counts[f]) }); !m.exact {
			m.score *= 0.9
		}
		if ok && m.score >= best.score {
			best = m
		}
	}
	return best
}

func (o *oracle) pair(page *oraclePage, first, second oracleMatch, skipped int) float64 {
	return 0.5 * min(first.rarity, second.rarity) * o.saturated(page, func(f int) (together float64) {
		for _, at := range second.starts[f] {
			var worth float64
			for _, other := range first.starts[f] {
				if gap := at - other - first.term.length(); other < at && gap <= skipped {
					worth = 1
				} else if other < at && gap <= 4 || other >= at && other-at-second.term.length() <= 4 {
					worth = max(worth, 0.4)
				}
			}
			together += worth
		}
		if first.term == second.term {
			together = math.Inf(1)
		}
		return min(together, float64(first.counts[f]), float64(second.counts[f]))
	})
}

// score is zero for a page that does not match.
func (o *oracle) score(page *oraclePage, q oracleQuery, all bool) float64 {
	if slices.ContainsFunc(q.excluded, func(t oracleTerm) bool { _, found := t.on(page); return found }) {
		return 0
	}
	var sum, rarities float64
	var last oracleMatch
	inTitle := 0
	for _, clause := range q.clauses {
		m := o.meet(page, clause)
		if m.score == 0 && (all || clause.required) {
			return 0
		}
		if m.score > 0 && last.score > 0 {
			sum += o.pair(page, last, m, clause.skipped)
		}
		if sum, last = sum+m.score, m; m.counts[0] > 0 {
			rarities, inTitle = rarities+m.rarity, inTitle+1
		}
	}
	if title := len(page.fields[0].words); inTitle == len(q.clauses) {
		sum += rarities * math.Pow(float64(min(title, q.words))/float64(max(title, q.words)), 2)
	} else if inTitle > 0 {
		sum += 0.5 * rarities * math.Pow(min(float64(inTitle)/float64(title), 1), 2)
	}
	age := 0.95
	if page.age >= 0 {
		age = 0.9 + 0.1*730/(730+page.age)
	}
	if page.pdf {
		sum *= 0.85
	}
	return sum * (1 + 0.02*min(page.links, 10)) * (1 - 0.01*min(page.depth, 8)) * age * page.weight
}

type oracleHit struct {
	*oraclePage
	score float64
}

// search returns every hit among the pages that pass, in order, with only the first of any copies.
func (o *oracle) search(q oracleQuery, all bool, passes func(*oraclePage) bool) []oracleHit {
	var hits []oracleHit
	for _, page := range o.pages {
		if score := o.score(page, q, all); score > 0 && passes(page) {
			hits = append(hits, oracleHit{page, score})
		}
	}
	age := func(h oracleHit) float64 {
		if !q.byDate || h.age < 0 {
			return math.Inf(1)
		}
		return h.age
	}
	slices.SortFunc(hits, func(a, b oracleHit) int {
		return cmp.Or(cmp.Compare(age(a), age(b)), cmp.Compare(b.score, a.score), cmp.Compare(a.url, b.url))
	})
	seen := map[string]bool{}
	return slices.DeleteFunc(hits, func(h oracleHit) bool {
		defer func() { seen[h.content] = true }()
		return h.content != "" && seen[h.content]
	})
}
