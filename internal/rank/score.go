// Package rank defines the score, the order of hits and how counts add up. Droplets and distributors
// share it, so neither can rank by rules of its own. docs/searching.md gives the formula.
//
// A product that is added to something is wrapped in float64(). That forbids a fused multiply-add,
// which only some processors would use, so a score is the same to the last bit on any droplet.
package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/muster-search/muster/internal/clusterpb"
)

const (
	// saturation is BM25's k1: how soon more occurrences stop mattering.
	saturation = 1.8
	// otherForm is what a word is worth on a page that has only its other forms.
	otherForm = 0.9
	// synonymWeight is the most that a synonym is worth beside the word typed.
	synonymWeight = 0.8
	// pairWeight is what two words side by side add, beside the commoner of them alone.
	pairWeight = 0.5
	// partTitleWeight is what a title that is a part of the query adds, beside one that is all of it.
	partTitleWeight = 0.5
)

// Choice is one of the terms by which a page can meet a clause.
type Choice struct {
	Term   int
	rarity float64
}

// Match is how a page meets a clause. Its Frequency is zero if it does not.
type Match struct {
	Choice
	Frequency Frequency
	score     float64
}

// Scorer computes scores from the statistics of a whole agency. A score depends on those and on the
// page alone, never on the shard that the page is in.
type Scorer struct {
	// Choices has each clause's terms, and then its synonyms.
	Choices [][]Choice

	query   *clusterpb.Query
	now     Moment
	perWord [Fields]float64
	// mostPairs is the most that words standing together can add.
	mostPairs float64
}

// NewScorer needs statistics that fit the query.
func NewScorer(query *clusterpb.Query, statistics *clusterpb.Statistics, now Moment) *Scorer {
	pages := float64(statistics.GetPages())
	// Unlike FTS5's own, this stays useful for a word that is on most pages.
	rarity := func(term uint32) float64 {
		n := float64(statistics.GetTermPages()[term])
		return math.Log(1 + (pages-n+0.5)/(n+0.5))
	}
	s := &Scorer{query: query, now: now, Choices: make([][]Choice, len(query.GetClauses()))}
	for i, clause := range query.GetClauses() {
		for _, term := range clause.GetTerms() {
			s.Choices[i] = append(s.Choices[i], Choice{int(term), rarity(term)})
		}
		// A rare synonym must not outrank what the visitor typed.
		for _, term := range clause.GetSynonyms() {
			s.Choices[i] = append(s.Choices[i], Choice{int(term), synonymWeight * min(rarity(term), s.Choices[i][0].rarity)})
		}
	}
	rarest := func(choices []Choice) float64 {
		return slices.MaxFunc(choices, func(a, b Choice) int { return cmp.Compare(a.rarity, b.rarity) }).rarity
	}
	for i := 1; i < len(s.Choices); i++ {
		s.mostPairs += pairWeight * min(rarest(s.Choices[i-1]), rarest(s.Choices[i])) * (saturation + 1)
	}
	for i, words := range statistics.GetFieldWords()[:Fields] {
		s.perWord[i] = fields[i].discount * pages / float64(max(words, 1))
	}
	return s
}

// Offer makes a term the page's match for a clause, unless the match so far scores more. The body's
// length comes apart, since for most matches that spares reading the page from memory.
func (s *Scorer) Offer(m *Match, choice Choice, f Frequency, page *Page, bodyLength uint32) {
	var weighted float64
	for field := Field(0); f&beforeBody != 0 && field < Body; field++ {
		if count := f.In(field); count > 0 {
			weighted += s.weigh(field, float64(count), page.Lengths[field])
		}
	}
	weighted += s.weigh(Body, float64(f.In(Body)), bodyLength)
	score := choice.rarity * saturate(weighted)
	if f&exactForm == 0 {
		score *= otherForm
	}
	if score >= m.score {
		*m = Match{choice, f, score}
	}
}

func (s *Scorer) weigh(field Field, count float64, length uint32) float64 {
	return fields[field].weight * count / (1 - fields[field].discount + float64(s.perWord[field]*float64(length)))
}

func saturate(weighted float64) float64 { return weighted * (saturation + 1) / (saturation + weighted) }

// Text returns the part of a score that needs no positions, given a match for each clause.
func (s *Scorer) Text(matches []Match, page *Page) float64 {
	if len(matches) == 0 {
		return 1
	}
	var sum float64
	for i := range matches {
		sum += matches[i].score
	}
	return sum + s.title(matches, page)
}

// title rewards a title that is about what was asked and little else. One with every clause gains the more,
// the nearer it is to the query in length. One with some gains by how much of it they make up.
func (s *Scorer) title(matches []Match, page *Page) float64 {
	var rarity float64
	var met uint32
	for i := range matches {
		if matches[i].Frequency.In(Title) != 0 {
			rarity, met = rarity+matches[i].rarity, met+1
		}
	}
	if met == 0 {
		return 0
	}
	length := max(page.Lengths[Title], 1)
	if int(met) < len(matches) {
		share := float64(min(met, length)) / float64(length)
		return float64(partTitleWeight * rarity * share * share)
	}
	fit := float64(min(s.query.GetWords(), length)) / float64(max(s.query.GetWords(), length))
	return float64(rarity * fit * fit)
}

// Prior returns the factor that belongs to the page itself.
func (s *Scorer) Prior(page *Page) float64 {
	return page.linksFactor() * page.depthFactor() * page.typeFactor() * page.ageFactor(s.now)
}

// Ceiling returns more than the whole score of any page with this Text.
func (s *Scorer) Ceiling(text float64) float64 { return (text + s.mostPairs) * abovePriors }
