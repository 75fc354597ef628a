package weburl

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Parameters reads a URL's query as browsers and forms send it. The values are valid UTF-8, and none is empty.
func Parameters(rawQuery string) (url.Values, error) {
	// Browsers leave a semicolon as it is, and Go would refuse it as an old separator.
	values, err := url.ParseQuery(strings.ReplaceAll(rawQuery, ";", "%3B"))
	if err != nil {
		return nil, fmt.Errorf("the URL's parameters are malformed: %w", err)
	}
	for name, given := range values {
		for i := range given {
			given[i] = strings.ToValidUTF8(given[i], "\ufffd")
		}
		if values[name] = slices.DeleteFunc(given, func(value string) bool { return value == "" }); len(values[name]) == 0 {
			delete(values, name)
		}
	}
	return values, nil
}
