// Package corpus gives the benchmarks the text of 26 real sites, and queries for it.
package corpus

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/renameio/v2"
	"google.golang.org/protobuf/encoding/protodelim"

	"github.com/muster-search/muster/internal/extract"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// leastText is how many characters a page needs to be in the corpus.
const leastText = 100

// Site is one Debian package's HTML, as one domain.
type Site struct {
	Domain string
	Pages  []*musterv1.Page
}

// Load extracts each folder of work/html as a site, keeping the result in work/built for later runs.
func Load(ctx context.Context, work string) ([]Site, error) {
	html, cache := filepath.Join(work, "html"), filepath.Join(work, "built")
	if err := os.MkdirAll(cache, 0o750); err != nil {
		return nil, err
	}
	folders, err := os.ReadDir(html)
	if err != nil {
		return nil, err
	}
	sites := make([]Site, len(folders))
	for i, folder := range folders {
		s := &sites[i]
		s.Domain = strings.NewReplacer("+", "p", ".", "-").Replace(folder.Name()) + ".example"
		path := filepath.Join(cache, s.Domain+".pages")
		if s.Pages, err = readPages(path); errors.Is(err, fs.ErrNotExist) {
			log.Printf("extracting %s", s.Domain)
			if s.Pages, err = extractSite(ctx, filepath.Join(html, folder.Name()), s.Domain); err == nil {
				err = writePages(path, s.Pages)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", folder.Name(), err)
		}
	}
	return sites, nil
}

func extractSite(ctx context.Context, dir, domain string) ([]*musterv1.Page, error) {
	extractor := extract.New(extract.Config{})
	defer extractor.Close()
	var pages []*musterv1.Page
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(path) != ".html" {
			return err
		}
		body, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		relative := strings.TrimPrefix(strings.TrimPrefix(path, dir+"/usr/share/"), "doc/")
		url, err := weburl.Normalize("https://" + domain + "/" + relative)
		if err != nil {
			return err
		}
		// A page past one of the extractor's limits is left out, as a crawl would leave it.
		document, err := extractor.Extract(ctx, url, "text/html; charset=utf-8", body)
		if err == nil && utf8.RuneCountInString(document.Page.GetBody()) >= leastText {
			pages = append(pages, document.Page)
		}
		return ctx.Err()
	})
	slices.SortFunc(pages, func(a, b *musterv1.Page) int { return strings.Compare(a.GetUrl(), b.GetUrl()) })
	return pages, err
}

func writePages(path string, pages []*musterv1.Page) error {
	file, err := renameio.NewPendingFile(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	for _, page := range pages {
		if _, err := protodelim.MarshalTo(file, page); err != nil {
			return err
		}
	}
	return file.CloseAtomicallyReplace()
}

func readPages(path string) ([]*musterv1.Page, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var pages []*musterv1.Page
	for from := bufio.NewReader(file); ; {
		page := &musterv1.Page{}
		err := protodelim.UnmarshalOptions{MaxSize: -1}.UnmarshalFrom(from, page)
		if errors.Is(err, io.EOF) {
			return pages, nil
		}
		if err != nil {
			return nil, err
		}
		pages = append(pages, page)
	}
}
