package query

import (
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// maxSynonymTerms bounds what synonyms can add to one query.
const maxSynonymTerms = 128

// Thesaurus is an agency's synonyms, ready for parsing. The zero value has none.
type Thesaurus struct {
	// others has, for each phrase's key, the terms of the phrases that mean the same.
	others map[string][]*clusterpb.Term
	// longest is the most units in a phrase.
	longest int
}

// NewThesaurus prepares sets of phrases. A phrase that is in two sets finds the others of both.
func NewThesaurus(sets []*musterv1.Synonyms) Thesaurus {
	t := Thesaurus{others: map[string][]*clusterpb.Term{}}
	for _, set := range sets {
		keys, terms := make([]string, len(set.GetPhrases())), make([][]*clusterpb.Term, len(set.GetPhrases()))
		for i, text := range set.GetPhrases() {
			units := unitsOf(piece{text: strings.TrimRight(tidy(text), "*")})
			if len(units) == 1 {
				terms[i] = units[0].terms()
			} else if len(units) > 1 {
				terms[i] = []*clusterpb.Term{phrase(analysis.Words(text))}
			}
			keys[i], t.longest = strings.Join(keysOf(units), " "), max(t.longest, len(units))
		}
		for _, key := range keys {
			for i, other := range keys {
				if other != key {
					t.others[key] = append(t.others[key], terms[i]...)
				}
			}
		}
	}
	return t
}

// keysOf spells units so that "heart attacks" is "heart attack", and I-9 is i9.
func keysOf(units []unit) []string {
	keys := make([]string, len(units))
	for i, u := range units {
		keys[i] = analysis.StemmerFor("en").Stem(strings.Join(u.words, ""))
	}
	return keys
}

// synonyms returns, for each unit, the synonyms of the longest phrase that it is part of. A page with
// one of them meets the clause of each of the phrase's words.
func (t Thesaurus) synonyms(units []unit) [][]*clusterpb.Term {
	found := make([][]*clusterpb.Term, len(units))
	if t.longest == 0 {
		return found
	}
	keys, added := keysOf(units), 0
	for first := 0; first < len(units); first++ {
		for end := min(first+t.longest, len(units)); end > first; end-- {
			others := t.others[strings.Join(keys[first:end], " ")]
			if others == nil || added+len(others) > maxSynonymTerms ||
				slices.ContainsFunc(units[first:end], func(u unit) bool { return u.quoted || u.title || u.kind == prefixUnit }) ||
				slices.ContainsFunc(units[first+1:end], func(u unit) bool { return u.or }) {
				continue
			}
			for i := first; i < end; i++ {
				found[i] = others
			}
			first, added = end-1, added+len(others)
			break
		}
	}
	return found
}
