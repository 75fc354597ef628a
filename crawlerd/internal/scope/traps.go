package scope

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	maxSegments = 32
	// maxRepeats is how often one folder name, or one query parameter, may occur in a URL.
	maxRepeats = 3

	calendarBudget = 200
	variantsBudget = 1000
)

var (
	date     = regexp.MustCompile(`(^|\D)(19|20)\d\d([-/_.]|%2f)(0?[1-9]|1[0-2])(\D|$)|(^|\D)(0?[1-9]|1[0-2])([-/_.]|%2f)(19|20)\d\d(\D|$)`)
	calendar = regexp.MustCompile(`calendar|[?&/](year|month|week|day|date)[=/]`)
	// variable is what changes from one page of a calendar to the next.
	variable = regexp.MustCompile(`-?\d+|\b(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|nov(ember)?|dec(ember)?)\b`)
)

// Trap says why a key looks like the product of links that grow for ever, or returns "".
func Trap(key string) string {
	path, query, _ := strings.Cut(key, "?")
	if n := strings.Count(path, "/"); n > maxSegments {
		return fmt.Sprintf("the path is more than %d folders deep", maxSegments)
	} else if n > maxRepeats {
		// A number may well repeat, as in /title/1/chapter/1/part/1/section/1.
		words := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
		if segment := repeated(words, func(s string) bool { return strings.Trim(s, "0123456789") != "" }); segment != "" {
			return fmt.Sprintf("the path repeats the segment %q", segment)
		}
	}
	if strings.Contains(key, "%252525") || strings.Contains(key, "amp;amp;") || strings.Contains(key, "amp%3Bamp%3B") {
		return "the URL has been escaped again and again"
	}
	if parameter := repeated(strings.Split(query, "&"), func(s string) bool { return s != "" }); parameter != "" {
		return fmt.Sprintf("the query repeats %q", parameter)
	}
	return ""
}

func repeated(parts []string, counts func(string) bool) string {
	if len(parts) <= maxRepeats {
		return ""
	}
	seen := make(map[string]int, len(parts))
	for _, part := range parts {
		if seen[part]++; seen[part] > maxRepeats && counts(part) {
			return part
		}
	}
	return ""
}

// A Pattern is a family of URLs that may have no end.
type Pattern struct {
	// Name is the family's spelling, with * for what varies. It is empty for a URL of no such family.
	Name string
	// Budget is how many of the family are fetched by default.
	Budget int
}

// PatternOf returns the family of a key that the page at referrer links to. Only a family that breeds,
// one member linking to the next, is budgeted: a list may name any number of dated or numbered pages.
func PatternOf(key, referrer string) Pattern {
	path, query, _ := strings.Cut(key, "?")
	if strings.ContainsAny(key, "0123456789") && !Document(key) && dated(key) && dated(referrer) {
		if name := shape(key); name == shape(referrer) || calendar.MatchString(name) {
			return Pattern{name, calendarBudget}
		}
	}
	// With a single parameter, as in /article?id=7, the query usually is the page's name.
	if from, _, _ := strings.Cut(referrer, "?"); from == path && strings.ContainsAny(query, "&?%") {
		return Pattern{path + "?*", variantsBudget}
	}
	return Pattern{}
}

func dated(key string) bool {
	key = strings.ToLower(key)
	return calendar.MatchString(key) || date.MatchString(key)
}

func shape(key string) string {
	return variable.ReplaceAllString(strings.ToLower(key), "*")
}
