package searchgov

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/muster-search/muster/internal/terminal"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	opens, closes = "\ue000", "\ue001"
	dots          = "..."
	// These count characters.
	fragmentLength, plainLength = 75, 150
	maxFragments                = 4
)

var (
	// A page's own use of the markers must not look like a highlight.
	unmark = strings.NewReplacer(opens, " ", closes, " ")
	// An ellipsis ends a stretch of the page, unless it is inside a highlight.
	stretches   = regexp.MustCompile("(" + opens + ".*?" + closes + "|[^…])+")
	encodedName = regexp.MustCompile(`^\S*%[[:xdigit:]]{2}\S*\.\w{2,4}$`)
)

func mark(text string, highlights []*musterv1.Range) string {
	return terminal.Highlight(unmark.Replace(text), highlights, opens, closes)
}

func title(text string, highlights []*musterv1.Range) string {
	if decoded, err := url.PathUnescape(text); err == nil && encodedName.MatchString(text) {
		return mark(decoded, nil)
	}
	return mark(text, highlights)
}

// snippet cuts Muster's snippet to Search.gov's shape.
func snippet(text string, highlights []*musterv1.Range) string {
	var fragments []string
	for _, stretch := range stretches.FindAllString(mark(text, highlights), -1) {
		fragments = append(fragments, fragmentsOf(strings.Fields(stretch))...)
	}
	if len(fragments) == 0 {
		return cut(strings.ReplaceAll(strings.Trim(mark(text, nil), "… "), " … ", dots))
	}
	joined := strings.Join(fragments[:min(len(fragments), maxFragments)], dots)
	if first := joined[0]; first != '<' && (first < 'A' || first > 'Z') {
		return dots + joined
	}
	return joined
}

// fragmentsOf returns the words around each highlight: some before it, and as many after as fit.
func fragmentsOf(words []string) (fragments []string) {
	for {
		at := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, opens) })
		if at < 0 {
			return fragments
		}
		start, end := at, at+1
		for start > 0 && length(words[start-1:end]) <= fragmentLength/2 {
			start--
		}
		inHighlight := func() bool {
			text := strings.Join(words[start:end], "")
			return strings.LastIndex(text, opens) > strings.LastIndex(text, closes)
		}
		for end < len(words) && (inHighlight() || length(words[start:end+1]) <= fragmentLength) {
			end++
		}
		for start > 0 && length(words[start-1:end]) <= fragmentLength {
			start--
		}
		fragments, words = append(fragments, strings.Join(words[start:end], " ")), words[end:]
	}
}

func length(words []string) int {
	text := strings.Join(words, " ")
	return utf8.RuneCountInString(text) - strings.Count(text, opens) - strings.Count(text, closes)
}

// cut ends a text at a space, if it has one, so that with its dots it fits the length.
func cut(text string) string {
	runes := []rune(text)
	if len(runes) <= plainLength {
		return text
	}
	if space := strings.LastIndexByte(string(runes[:plainLength-len(dots)+1]), ' '); space > 0 {
		return text[:space] + dots
	}
	return string(runes[:plainLength-len(dots)]) + dots
}
