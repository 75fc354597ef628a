// Package spelling says how far one word is from another, and which of several a visitor meant.
package spelling

import (
	"math"
	"unicode"
)

// MaxLetters is the length of the longest word that is corrected or offered.
const MaxLetters = 32

// Spellable reports a folded word of letters alone, as against a number or a code.
func Spellable(word string) bool {
	letters := 0
	for _, r := range word {
		if letters++; !unicode.IsLetter(r) && !unicode.IsMark(r) {
			return false
		}
	}
	return letters >= 3 && letters <= MaxLetters
}

// Letters has a bit for each letter of a word. An edit sets at most one bit and clears at most one,
// which rules most words out at a glance.
func Letters(word string) uint32 {
	var letters uint32
	for _, r := range word {
		letters |= 1 << (r % 32)
	}
	return letters
}

// Within reports whether so many letters added, dropped, changed or swapped turn one word into the other.
func Within(a, b []rune, edits int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 || edits == 0 {
		return len(a)+len(b) <= edits
	}
	return Within(a[1:], b[1:], edits-1) || Within(a[1:], b, edits-1) || Within(a, b[1:], edits-1) ||
		len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && Within(a[2:], b[2:], edits-1)
}

// The odds of each slip. A letter can be dropped, doubled or swapped with the next in one way only, but
// there are two dozen wrong letters to put in its place or beside it.
const (
	dropped  = 1.0
	swapped  = 1.0
	doubled  = 0.5
	misheard = 0.15 // one vowel for another
	stray    = 0.04
	// another is the price of a second slip in one word.
	another = 0.002
)

// odds returns how likely it is that someone who meant a word typed another, by at most so many slips.
func odds(typed, meant []rune, last rune, slips int) float64 {
	for len(typed) > 0 && len(meant) > 0 && typed[0] == meant[0] {
		last, typed, meant = typed[0], typed[1:], meant[1:]
	}
	if len(typed)+len(meant) == 0 {
		return 1
	}
	if slips == 0 {
		return 0
	}
	var best float64
	try := func(slip float64, fromTyped, fromMeant int) {
		best = max(best, another*slip*odds(typed[fromTyped:], meant[fromMeant:], 0, slips-1))
	}
	if len(meant) > 0 {
		try(dropped, 0, 1)
	}
	if len(typed) == 0 {
		return best
	}
	if try(stray, 1, 0); typed[0] == last {
		try(doubled, 1, 0)
	}
	if len(meant) == 0 {
		return best
	}
	if try(stray, 1, 1); isVowel(typed[0]) && isVowel(meant[0]) {
		try(misheard, 1, 1)
	}
	if len(typed) > 1 && len(meant) > 1 && typed[0] == meant[1] && typed[1] == meant[0] {
		try(swapped, 2, 2)
	}
	return best
}

func isVowel(r rune) bool {
	return r == 'a' || r == 'e' || r == 'i' || r == 'o' || r == 'u' || r == 'y'
}

// Best returns the likeliest of a typed word's neighbours that are on at least so many pages, or
// nothing if there is none.
func Best(typed string, pages map[string]uint64, least uint64) string {
	var best string
	var bestMerit float64
	for word, n := range pages {
		if word == typed || n < least {
			continue
		}
		// Visitors look for rarer words than pages use, so frequency counts by its root.
		merit := odds([]rune(typed), []rune(word), 0, 2) * math.Sqrt(float64(n))
		if merit > bestMerit || merit == bestMerit && word < best {
			best, bestMerit = word, merit
		}
	}
	return best
}
