// Package pagefile reads the files that `muster import` takes: JSON Lines, or a folder holding a static site.
package pagefile

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"strings"

	"github.com/muster-search/muster/internal/extract"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// DefaultMaxLine is the default limit on a line of JSON, in bytes.
const DefaultMaxLine = 32 << 20

// Options are the limits on an import. Zero values mean the defaults.
type Options struct {
	// MaxLine is the most bytes in a line of JSON, and MaxText the most bytes of body kept for a page.
	MaxLine, MaxText int
	// CacheDir keeps the compiled PDF engine between imports of folders.
	CacheDir string
	// Note, if set, hears of what does not stop an import, such as a body that was cut or a file left out.
	Note func(message string)
}

func (o Options) withDefaults() Options {
	o.MaxLine = cmp.Or(o.MaxLine, DefaultMaxLine)
	o.MaxText = cmp.Or(o.MaxText, extract.DefaultMaxText)
	if o.Note == nil {
		o.Note = func(string) {}
	}
	return o
}

// Clean checks an imported page and brings it to the form in which it is indexed: URLs normalised, text
// cleaned and cut to the default limit, and a language set. Cleaning a page again changes nothing.
func Clean(p *musterv1.Page) error {
	_, err := clean(p, extract.DefaultMaxText)
	return err
}

func clean(p *musterv1.Page, maxText int) (truncated bool, err error) {
	if p == nil || strings.TrimSpace(p.Url) == "" {
		return false, errors.New(`"url" is missing or empty`)
	}
	if p.Url, err = withinLimit(weburl.Normalize(p.Url)); err != nil {
		return false, fmt.Errorf(`"url": %w`, err)
	}
	if p.ThumbnailUrl = strings.TrimSpace(p.ThumbnailUrl); p.ThumbnailUrl != "" {
		if p.ThumbnailUrl, err = withinLimit(weburl.Resolve(p.Url, p.ThumbnailUrl)); err != nil {
			return false, fmt.Errorf(`"thumbnail_url": %w`, err)
		}
	}
	if declared := strings.TrimSpace(p.Language); declared != "" && declared != "und" && extract.LanguageCode(declared) == "" {
		return false, fmt.Errorf(`"language": %.60q is not a language code such as en or es-MX`, declared)
	}
	if declared := strings.TrimSpace(p.MimeType); declared == "" {
		p.MimeType = ""
	} else if p.MimeType, _, err = mime.ParseMediaType(declared); err != nil || !strings.Contains(p.MimeType, "/") || len(p.MimeType) > 255 {
		return false, fmt.Errorf(`"mime_type": %.60q is not a media type such as application/pdf`, declared)
	}
	if p.Created != nil && !p.Created.IsValid() || p.Updated != nil && !p.Updated.IsValid() {
		return false, errors.New(`"created" or "updated" is not a valid time`)
	}
	p.Updated = cmp.Or(p.Updated, p.Created)
	return extract.Tidy(p, maxText), nil
}

func withinLimit(url string, err error) (string, error) {
	if err == nil && len(url) > weburl.MaxLength {
		return "", fmt.Errorf("%.60q is longer than the limit of %d characters", url, weburl.MaxLength)
	}
	return url, err
}
