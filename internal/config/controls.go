package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/muster-search/muster/internal/controls"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

type bestBet struct {
	URL          string         `toml:"url"`
	Title        string         `toml:"title"`
	Description  string         `toml:"description"`
	Keywords     []string       `toml:"keywords"`
	KeywordsOnly bool           `toml:"keywords_only"`
	Inactive     bool           `toml:"inactive"`
	StartDate    toml.LocalDate `toml:"start_date"`
	EndDate      toml.LocalDate `toml:"end_date"`
}

func day(date toml.LocalDate) string {
	if date == (toml.LocalDate{}) {
		return ""
	}
	return date.String()
}

type route struct {
	URL      string   `toml:"url"`
	Keywords []string `toml:"keywords"`
}

func (a agency) controls() *musterv1.Controls {
	c := &musterv1.Controls{AccessKeys: a.AccessKeys, RateLimit: a.RateLimit}
	for _, b := range a.BestBets {
		c.BestBets = append(c.BestBets, &musterv1.BestBet{
			Url: b.URL, Title: b.Title, Description: b.Description, Keywords: b.Keywords, KeywordsOnly: b.KeywordsOnly, Inactive: b.Inactive,
			StartDate: day(b.StartDate), EndDate: day(b.EndDate),
		})
	}
	for _, r := range a.Routes {
		c.RoutedQueries = append(c.RoutedQueries, &musterv1.RoutedQuery{Url: r.URL, Keywords: r.Keywords})
	}
	for _, phrases := range a.Synonyms {
		c.Synonyms = append(c.Synonyms, &musterv1.Synonyms{Phrases: phrases})
	}
	for _, domain := range slices.Sorted(maps.Keys(a.Weights)) {
		c.Weights = append(c.Weights, &musterv1.DomainWeight{Domain: domain, Weight: a.Weights[domain]})
	}
	return c
}

func (d domain) takedowns(name string) ([]*musterv1.Takedown, error) {
	var takedowns []*musterv1.Takedown
	for i, url := range slices.Concat(d.BlockedPages, d.BlockedFolders) {
		if strings.HasPrefix(url, "/") {
			url = name + url
		}
		host, takedown, err := controls.NewTakedown(url, i >= len(d.BlockedPages))
		if err != nil || host != name {
			return nil, fmt.Errorf("%.100q cannot be blocked: give a path such as /news/old.html, or a URL of this domain", url)
		}
		takedowns = append(takedowns, takedown)
	}
	return takedowns, nil
}
