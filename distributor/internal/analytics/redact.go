package analytics

import (
	"net/netip"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxQuery is the most bytes that are kept of a query.
const maxQuery = 120

var (
	email  = regexp.MustCompile(`\S+ ?(@|%40|[(\[]at[)\]]) ?\S+`)
	street = regexp.MustCompile(`\b\d+[a-z]? (\S+ ){1,4}(street|st|avenue|ave|road|rd|drive|dr|lane|ln|boulevard|blvd|ct|pl|terrace|circle|pike|parkway|pkwy)\b\.?(,? (apt|unit|suite|#)\.? ?\w+)?` +
		`|\bp\.? ?o\.? box \d+|\b(calle|avenida|carrera) (\S+ ){1,4}#?\d[\d-]*`)
	// Social security, telephone, card and account numbers have nine digits or more, however they are grouped. The
	// shorter ones are seven in a row, a local telephone number, a date of birth and an IP address.
	number = regexp.MustCompile(`[+(]?\p{Nd}([ ./_()\p{Pd}−]{0,3}\p{Nd}){8,}|\p{Nd}{7,}|\b\d{3}[-.]\d{4}\b` +
		`|\b\d\d?[-/.]\d\d?[-/.](19|20)\d\d\b|\b\d\d?/\d\d?/\d\d\b|\b(19|20)\d\d-\d\d-\d\d\b|\b\d{1,3}(\.\d{1,3}){3}\b`)
)

// redact returns a query as it may be stored: in lower case, short, and without what could identify a person.
func redact(query string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(query)), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	for i, word := range words {
		if strings.Count(word, ":") >= 2 && strings.ContainsAny(word, "0123456789") {
			if _, err := netip.ParseAddr(strings.Trim(word, `"[](),.`)); err == nil {
				words[i] = "[number]"
			}
		}
	}
	query = email.ReplaceAllLiteralString(strings.Join(words, " "), "[email]")
	if strings.ContainsFunc(query, unicode.IsDigit) {
		query = street.ReplaceAllLiteralString(number.ReplaceAllLiteralString(query, "[number]"), "[address]")
	}
	return strings.ToValidUTF8(query[:min(len(query), maxQuery)], "")
}
