package config

import (
	"path/filepath"

	"github.com/muster-search/muster/internal/logo"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

type resultsPage struct {
	Language *string `toml:"language"`
	Colour   *string `toml:"colour"`
	HomeURL  *string `toml:"home_url"`
	Logo     *string `toml:"logo"`
	Off      *bool   `toml:"off"`
}

func (p *resultsPage) load(dir string) (page *musterv1.ResultsPage, err error) {
	if p == nil {
		return nil, nil
	}
	page = &musterv1.ResultsPage{Language: p.Language, Colour: p.Colour, HomeUrl: p.HomeURL, Off: p.Off}
	if p.Logo != nil {
		path := *p.Logo
		if path != "" && !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		page.Logo, err = logo.ReadFile(path)
	}
	return page, err
}
