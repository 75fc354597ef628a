package shard

import (
	"strings"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/clusterpb"
)

// term is a query's term, prepared once for all the shards of a call.
type term struct {
	text   string
	phrase bool
	// words is how many words an occurrence covers.
	words int
	// keys has the term's lexicon key for each stemmer that has been needed.
	keys [analysis.Stemmers]string
}

func newTerms(from []*clusterpb.Term) []term {
	terms := make([]term, len(from))
	for i, t := range from {
		terms[i].text, terms[i].words = t.GetText(), strings.Count(t.GetText(), " ")+1
		terms[i].phrase = t.GetKind() == clusterpb.TermKind_TERM_KIND_PHRASE
	}
	return terms
}

// entries passes use the word's lexicon entry for each language in which the shard has it.
func (r *Reader) entries(t *term, use func(analysis.Stemmer, lexiconEntry)) error {
	for _, number := range r.summary.GetStemmers() {
		stemmer := analysis.Stemmer(number)
		if t.keys[stemmer] == "" {
			t.keys[stemmer] = lexiconKey(stemmer, t.text)
		}
		entry, err := r.lookUp(t.keys[stemmer])
		if err != nil {
			return err
		}
		if entry.pages > 0 {
			use(stemmer, entry)
		}
	}
	return nil
}

// count returns how many of the shard's pages hold the term. For a word it loads no list.
func (r *Reader) count(t *term) (pages uint64, err error) {
	if !t.phrase {
		err = r.entries(t, func(_ analysis.Stemmer, entry lexiconEntry) { pages += entry.pages })
		return pages, err
	}
	l, err := r.list(t)
	if err != nil {
		return 0, err
	}
	return uint64(len(l.pages)), nil
}

// list returns the term's postings, from the cache or else from FTS5.
func (r *Reader) list(t *term) (*list, error) {
	if t.phrase {
		return cached(r, cacheKey{kind: phraseKey, text: t.text}, func() (*list, error) {
			return r.load(&spellings{[]string{t.text}, []stemmerSet{everyStemmer}}, int(r.summary.GetPages()))
		})
	}
	return cached(r, cacheKey{kind: wordKey, text: t.text}, func() (*list, error) {
		var forms spellings
		pages := 0
		err := r.entries(t, func(stemmer analysis.Stemmer, entry lexiconEntry) {
			pages += int(entry.pages)
			for _, form := range entry.words() {
				forms.add(form, 1<<stemmer)
			}
		})
		if err != nil || pages <= 0 {
			return &list{}, err
		}
		return r.load(&forms, pages)
	})
}
