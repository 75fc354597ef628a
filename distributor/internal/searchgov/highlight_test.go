package searchgov

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// shape runs snippet on a text whose highlights are in brackets, and gives them back so.
func shape(bracketed string) string {
	var text []rune
	var highlights []*musterv1.Range
	for _, r := range bracketed {
		switch r {
		case '[':
			highlights = append(highlights, &musterv1.Range{Start: uint32(len(text))})
		case ']':
			highlights[len(highlights)-1].End = uint32(len(text))
		default:
			text = append(text, r)
		}
	}
	return strings.NewReplacer(opens, "[", closes, "]").Replace(snippet(string(text), highlights))
}

func TestSnippetsHaveSearchGovsShape(t *testing.T) {
	words := func(n int) string { return strings.TrimSpace(strings.Repeat("word ", n)) }
	for given, want := range map[string]string{
		"":              "",
		"A [permit].":   "A [permit].",
		"<b> [permit]":  "<b> [permit]",
		"[Permit] fees": "...[Permit] fees",
		"… a [permit] … the [fee] is due …":    "...a [permit]...the [fee] is due",
		"Own \ue000marks\ue001 [permit]":       "Own marks [permit]",
		words(20) + " [fee] " + words(20):      "..." + words(6) + " [fee] " + words(8),
		"A [fee] " + words(30) + " [due]":      "A [fee] " + words(14) + "..." + words(14) + " [due]",
		words(40):                              words(29) + "...",
		strings.Repeat("é", 200):               strings.Repeat("é", 147) + "...",
		"Nothing here is a highlight at all …": "Nothing here is a highlight at all",
	} {
		if got := shape(given); got != want {
			t.Errorf("%q:\n got %q\nwant %q", given, got, want)
		}
	}
}

func TestMarkersAlwaysPair(t *testing.T) {
	paired := regexp.MustCompile(`^[^\[\]]*(\[[^\[\]]*\][^\[\]]*)*$`)
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.SampledFrom([]string{"[a]", "[two words]", "é[b]", "…", "\ue000", "plain", "a-rather-long-word", "[x … y]"})).Draw(t, "words")
		if got := shape(strings.Join(words, " ")); !paired.MatchString(got) || !utf8.ValidString(got) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestNoTagSurvivesStripping(t *testing.T) {
	tag := regexp.MustCompile(`<[a-z/!]`)
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.SampledFrom([]string{"<", ">", "<b>", "b", "/", " ", "<script>", "<title>", "</title>", "<!--", "-->", "&lt;"})).Draw(t, "parts")
		if got := stripHTML(strings.Join(parts, "")); tag.MatchString(strings.TrimSuffix(got, "</")) {
			t.Fatalf("got %q", got)
		}
	})
}
