// Package extract turns the bytes of a fetched or stored file into a page. It never uses the network.
package extract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// The default limits.
const (
	DefaultMaxText    = 2 << 20
	DefaultTimeout    = 60 * time.Second
	DefaultPDFMemory  = 192 << 20
	DefaultHeavyFiles = 2
)

var (
	// ErrUnsupported reports a file of a kind that Muster does not read.
	ErrUnsupported = errors.New("this type of file is not indexed")
	// ErrNoText reports a sound PDF or Office file without words, such as a scan.
	ErrNoText = errors.New("the document has no text")
)

// Config sets up an Extractor. Zero values mean the defaults.
type Config struct {
	// Agent is the crawler's product token: <meta name="AGENT"> counts like <meta name="robots">.
	Agent string
	// MaxText is the most bytes of body text kept for a page.
	MaxText int
	// Timeout limits the work on one PDF or Office file.
	Timeout time.Duration
	// PDFMemory is the most bytes that the engine may use for one PDF.
	PDFMemory int64
	// HeavyFiles is how many PDF and Office files are read at once; others wait their turn.
	HeavyFiles int
	// CacheDir keeps the compiled PDF engine between runs. Empty compiles it once per Extractor.
	CacheDir string
}

// A Link is one distinct URL that a page links to.
type Link struct {
	// URL is normalised and has no fragment.
	URL string
	// Text is that of the first link to URL that has any.
	Text string
	// NoFollow is set when every link to URL says rel="nofollow".
	NoFollow bool
}

// A Document is a page, and what its file says to a crawler.
type Document struct {
	Page *musterv1.Page
	// Links come from the whole page, menus included, in order.
	Links []Link
	// Canonical and Refresh are the normalised targets of rel="canonical" and of a meta refresh that
	// acts as a redirect, on any host. Each is empty when absent or the page's own URL.
	Canonical, Refresh string
	// NoIndex and NoFollow come from meta robots.
	NoIndex, NoFollow bool
	// Truncated says that the body was cut at Config.MaxText.
	Truncated bool
	// Untitled says that the title is only the file's name, so that a link's text would be better.
	Untitled bool
	// NotFound says that the title, or the little text that there is, is that of an error page.
	NotFound bool
	// Placeholder marks a dynamic (XFA) PDF form, whose only text asks for another reader. The body is
	// left empty, and the page must not be merged with others as a duplicate.
	Placeholder bool
}

// An Extractor is safe for concurrent use.
type Extractor struct {
	config Config
	heavy  chan struct{} // a token for each heavy file being read
	pdf    *pdfEngine
}

// New returns an Extractor, which must be closed.
func New(config Config) *Extractor {
	config.Agent = cmp.Or(config.Agent, "muster")
	config.MaxText = cmp.Or(config.MaxText, DefaultMaxText)
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	config.PDFMemory = cmp.Or(config.PDFMemory, DefaultPDFMemory)
	return &Extractor{
		config: config,
		heavy:  make(chan struct{}, cmp.Or(config.HeavyFiles, DefaultHeavyFiles)),
		pdf:    &pdfEngine{cacheDir: config.CacheDir, memory: config.PDFMemory},
	}
}

// Close releases the PDF engine. No extraction may be running.
func (e *Extractor) Close() error { return e.pdf.close() }

// Extract reads a file held in memory. The URL must be normalised; contentType is the Content-Type
// header, or empty. Errors are worded for a site's owner.
func (e *Extractor) Extract(ctx context.Context, url, contentType string, body []byte) (*Document, error) {
	return e.ExtractFile(ctx, url, contentType, bytes.NewReader(body), int64(len(body)))
}

// ExtractFile is Extract for a file on disk. Heavy kinds are read piece by piece, never whole.
func (e *Extractor) ExtractFile(ctx context.Context, url, contentType string, body io.ReaderAt, size int64) (*Document, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, errors.New("the file is empty")
	}
	file := io.NewSectionReader(body, 0, size)
	head := make([]byte, min(size, HeadSize))
	if n, err := file.ReadAt(head, 0); n < len(head) {
		return nil, fmt.Errorf("read the file: %w", err)
	}
	kind := KindOf(url, contentType, head)
	doc := &Document{Page: &musterv1.Page{Url: url, MimeType: kind.MediaType()}}
	if kind.Heavy() {
		select {
		case e.heavy <- struct{}{}:
			defer func() { <-e.heavy }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	var err error
	switch kind {
	case HTML:
		err = e.readHTML(doc, file, contentType)
	case Text:
		err = e.readText(doc, file, contentType)
	case PDF:
		err = e.readPDF(ctx, doc, file)
	case DOCX, XLSX, PPTX:
		err = e.readOffice(ctx, doc, file)
	default:
		err = fmt.Errorf("%w: %.100q", ErrUnsupported, mediaType(contentType, head))
	}
	if err != nil {
		return nil, err
	}
	doc.Truncated = Tidy(doc.Page, e.config.MaxText) || doc.Truncated
	doc.Page.Updated = cmp.Or(doc.Page.Updated, doc.Page.Created)
	settleTitle(doc)
	return doc, nil
}

// withTimeLimit ends a context with a cause that names the limit. The cause is not
// context.DeadlineExceeded, so that a caller does not take a slow file for its own deadline.
func withTimeLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("reading the document took longer than the limit of %v", limit))
}
