package console

import (
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// missingPage returns nil until a URL is given, or if nothing can be said of it.
func (v *visit) missingPage() (*musterv1.UrlRecord, error) {
	v.Title, v.Section = "Why is this page missing?", "url"
	if v.Parameter("url") == "" {
		return nil, nil
	}
	found, err := v.admin.Crawls.GetUrl(v.Context(), &musterv1.GetUrlRequest{Url: v.Parameter("url")})
	if err != nil && v.Error == "" {
		v.Error = message(err)
	}
	return found.GetRecord(), nil
}

func (v *visit) refetch() (string, error) {
	_, err := v.admin.Crawls.RefetchUrl(v.Context(), &musterv1.RefetchUrlRequest{Url: v.Parameter("url")})
	return "It will be fetched at its host's next turn.", err
}
