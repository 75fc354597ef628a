package catalog

import (
	"regexp"
	"strings"

	"github.com/muster-search/muster/internal/logo"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

var colourPattern = regexp.MustCompile(`^#?([0-9a-f]{3}|[0-9a-f]{6})$`)

func normalizeResultsPage(page *musterv1.ResultsPage) error {
	if given := page.GetLanguage(); given != "" {
		language, _, _ := strings.Cut(strings.ReplaceAll(fold(given), "_", "-"), "-")
		if language != "en" && language != "es" {
			return invalid("the results page cannot be in %.40q: give en or es", given)
		}
		page.Language = &language
	}
	if given := page.GetColour(); given != "" {
		match := colourPattern.FindStringSubmatch(fold(given))
		if match == nil {
			return invalid("%.40q is not a colour such as #20558a", given)
		}
		hex := match[1]
		if len(hex) == 3 {
			hex = string([]byte{hex[0], hex[0], hex[1], hex[1], hex[2], hex[2]})
		}
		page.Colour = new("#" + hex)
	}
	if given := page.GetHomeUrl(); given != "" {
		url, err := weburl.Normalize(given)
		if err != nil || len(url) > weburl.MaxLength {
			return invalid("the home page %.100q is not an http or https URL", given)
		}
		page.HomeUrl = &url
	}
	if len(page.GetLogo()) > 0 {
		if _, err := logo.MediaType(page.GetLogo()); err != nil {
			return invalid("%v", err)
		}
	}
	return nil
}
