package pagefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/muster-search/muster/internal/extract"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// The crawler's default limits on a fetched body.
const (
	maxPageFile     = 10 << 20
	maxDocumentFile = 50 << 20
)

// Site yields the pages of the static site in dir, as they would be crawled if it were served at baseURL.
// A file that is no page, or whose content is damaged, is left out with a note. One that cannot be opened
// is an error, since an import with --replace would otherwise drop its page.
func Site(ctx context.Context, dir, baseURL string, options Options) iter.Seq2[*musterv1.Page, error] {
	return func(yield func(*musterv1.Page, error) bool) {
		base, err := weburl.Normalize(baseURL)
		if err == nil && strings.ContainsAny(base, "?#") {
			err = fmt.Errorf("%.200q has a query or fragment", baseURL)
		}
		if err != nil {
			yield(nil, fmt.Errorf("base URL: %w", err))
			return
		}
		// Through a Root, no symbolic link can publish a file from outside the folder.
		root, err := os.OpenRoot(dir)
		if err != nil {
			yield(nil, err)
			return
		}
		defer root.Close()
		s := &site{Options: options.withDefaults(), root: root, base: strings.TrimSuffix(base, "/") + "/"}
		s.extractor = extract.New(extract.Config{MaxText: s.MaxText, CacheDir: s.CacheDir})
		defer s.extractor.Close()
		if err := s.walk(ctx, func(p *musterv1.Page) bool { return yield(p, nil) }); err != nil {
			yield(nil, fmt.Errorf("folder %s: %w", dir, err))
		}
	}
}

type site struct {
	Options
	root      *os.Root
	base      string // ends in a slash
	extractor *extract.Extractor
}

func (s *site) walk(ctx context.Context, yield func(*musterv1.Page) bool) error {
	var pages, leftOut int
	err := fs.WalkDir(s.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// Dot-files, and the lock files that Office leaves, are not published.
		isPrivate := name != "." && (strings.HasPrefix(entry.Name(), ".") || strings.HasPrefix(entry.Name(), "~$"))
		if isPrivate && entry.IsDir() {
			return fs.SkipDir
		}
		kind := extract.KindOf(s.base+url.PathEscape(entry.Name()), "", nil)
		if isPrivate || entry.IsDir() || kind == extract.Unsupported || name == "robots.txt" {
			return nil
		}
		page, reason, err := s.read(ctx, name, kind)
		switch {
		case err != nil:
			return err
		case page == nil:
			leftOut++
			s.Note(fmt.Sprintf("%q is left out: %s", name, reason))
		default:
			if pages++; !yield(page) {
				return fs.SkipAll
			}
		}
		return nil
	})
	if err == nil && pages == 0 {
		if leftOut > 0 {
			return fmt.Errorf("no pages: all %d files were left out", leftOut)
		}
		return errors.New("no pages: it holds no HTML, text, PDF or Office files")
	}
	return err
}

// read returns a file's page, or the reason why it is none.
func (s *site) read(ctx context.Context, name string, kind extract.Kind) (page *musterv1.Page, reason string, err error) {
	info, err := s.root.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil, "it is not a regular file inside the folder", ctx.Err()
	}
	limit, contentType := int64(maxDocumentFile), kind.MediaType()
	if !kind.Heavy() {
		// This is what static hosts declare. A byte-order mark overrides it.
		limit, contentType = maxPageFile, contentType+"; charset=utf-8"
	}
	if info.Size() > limit {
		return nil, "it is larger than the limit of " + humanize.IBytes(uint64(limit)), nil
	}
	pageURL, err := withinLimit(s.urlOf(name))
	if err != nil {
		return nil, err.Error(), ctx.Err()
	}
	file, err := s.root.Open(name)
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	doc, err := s.extractor.ExtractFile(ctx, pageURL, contentType, file, info.Size())
	switch {
	case err != nil:
		return nil, err.Error(), ctx.Err()
	case doc.NoIndex:
		return nil, "it says noindex", nil
	case doc.NotFound:
		return nil, "it is an error page", nil
	case doc.Refresh != "":
		return nil, "it redirects to " + doc.Refresh, nil
	}
	// A canonical URL that no file here would answer says nothing about this folder.
	if canonical := s.fileOf(doc.Canonical); canonical == name {
		doc.Page.Url = doc.Canonical
	} else if canonical != "" && !s.isHome(canonical) {
		return nil, "its canonical URL is " + doc.Canonical, nil
	}
	if doc.Truncated {
		s.Note(fmt.Sprintf("%q: the body was cut at the limit of %s", name, humanize.IBytes(uint64(s.MaxText))))
	}
	return doc.Page, "", nil
}

// isHome reports the home page, which a faulty template names as the canonical URL of every page.
func (s *site) isHome(name string) bool { return name == s.fileOf(s.base) }

func (s *site) urlOf(name string) (string, error) {
	if dir, _ := path.Split(name); s.indexOf(dir) == name {
		name = dir
	}
	return weburl.Normalize(s.base + (&url.URL{Path: "/" + name}).EscapedPath()[1:])
}

// fileOf returns the file that a static host would serve for a URL, or "".
func (s *site) fileOf(pageURL string) string {
	escaped, ok := strings.CutPrefix(pageURL, s.base)
	name, err := url.PathUnescape(escaped)
	if !ok || err != nil {
		return ""
	}
	if file := s.firstFile(name, name+".html"); file != "" {
		return file
	}
	return s.indexOf(name)
}

func (s *site) indexOf(dir string) string {
	return s.firstFile(path.Join(dir, "index.html"), path.Join(dir, "index.htm"))
}

func (s *site) firstFile(names ...string) string {
	for _, name := range names {
		if info, err := s.root.Stat(name); err == nil && info.Mode().IsRegular() {
			return name
		}
	}
	return ""
}
