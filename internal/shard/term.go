package shard

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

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
	keys [analysis.Stemmers]lexiconKey
	slab *slab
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
		if t.keys[stemmer].text == "" {
			text := keyText(stemmer, t.text)
			t.keys[stemmer] = lexiconKey{text, xxhash.Sum64String(text)}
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

// list returns the term's postings, from the digest, the cache or else the index.
func (r *Reader) list(t *term) (*list, error) {
	key := cacheKey{kind: listKey, number: uint64(t.kind), text: t.text}
	anywhere := func() (*list, error) {
		if l := r.digested(t); l != nil {
			return l, nil
		}
		return cached(r, key, func() (*list, error) { return r.loadTerm(t) })
	}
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

// digested returns a word's list if the digest has it for each language.
func (r *Reader) digested(t *term) *list {
	if t.kind != clusterpb.TermKind_TERM_KIND_WORD || r.digest.Load() == nil {
		return nil
	}
	sum := &list{}
	if r.entries(t, func(_ analysis.Stemmer, entry lexiconEntry) {
		if sum == nil {
			return
		}
		l := entry.list(t, len(sum.forms))
		if l != nil && sum.forms != nil {
			both := t.slab.list(len(sum.pages) + len(l.pages))
			both.forms = slices.Concat(sum.forms, l.forms)
			l = both.merge(sum, l)
		}
		sum = l
	}) != nil {
		return nil
	}
	return sum
}

func (r *Reader) loadTerm(t *term) (*list, error) {
	switch {
	case t.kind == clusterpb.TermKind_TERM_KIND_PREFIX:
		return r.loadPrefix(t.text)
	case t.kind != clusterpb.TermKind_TERM_KIND_WORD && t.words == 1:
		return r.exactly(t.text)
	case t.kind != clusterpb.TermKind_TERM_KIND_WORD:
		return r.loadPhrase(t.text)
	}
	var wanted []form
	err := r.entries(t, func(stemmer analysis.Stemmer, entry lexiconEntry) { wanted = addForms(wanted, stemmer, entry) })
	if err != nil || wanted == nil {
		return &list{}, err
	}
	return r.loadWord(&r.index, t.text, wanted)
}
