// Package config reads the TOML file of `muster up --config`. docs/configuration.md describes it.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/units"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	format  = 1
	maxSize = 16 << 20
)

// File is what a config file says, checked and in its stored spelling.
type File struct {
	Agencies []*musterv1.Agency
	Domains  []*musterv1.Domain
	Limits   Limits
	// Path is where it was read from, if anywhere.
	Path  string
	stamp stamp
}

// Limits is the table [limits]. A zero field takes its default.
type Limits struct {
	QueryLength uint32         `toml:"query_length"`
	QueryTerms  uint32         `toml:"query_terms"`
	PagingDepth uint32         `toml:"paging_depth"`
	Deadline    units.Duration `toml:"deadline"`
	Grace       units.Duration `toml:"grace"`
	InFlight    uint32         `toml:"in_flight"`

	PageSize     units.Size     `toml:"page_size"`
	DocumentSize units.Size     `toml:"document_size"`
	TextSize     units.Size     `toml:"text_size"`
	SitemapSize  units.Size     `toml:"sitemap_size"`
	SitemapURLs  uint32         `toml:"sitemap_urls"`
	URLLength    uint32         `toml:"url_length"`
	Redirects    uint32         `toml:"redirects"`
	FetchTime    units.Duration `toml:"fetch_time"`
	ExtractTime  units.Duration `toml:"extract_time"`
}

type document struct {
	Version  int      `toml:"version"`
	Agencies []agency `toml:"agency"`
	Domains  []domain `toml:"domain"`
	Limits   Limits   `toml:"limits"`
}

type agency struct {
	ID       string   `toml:"id"`
	Name     string   `toml:"name"`
	Aliases  []string `toml:"aliases"`
	Domains  []string `toml:"domains"`
	Replicas uint32   `toml:"replicas"`

	ResultsPage *resultsPage `toml:"results_page"`

	BestBets   []bestBet          `toml:"best_bet"`
	Routes     []route            `toml:"route"`
	Synonyms   [][]string         `toml:"synonyms"`
	Weights    map[string]float64 `toml:"weights"`
	AccessKeys []string           `toml:"access_keys"`
	RateLimit  uint32             `toml:"rate_limit"`
}

type domain struct {
	Name            string          `toml:"name"`
	Seeds           []string        `toml:"seeds"`
	Sitemaps        []string        `toml:"sitemaps"`
	Include         []string        `toml:"include"`
	Exclude         []string        `toml:"exclude"`
	Delay           *units.Duration `toml:"delay"`
	RecrawlInterval *units.Duration `toml:"recrawl_interval"`
	SitemapInterval *units.Duration `toml:"sitemap_interval"`
	MaxPages        uint32          `toml:"max_pages"`
	MaxDepth        uint32          `toml:"max_depth"`
	PatternBudget   uint32          `toml:"pattern_budget"`

	BlockedPages   []string `toml:"blocked_pages"`
	BlockedFolders []string `toml:"blocked_folders"`
}

// Load reads and checks a file. An empty path is an empty file.
func Load(path string) (File, error) {
	if path == "" {
		return File{}, nil
	}
	before := stampOf(path)
	f, err := os.Open(path)
	if err != nil {
		return File{}, fmt.Errorf("read the config file: %w", err)
	}
	defer f.Close()
	file, err := read(f, filepath.Dir(path))
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	file.Path, file.stamp = path, before
	return file, nil
}

// read finds the files that the text names in dir.
func read(r io.Reader, dir string) (File, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if err != nil {
		return File{}, err
	}
	if len(text) > maxSize {
		return File{}, fmt.Errorf("the file is over the limit of %d MiB", maxSize>>20)
	}
	var doc document
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&doc)
	if doc.Version > format {
		return File{}, fmt.Errorf("version %d is for a newer muster; this one reads version %d", doc.Version, format)
	}
	if err != nil {
		return File{}, explain(err)
	}
	return doc.check(dir)
}

// explain gives the decoder's errors their line numbers.
func explain(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var errs []error
		for _, e := range unknown.Errors[:min(len(unknown.Errors), 10)] {
			line, _ := e.Position()
			errs = append(errs, fmt.Errorf("line %d: unknown key %.100q", line, strings.Join(e.Key(), ".")))
		}
		return errors.Join(errs...)
	}
	if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := e.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(e.Error(), "toml: "))
	}
	return err
}

func (doc document) check(dir string) (File, error) {
	file := File{Limits: doc.Limits}
	names := map[string]bool{}
	for i, a := range doc.Agencies {
		if a.ID == "" {
			return File{}, fmt.Errorf("[[agency]] number %d has no id", i+1)
		}
		agency := &musterv1.Agency{Id: a.ID, Name: a.Name, Aliases: a.Aliases, Replicas: a.Replicas, Controls: a.controls()}
		for _, scope := range a.Domains {
			agency.Scopes = append(agency.Scopes, &musterv1.Scope{Domain: scope})
		}
		var err error
		if agency.ResultsPage, err = a.ResultsPage.load(dir); err == nil {
			err = catalog.Normalize(agency)
		}
		if err != nil {
			return File{}, fmt.Errorf("agency %.100s: %w", a.ID, err)
		}
		for _, name := range append([]string{agency.GetId()}, agency.GetAliases()...) {
			if names[name] {
				return File{}, fmt.Errorf("%q names two agencies", name)
			}
			names[name] = true
		}
		file.Agencies = append(file.Agencies, agency)
	}

	clear(names)
	for i, d := range doc.Domains {
		if d.Name == "" {
			return File{}, fmt.Errorf("[[domain]] number %d has no name", i+1)
		}
		name, err := catalog.DomainName(d.Name)
		if err != nil {
			return File{}, fmt.Errorf("[[domain]] number %d: %w", i+1, err)
		}
		if names[name] {
			return File{}, fmt.Errorf("the domain %s is given twice", name)
		}
		names[name] = true
		settings := &musterv1.CrawlSettings{
			Seeds: d.Seeds, Sitemaps: d.Sitemaps, Include: d.Include, Exclude: d.Exclude,
			Delay: duration(d.Delay), RecrawlInterval: duration(d.RecrawlInterval), SitemapInterval: duration(d.SitemapInterval),
			MaxPages: d.MaxPages, MaxDepth: d.MaxDepth, PatternBudget: d.PatternBudget,
		}
		if err := crawljob.CheckSettings(name, settings); err != nil {
			return File{}, fmt.Errorf("domain %s: %w", name, err)
		}
		takedowns, err := d.takedowns(name)
		if err != nil {
			return File{}, fmt.Errorf("domain %s: %w", name, err)
		}
		file.Domains = append(file.Domains, &musterv1.Domain{Name: name, Settings: settings, Takedowns: takedowns})
	}
	return file, nil
}

func duration(d *units.Duration) *durationpb.Duration {
	if d == nil {
		return nil
	}
	return durationpb.New(time.Duration(*d))
}
