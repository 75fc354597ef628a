// Package sitemap reads the files in which a site lists its pages: XML sitemaps and their indexes, lists
// of URLs, RSS and Atom, each plain or gzipped.
package sitemap

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/muster-search/muster/internal/weburl"
)

// The limits of the sitemap protocol.
const (
	DefaultMaxBytes   = 50 << 20
	DefaultMaxEntries = 50_000
)

// Limits bound one file. Zero values mean the defaults.
type Limits struct {
	// MaxBytes counts bytes after decompression.
	MaxBytes   int64
	MaxEntries int
}

// An Entry is a page, or in an index another sitemap.
type Entry struct {
	// URL is normalised and may be on any host.
	URL string
	// Modified is zero where the file gives no clear date.
	Modified  time.Time
	IsSitemap bool
}

var errNotSitemap = errors.New("not a sitemap, a feed or a list of URLs")

// Read yields the entries of the file fetched from the URL base, as it reads them. The format is told by
// the bytes, never by the name. An entry without a web URL is skipped. An error comes last, and the
// entries before it are good.
func Read(r io.Reader, base string, limits Limits) iter.Seq2[Entry, error] {
	limits.MaxBytes = cmp.Or(limits.MaxBytes, DefaultMaxBytes)
	limits.MaxEntries = cmp.Or(limits.MaxEntries, DefaultMaxEntries)
	return func(yield func(Entry, error) bool) {
		count := 0
		err := parse(r, limits.MaxBytes, func(e Entry) bool {
			var err error
			if e.URL, err = weburl.Resolve(base, e.URL); err != nil {
				return true
			}
			if count++; count > limits.MaxEntries {
				yield(Entry{}, fmt.Errorf("the sitemap lists more than the limit of %d URLs", limits.MaxEntries))
				return false
			}
			return yield(e, nil)
		})
		if err != nil {
			yield(Entry{}, err)
		}
	}
}

// parse calls emit with each entry, its URL as written, until emit returns false.
func parse(r io.Reader, maxBytes int64, emit func(Entry) bool) error {
	// A server may compress a .gz file once more.
	for range 2 {
		buffered := bufio.NewReader(&limitedReader{r, maxBytes, maxBytes})
		r = buffered
		if magic, _ := buffered.Peek(2); !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
			break
		}
		inflated, err := gzip.NewReader(buffered)
		if err != nil {
			return fmt.Errorf("decompress the sitemap: %w", err)
		}
		r = inflated
	}
	text := bufio.NewReader(transform.NewReader(&limitedReader{r, maxBytes, maxBytes}, unicode.BOMOverride(transform.Nop)))
	for {
		first, err := text.Peek(1)
		switch {
		case errors.Is(err, io.EOF):
			return errors.New("the sitemap is empty")
		case err != nil:
			return fmt.Errorf("read the sitemap: %w", err)
		case first[0] == '<':
			return parseXML(text, emit)
		case first[0] > ' ':
			return parseList(text, emit)
		}
		_, _ = text.Discard(1) // the byte is buffered
	}
}

func parseList(r io.Reader, emit func(Entry) bool) error {
	found := false
	lines := bufio.NewScanner(r)
	// After a failed read the scanner still offers what it holds, which may be half a URL.
	for lines.Scan() && lines.Err() == nil {
		for line := range strings.SplitSeq(lines.Text(), "\r") {
			if line = strings.TrimSpace(line); isAbsolute(line) {
				if found = true; !emit(Entry{URL: line}) {
					return nil
				}
			}
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) || err == nil && !found {
		return errNotSitemap
	} else if err != nil {
		return fmt.Errorf("read the sitemap: %w", err)
	}
	return nil
}

func isAbsolute(url string) bool {
	scheme, _, _ := strings.Cut(url, "://")
	return scheme != url && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// A limitedReader fails past its limit, where io.LimitReader would pass for the end of the file.
type limitedReader struct {
	r           io.Reader
	left, limit int64
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if int64(n) > l.left || l.left < 0 {
		n, l.left = int(max(l.left, 0)), -1
		return n, fmt.Errorf("it is larger than the limit of %s", humanize.IBytes(uint64(l.limit)))
	}
	l.left -= int64(n)
	return n, err
}
