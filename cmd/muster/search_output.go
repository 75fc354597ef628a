package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/muster-search/muster/internal/terminal"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func (o output) hits(response *musterv1.SearchResponse) error {
	if o.json {
		return o.message(response)
	}
	var bold, mark, dim, plain string
	if terminal.Is(o.stdout) && os.Getenv("NO_COLOR") == "" {
		bold, mark, dim, plain = "\x1b[1m", "\x1b[1;33m", "\x1b[2m", "\x1b[0m"
	}
	var text strings.Builder
	if c := response.GetCorrection(); c.GetApplied() {
		o.line("Showing hits for: %s", c.GetQuery())
	} else if c != nil {
		o.line("Did you mean: %s", c.GetQuery())
	}
	if response.GetRouteTo() != "" {
		o.line("Visitors are sent to %s", response.GetRouteTo())
	}
	for _, pick := range response.GetBestBets() {
		text.WriteString(bold + "Best bet: " + terminal.Line(pick.GetTitle()) + plain + "\n  " + dim + terminal.Line(pick.GetUrl()) + plain + "\n\n")
	}
	for _, hit := range response.GetHits() {
		title := terminal.Highlight(cmp.Or(hit.GetTitle(), "(no title)"), hit.GetTitleHighlights(), mark, plain+bold)
		text.WriteString(bold + title + plain + "\n  " + dim + terminal.Line(hit.GetUrl()) + plain + "\n")
		if hit.GetSnippet() != "" {
			text.WriteString("  " + terminal.Highlight(hit.GetSnippet(), hit.GetSnippetHighlights(), mark, plain) + "\n")
		}
		for _, part := range hit.GetExplanation().GetParts() {
			fmt.Fprintf(&text, "  + %6.3f  %s\n", part.GetValue(), terminal.Line(part.GetDescription()))
		}
		for _, factor := range hit.GetExplanation().GetFactors() {
			fmt.Fprintf(&text, "  x %6.3f  %s\n", factor.GetValue(), factor.GetDescription())
		}
		if hit.GetExplanation() != nil {
			fmt.Fprintf(&text, "  = %6.3f\n", hit.GetScore())
		}
		text.WriteString("\n")
	}
	if _, err := o.stdout.Write([]byte(text.String())); err != nil {
		return err
	}

	for _, facet := range response.GetFacets() {
		var values []string
		for _, v := range facet.GetValues() {
			values = append(values, fmt.Sprintf("%s (%s)", v.GetValue(), number(v.GetCount())))
		}
		o.line("%s: %s", facet.GetName(), list(values))
	}
	switch total := response.GetTotal(); {
	case total == 0:
		o.line("No hits.")
	case response.GetNextPageToken() != "":
		o.line("%d of %s. For more: --page-token %s", len(response.GetHits()), counted(total, "hit"), response.GetNextPageToken())
	default:
		o.line("%s.", counted(total, "hit"))
	}
	if response.GetRelaxed() && response.GetTotal() > 0 {
		o.line("No page has all the words, so these have some of them.")
	}
	for _, shed := range response.GetShed() {
		o.note("The server is busy, and left out the %s.", word(shed, "SHED_"))
	}
	if response.GetIndexChanged() {
		o.note("The index has changed since the page before, so hits may be repeated or skipped.")
	}
	for _, missing := range response.GetCoverage().GetMissing() {
		o.note("Not searched: %s: %s", missing.GetDomain(), missing.GetReason())
	}
	return nil
}
