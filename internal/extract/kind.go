package extract

import (
	"bytes"
	"net/http"
	"path"
	"strings"

	"github.com/muster-search/muster/internal/weburl"
)

// A Kind is a file format.
type Kind int

// The formats that are indexed.
const (
	Unsupported Kind = iota
	HTML
	Text
	PDF
	DOCX
	XLSX
	PPTX
)

// HeadSize is how many of a file's first bytes KindOf can use.
const HeadSize = 1024

// Heavy reports whether reading this kind can take much time or memory.
func (k Kind) Heavy() bool { return k >= PDF }

// MediaType returns the kind's usual Content-Type.
func (k Kind) MediaType() string {
	const office = "application/vnd.openxmlformats-officedocument."
	return [...]string{
		HTML: "text/html",
		Text: "text/plain",
		PDF:  "application/pdf",
		DOCX: office + "wordprocessingml.document",
		XLSX: office + "spreadsheetml.sheet",
		PPTX: office + "presentationml.presentation",
	}[k]
}

// KindOf names a file's format. Servers often mislabel files, so its first bytes count most, then its
// Content-Type, and its URL's extension where the type says nothing. Either of contentType and head may be empty.
func KindOf(url, contentType string, head []byte) Kind {
	declared, named := kindOfType(mediaType(contentType, nil)), kindOfName(url)
	sniffed := mediaType("", head)
	switch {
	case sniffed == "application/pdf":
		return PDF
	case sniffed == "application/zip":
		for _, k := range []Kind{declared, named} {
			if k > PDF {
				return k
			}
		}
		// An Office file's first entry gives it away; which of the three it is shows when it is opened.
		if bytes.Contains(head, []byte("[Content_Types].xml")) {
			return DOCX
		}
		return Unsupported
	case declared.Heavy() && sniffed == "text/html":
		return HTML
	case !declared.Heavy() && !named.Heavy() && !strings.HasPrefix(sniffed, "text/") && bytes.IndexByte(head, 0) >= 0 &&
		!bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")):
		return Unsupported // binary, whatever it is called
	case declared != Unsupported || !isVague(mediaType(contentType, nil)):
		return declared
	case sniffed == "text/html" && named != Text:
		return HTML
	}
	return named
}

// mediaType returns the declared type without its parameters, or else the one that the first bytes suggest.
func mediaType(contentType string, head []byte) string {
	if contentType == "" && len(head) > 0 {
		contentType = http.DetectContentType(head)
	}
	if i := strings.IndexAny(contentType, ";,"); i >= 0 {
		contentType = contentType[:i]
	}
	return strings.ToLower(strings.TrimSpace(contentType))
}

func isVague(mediaType string) bool {
	return mediaType == "" || mediaType == "application/unknown" ||
		strings.HasSuffix(mediaType, "octet-stream") || strings.HasSuffix(mediaType, "download")
}

func kindOfType(mediaType string) Kind {
	switch mediaType {
	case "application/xhtml+xml":
		return HTML
	case "application/x-pdf":
		return PDF
	case "text/markdown":
		return Text
	}
	for k := HTML; k <= PPTX; k++ {
		if k.MediaType() == mediaType {
			return k
		}
	}
	return Unsupported
}

func kindOfName(url string) Kind {
	switch strings.ToLower(path.Ext(urlPath(url))) {
	case ".html", ".htm", ".xhtml", ".shtml":
		return HTML
	case ".txt":
		return Text
	case ".pdf":
		return PDF
	case ".docx", ".docm":
		return DOCX
	case ".xlsx", ".xlsm":
		return XLSX
	case ".pptx", ".pptm", ".ppsx":
		return PPTX
	}
	return Unsupported
}

// urlPath returns a URL's path without its query and fragment.
func urlPath(url string) string {
	p := weburl.Path(url)
	if i := strings.IndexAny(p, "?#"); i >= 0 {
		return p[:i]
	}
	return p
}
