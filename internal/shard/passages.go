package shard

import (
	"strings"

	"github.com/muster-search/muster/internal/analysis"
)

// A body is stored as passages, so that a snippet costs one passage to read and analyse however long
// the page is. A passage ends with the first sentence past the short size, or at the long size.
const (
	shortPassage = 600
	longPassage  = 1200
)

// passageCutter divides a body while the analyzer reads it. It cuts only where a word starts, so a
// passage analysed alone gives the same words.
type passageCutter struct {
	body     string
	passages []string
	words    []uint32

	start, startWord, lastEnd int
}

func (c *passageCutter) see(a *analysis.Analyzer) {
	if size := a.Start - c.start; size >= shortPassage {
		between := c.body[c.lastEnd:a.Start]
		if size >= longPassage || endsSentence(between) {
			c.cut(a.Start, a.Words-1)
		}
	}
	c.lastEnd = a.End
}

func (c *passageCutter) cut(end, endWord int) {
	if end > c.start {
		c.passages = append(c.passages, c.body[c.start:end])
		c.words = append(c.words, uint32(endWord-c.startWord))
		c.start, c.startWord = end, endWord
	}
}

// endsSentence looks at what stands between two words.
func endsSentence(between string) bool {
	if between == " " {
		return false
	}
	return strings.ContainsAny(between, "\n。！？") || strings.ContainsAny(between, ".!?") && strings.Contains(between, " ")
}
