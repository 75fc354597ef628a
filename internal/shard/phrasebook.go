package shard

import (
	"cmp"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A page offers type-ahead the parts of its title, their words singly and in twos, and the phrases that
// its body repeats most. That depends on the page alone, so sharding cannot change it.
const (
	titleWeight, wordsWeight = 3, 1
	// weightBits is how many bits of a page's entry the weight takes.
	weightBits  = 2
	phraseBytes = 80
	// Of the first openingWords of a body, at most bodyPhrases are taken, each there leastRepeats times or more.
	openingWords, bodyPhrases, leastRepeats = 1500, 4, 3
)

// titleBreak divides "Symptoms: Diabetes | NIDDK" in three.
var titleBreak = regexp.MustCompile(`\s[-–—·•»>/]\s|\s?[|｜]\s?|:+\s|\n`)

// phrasebook gathers the phrases while pages are added.
type phrasebook struct {
	entries map[string]*phraseEntry

	// The rest is for the body in hand: its runs of two and three words, and its last two words.
	runs   map[uint64]run
	recent [2]bodyWord
	words  analysis.Scanner
}

type phraseEntry struct {
	pages []uint32
	// last is the number of the last page that has it.
	last uint32
}

type run struct{ start, end, words, count int32 }

// bodyWord has no hash if no phrase goes through it.
type bodyWord struct {
	hash       uint64
	start, end int
	weak       bool
}

// weak reports a word that can neither start nor end a phrase.
func weak(word []byte) bool {
	return len(word) < 3 || word[0] <= '9' || analysis.IsFunctionWord(string(word))
}

// see takes the next word of a body.
func (b *phrasebook) see(a *analysis.Analyzer, body string) {
	if a.Words > openingWords || a.Unspaced {
		return
	}
	if b.runs == nil {
		b.runs = map[uint64]run{}
	}
	this := bodyWord{xxhash.Sum64(a.Word), a.Start, a.End, weak(a.Word)}
	if body[b.recent[0].end:a.Start] != " " {
		b.recent = [2]bodyWord{}
	}
	hash := this.hash
	for i := 0; i < len(b.recent) && !this.weak && b.recent[i].hash != 0; i++ {
		if hash = hash*31 + b.recent[i].hash; !b.recent[i].weak {
			b.runs[hash] = run{int32(b.recent[i].start), int32(this.end), int32(i + 2), b.runs[hash].count + 1}
		}
	}
	b.recent = [2]bodyWord{this, b.recent[0]}
}

// add takes the phrases of a page whose body has been seen.
func (b *phrasebook) add(page *musterv1.Page, number uint32) {
	parts := titleBreak.Split(page.GetTitle()[:min(len(page.GetTitle()), titleBytes)], -1)
	for _, part := range parts {
		b.put(part, number, titleWeight)
	}
	for _, part := range parts {
		before := bodyWord{weak: true}
		for b.words.Reset(part); b.words.Next(); {
			this := bodyWord{start: b.words.Start, end: b.words.End, weak: b.words.Unspaced || weak(b.words.Word)}
			if !this.weak {
				b.put(part[this.start:this.end], number, wordsWeight)
				if !before.weak && part[before.end:this.start] == " " {
					b.put(part[before.start:this.end], number, wordsWeight)
				}
			}
			before = this
		}
	}
	maps.DeleteFunc(b.runs, func(_ uint64, r run) bool { return r.count < leastRepeats })
	repeated := slices.SortedFunc(maps.Values(b.runs), func(x, y run) int {
		return int(cmp.Or(y.count*y.words-x.count*x.words, x.start-y.start, x.end-y.end))
	})
	for _, r := range repeated[:min(len(repeated), bodyPhrases)] {
		b.put(page.GetBody()[r.start:r.end], number, wordsWeight)
	}
	clear(b.runs)
	b.recent = [2]bodyWord{}
}

// put notes a phrase on a page, unless it has been already.
func (b *phrasebook) put(text string, page, weight uint32) {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	text = strings.Trim(strings.ToLower(strings.Join(words, " ")), " .,;:-")
	if len(text) < 3 || len(text) > phraseBytes {
		return
	}
	if b.entries == nil {
		b.entries = map[string]*phraseEntry{}
	}
	entry := b.entries[text]
	if entry == nil {
		// The text may be a part of the body, which must not stay in memory.
		entry = &phraseEntry{}
		b.entries[strings.Clone(text)] = entry
	} else if entry.last == page {
		return
	}
	entry.pages, entry.last = append(entry.pages, (page-entry.last)<<weightBits|weight), page
}

// blocks yields the phrases in the order of their keys.
func (b *phrasebook) blocks() iter.Seq[*clusterpb.PhraseBlock] {
	return func(yield func(*clusterpb.PhraseBlock) bool) {
		type keyed struct{ key, text string }
		all := make([]keyed, 0, len(b.entries))
		for text := range b.entries {
			if key := strings.Join(analysis.Words(text), " "); key != "" {
				all = append(all, keyed{key, text})
			}
		}
		slices.SortFunc(all, func(x, y keyed) int { return cmp.Or(cmp.Compare(x.key, y.key), cmp.Compare(x.text, y.text)) })
		block, size := &clusterpb.PhraseBlock{}, 0
		for i, p := range all {
			phrase := &clusterpb.Phrase{Key: p.key, Pages: b.entries[p.text].pages}
			if p.text != p.key {
				phrase.Text = p.text
			}
			block.Phrases, size = append(block.Phrases, phrase), size+proto.Size(phrase)+2
			if size >= blockSize || i == len(all)-1 {
				if !yield(block) {
					return
				}
				block, size = &clusterpb.PhraseBlock{}, 0
			}
		}
	}
}
