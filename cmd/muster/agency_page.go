package main

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/muster-search/muster/internal/logo"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// addResultsPageFlags leaves the page nil unless one of its flags is given.
func addResultsPageFlags(flags *pflag.FlagSet, to **musterv1.ResultsPage) {
	page := &musterv1.ResultsPage{}
	add := func(name, usage string, set func(string) error) {
		flags.Func(name, usage, func(text string) error {
			*to = page
			return set(text)
		})
	}
	add("language", "show the results page in `CODE`: en or es", func(text string) error { page.Language = &text; return nil })
	add("colour", "give the results page's header the colour `HEX`, such as '#20558a'", func(text string) error { page.Colour = &text; return nil })
	add("home-url", "link the agency's name on the results page to `URL`", func(text string) error { page.HomeUrl = &text; return nil })
	add("logo", "show the picture in `FILE` on the results page; '' removes it", func(path string) (err error) { page.Logo, err = logo.ReadFile(path); return err })
	add("results-page", "turn the results page, which takes no access key, `on|off`", func(text string) error {
		if page.Off = new(strings.EqualFold(text, "off")); !page.GetOff() && !strings.EqualFold(text, "on") {
			return errors.New("give on or off")
		}
		return nil
	})
}

func resultsPageText(agency *musterv1.Agency) string {
	page := agency.GetResultsPage()
	if page.GetOff() {
		return "off"
	}
	parts := []string{"/search?affiliate=" + url.QueryEscape(agency.GetId()), cmp.Or(page.GetLanguage(), "en"), page.GetColour(), page.GetHomeUrl()}
	if len(page.GetLogo()) > 0 {
		parts = append(parts, "with a logo")
	}
	return list(slices.DeleteFunc(parts, func(part string) bool { return part == "" }))
}
