package shard

import (
	"strings"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/clusterpb"
)

// term is a query's term, prepared once for all the shards of a call.
type term struct {
	text      string
	kind      clusterpb.TermKind
	titleOnly bool
	// words is how many words an occurrence covers.
	words int
	// keys has the term's lexicon key for each stemmer that has been needed.
	keys [analysis.Stemmers]string
}

func newTerms(from []*clusterpb.Term) []term {
	terms := make([]term, len(from))
	for i, t := range from {
		terms[i].text, terms[i].words = t.GetText(), strings.Count(t.GetText(), " ")+1
		terms[i].kind, terms[i].titleOnly = t.GetKind(), t.GetTitleOnly()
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

// count returns how many of the shard's pages hold the term, and how many in the very form typed. For
// a word in any field it loads no list.
func (r *Reader) count(t *term) (pages, exact uint64, err error) {
	if t.kind != clusterpb.TermKind_TERM_KIND_WORD || t.titleOnly {
		l, err := r.list(t)
		if err != nil {
			return 0, 0, err
		}
		return uint64(len(l.pages)), uint64(len(l.pages)), nil
	}
	err = r.entries(t, func(_ analysis.Stemmer, entry lexiconEntry) {
		pages += entry.pages
		for form, formPages := range entry.eachForm() {
			if string(form) == t.text {
				exact += formPages
			}
		}
	})
	return pages, exact, err
}

// list returns the term's postings, from the cache or else from FTS5.
func (r *Reader) list(t *term) (*list, error) {
	key := cacheKey{kind: listKey, number: uint64(t.kind), text: t.text}
	anywhere := func() (*list, error) { return cached(r, key, func() (*list, error) { return r.loadTerm(t) }) }
	if !t.titleOnly {
		return anywhere()
	}
	return cached(r, cacheKey{kind: titleListKey, number: key.number, text: key.text}, func() (*list, error) {
		l, err := anywhere()
		if err != nil {
			return nil, err
		}
		return l.inTitles(), nil
	})
}

func (r *Reader) loadTerm(t *term) (*list, error) {
	forms := spellings{exact: t.text}
	if t.kind != clusterpb.TermKind_TERM_KIND_WORD {
		if t.kind == clusterpb.TermKind_TERM_KIND_PREFIX {
			forms.exact += "*"
		}
		forms.add(forms.exact, everyStemmer)
		return r.load(&forms, int(r.summary.GetPages()))
	}
	pages := 0
	err := r.entries(t, func(stemmer analysis.Stemmer, entry lexiconEntry) {
		pages += int(entry.pages)
		for form := range entry.eachForm() {
			forms.add(string(form), 1<<stemmer)
		}
	})
	if err != nil || pages <= 0 {
		return &list{}, err
	}
	return r.load(&forms, pages)
}
