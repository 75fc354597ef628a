// Package facet names the values by which pages are filtered and counted. Shards and requests both
// spell them through it, so the two meet.
package facet

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// HTML is the file type of a web page.
const HTML = "html"

// Spans are the values of the date facets: so many days before today's start.
var Spans = [...]struct {
	Name string
	Days int
}{{"last_week", 7}, {"last_month", 30}, {"last_year", 365}}

// Value is one value of one facet.
type Value struct {
	Kind clusterpb.FacetKind
	Text string
}

// Name returns the name that the API gives a facet.
func Name(kind clusterpb.FacetKind) string {
	return strings.ToLower(strings.TrimPrefix(kind.String(), "FACET_KIND_"))
}

// Labelled is a page, or a request that filters by the same labels.
type Labelled interface {
	GetTags() []string
	GetAudience() []string
	GetContentType() []string
	GetCustom1() []string
	GetCustom2() []string
	GetCustom3() []string
}

// Values returns the distinct values of the given domains, file types, languages and labels, in order of kind.
func Values(domains, fileTypes, languages []string, labels Labelled) []Value {
	var values []Value
	for kind, texts := range [...][]string{
		clusterpb.FacetKind_FACET_KIND_DOMAIN:       domains,
		clusterpb.FacetKind_FACET_KIND_FILE_TYPE:    fileTypes,
		clusterpb.FacetKind_FACET_KIND_LANGUAGE:     languages,
		clusterpb.FacetKind_FACET_KIND_TAGS:         labels.GetTags(),
		clusterpb.FacetKind_FACET_KIND_AUDIENCE:     labels.GetAudience(),
		clusterpb.FacetKind_FACET_KIND_CONTENT_TYPE: labels.GetContentType(),
		clusterpb.FacetKind_FACET_KIND_CUSTOM1:      labels.GetCustom1(),
		clusterpb.FacetKind_FACET_KIND_CUSTOM2:      labels.GetCustom2(),
		clusterpb.FacetKind_FACET_KIND_CUSTOM3:      labels.GetCustom3(),
	} {
		first := len(values)
		for _, text := range texts {
			v := Value{clusterpb.FacetKind(kind), spell(text)}
			if v.Kind == clusterpb.FacetKind_FACET_KIND_FILE_TYPE && v.Text != "" {
				v.Text = FileType(v.Text)
			}
			if v.Text != "" && !slices.Contains(values[first:], v) {
				values = append(values, v)
			}
		}
	}
	return values
}

// Of returns a page's values, apart from its dates.
func Of(page *musterv1.Page) []Value {
	return Values([]string{weburl.Domain(page.GetUrl())}, []string{FileType(page.GetMimeType())}, []string{cmp.Or(page.GetLanguage(), "en")}, page)
}

func spell(text string) string {
	return norm.NFC.String(strings.ToLower(strings.Join(strings.Fields(text), " ")))
}

const office = "application/vnd.openxmlformats-officedocument."

// fileTypes has each one's short name, its media type and its other names. Visitors do not tell the old Office formats from the new.
var fileTypes = [...][]string{
	{HTML, "text/html", "", "htm", "application/xhtml+xml"},
	{"txt", "text/plain", "text"},
	{"pdf", "application/pdf"},
	{"docx", office + "wordprocessingml.document", "doc", "application/msword"},
	{"xlsx", office + "spreadsheetml.sheet", "xls", "application/vnd.ms-excel"},
	{"pptx", office + "presentationml.presentation", "ppt", "application/vnd.ms-powerpoint"},
}

// FileType returns the short name for a media type or a file's extension.
func FileType(name string) string { return namesOf(name)[0] }

// MediaType is the reverse of FileType.
func MediaType(name string) string { return namesOf(name)[1] }

func namesOf(name string) []string {
	name = strings.TrimPrefix(spell(name), ".")
	for _, names := range fileTypes {
		if slices.Contains(names, name) {
			return names
		}
	}
	return []string{name, name}
}
