package shard

import (
	"context"
	"slices"

	"github.com/muster-search/muster/internal/clusterpb"
)

// matcher finds the pages that match one query, in one shard after another.
type matcher struct {
	request *clusterpb.RankRequest
	terms   []term
	// clauses has each clause's terms and synonyms. The required ones come first.
	clauses  [][]uint32
	required int

	matches, scratch pageSet
}

func newMatcher(request *clusterpb.RankRequest, terms []term) matcher {
	m := matcher{request: request, terms: terms}
	for _, clause := range request.GetQuery().GetClauses() {
		at := len(m.clauses)
		if request.GetAll() || clause.GetRequired() {
			at, m.required = m.required, m.required+1
		}
		m.clauses = slices.Insert(m.clauses, at, slices.Concat(clause.GetTerms(), clause.GetSynonyms()))
	}
	return m
}

// match sets the matches, and returns a cursor for each term unless no page matches. counts has the
// shard's number of pages for each term.
func (m *matcher) match(ctx context.Context, r *Reader, counts []uint64) ([]cursor, error) {
	pagesOf := func(clause []uint32) (pages int) {
		for _, t := range clause {
			pages += int(counts[t])
		}
		return pages
	}
	// Rarest first: the long lists are then often not needed.
	slices.SortFunc(m.clauses[:m.required], func(a, b []uint32) int { return pagesOf(a) - pagesOf(b) })
	if m.required > 0 && pagesOf(m.clauses[0]) == 0 {
		return nil, nil
	}
	cursors, pages := make([]cursor, len(m.terms)), r.summary.GetPages()
	gather := func(into pageSet, terms []uint32) error {
		for _, t := range terms {
			if counts[t] == 0 {
				continue
			}
			err := ctx.Err()
			if err == nil {
				cursors[t].list, err = r.list(&m.terms[t])
			}
			if err != nil {
				return err
			}
			into.add(cursors[t].pages...)
		}
		return nil
	}

	m.matches = m.matches.reset(pages)
	if len(m.clauses) == 0 {
		m.matches.addRange(pageRange{0, pages})
	}
	for i, clause := range m.clauses {
		into := m.matches
		if m.required > 0 && i > 0 {
			m.scratch = m.scratch.reset(pages)
			into = m.scratch
		}
		if err := gather(into, clause); err != nil {
			return nil, err
		}
		if i < m.required {
			if m.matches.keep(into); m.matches.count() == 0 {
				return nil, nil
			}
		}
	}
	if m.matches.count() == 0 {
		return nil, nil
	}
	if excluded := m.request.GetQuery().GetExcluded(); len(excluded) > 0 {
		m.scratch = m.scratch.reset(pages)
		if err := gather(m.scratch, excluded); err != nil {
			return nil, err
		}
		m.matches.drop(m.scratch)
	}
	return cursors, nil
}
