package crawljob

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// ParseURL returns the normalised form, without a fragment, of a URL as a person types it. With no scheme it is https.
func ParseURL(raw string) (string, error) {
	raw = strings.TrimSpace(raw)
	whole := raw
	if !strings.Contains(raw, "://") && !strings.HasPrefix(raw, "/") && !strings.Contains(raw, "@") {
		whole = "https://" + raw
	}
	url, err := weburl.Normalize(whole)
	if err != nil {
		return "", err
	}
	url, _, _ = strings.Cut(url, "#")
	if len(url) > weburl.MaxLength {
		return "", fmt.Errorf("%.60q... is longer than the limit of %d characters", raw, weburl.MaxLength)
	}
	_, err = catalog.DomainName(weburl.Domain(url))
	return url, err
}

// AddSeeds adds normalised URLs to a domain's seeds, making the domain if it is new.
func AddSeeds(ctx context.Context, c *catalog.Catalog, domain string, urls ...string) error {
	return c.PutDomain(ctx, domain, func(d *musterv1.Domain) error {
		if d.GetSettings() == nil {
			d.Settings = new(musterv1.CrawlSettings)
		}
		for _, url := range urls {
			if !slices.Contains(d.GetSettings().GetSeeds(), url) {
				d.Settings.Seeds = append(d.Settings.Seeds, url)
			}
		}
		return nil
	})
}

// CheckSettings puts a domain's settings in their stored spelling, or says what is wrong with them.
// Seeds, sitemaps and patterns may each be given as a path or as a URL on the domain.
func CheckSettings(domain string, s *musterv1.CrawlSettings) error {
	for _, list := range []struct {
		name     string
		values   []string
		patterns bool
	}{{"seed", s.GetSeeds(), false}, {"sitemap", s.GetSitemaps(), false}, {"include rule", s.GetInclude(), true}, {"exclude rule", s.GetExclude(), true}} {
		for i, raw := range list.values {
			value, err := onDomain(domain, strings.TrimSpace(raw), list.patterns)
			if err != nil {
				return fmt.Errorf("the %s %.200q: %w", list.name, raw, err)
			}
			list.values[i] = value
		}
	}
	for _, d := range []struct {
		name  string
		value *durationpb.Duration
	}{{"delay", s.GetDelay()}, {"recrawl interval", s.GetRecrawlInterval()}, {"sitemap interval", s.GetSitemapInterval()}} {
		if d.value.AsDuration() < 0 {
			return fmt.Errorf("the %s of %s is negative", d.name, domain)
		}
	}
	return nil
}

func onDomain(domain, raw string, pattern bool) (string, error) {
	if pattern && strings.HasPrefix(raw, "*") {
		spelled, err := onDomain(domain, "/"+raw, true)
		return strings.TrimPrefix(spelled, "/"), err
	}
	if strings.HasPrefix(raw, "/") {
		raw = "https://" + domain + raw
	}
	url, err := ParseURL(raw)
	if err != nil || weburl.Domain(url) != domain {
		return "", fmt.Errorf("it must be a path that starts with a slash, or a URL on %s", domain)
	}
	if pattern {
		return weburl.Path(url), nil
	}
	return url, nil
}
