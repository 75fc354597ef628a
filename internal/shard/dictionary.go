package shard

import (
	"context"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/spelling"
)

// dictionary is the words of a shard's lexicon, by their number of letters. A word of several
// languages is there once for each.
type dictionary [spelling.MaxLetters + 1]wordList

type wordList struct {
	text []byte
	// Each word has the set of its letters, its end in the text, and its number of pages.
	letters, ends, pages []uint32
}

func (d *dictionary) weight() (bytes int) {
	for i := range d {
		bytes += cap(d[i].text) + 12*cap(d[i].letters)
	}
	return bytes
}

func (r *Reader) dictionary() (*dictionary, error) {
	return cached(r, cacheKey{kind: dictionaryKey}, func() (*dictionary, error) {
		d := &dictionary{}
		if err := r.eachEntry(d.add); err != nil {
			return nil, err
		}
		for i, l := range d {
			d[i] = wordList{slices.Clone(l.text), slices.Clone(l.letters), slices.Clone(l.ends), slices.Clone(l.pages)}
		}
		return d, nil
	})
}

func (d *dictionary) add(entry lexiconEntry, _ []byte) error {
	for form, pages := range entry.eachForm() {
		if word := string(form); spelling.Spellable(word) {
			l := &d[utf8.RuneCount(form)]
			l.text = append(l.text, form...)
			l.letters, l.ends, l.pages = append(l.letters, spelling.Letters(word)), append(l.ends, uint32(len(l.text))), append(l.pages, uint32(pages))
		}
	}
	return nil
}

// neighbours adds the pages of each word that is near the suspect.
func (d *dictionary) neighbours(suspect *clusterpb.Suspect, pages map[string]uint64) {
	typed, letters, edits := []rune(suspect.GetWord()), spelling.Letters(suspect.GetWord()), int(suspect.GetEdits())
	var word []rune
	for length := max(len(typed)-edits, 0); length <= min(len(typed)+edits, spelling.MaxLetters); length++ {
		l := &d[length]
		for i, other := range l.letters {
			if bits.OnesCount32(letters&^other) > edits || bits.OnesCount32(other&^letters) > edits {
				continue
			}
			text := l.text[:l.ends[i]]
			if i > 0 {
				text = text[l.ends[i-1]:]
			}
			word = word[:0]
			for _, r := range string(text) {
				word = append(word, r)
			}
			if spelling.Within(typed, word, edits) {
				pages[string(text)] += uint64(l.pages[i])
			}
		}
	}
}

// Spell sums, over the shards, the pages of each word that is near a suspect.
func (s Set) Spell(ctx context.Context, request *clusterpb.SpellRequest) (*clusterpb.SpellResponse, error) {
	response := &clusterpb.SpellResponse{}
	for _, suspect := range request.GetSuspects() {
		if suspect.GetEdits() > 2 {
			return nil, ErrRequest
		}
		response.Neighbours = append(response.Neighbours, &clusterpb.Neighbours{Pages: map[string]uint64{}})
	}
	for _, id := range request.GetShards() {
		err := s.use(ctx, id, func(r *Reader) error {
			d, err := r.dictionary()
			for i := 0; err == nil && i < len(request.GetSuspects()); i++ {
				d.neighbours(request.GetSuspects()[i], response.Neighbours[i].Pages)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return response, nil
}
