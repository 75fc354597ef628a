package extract

import (
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/muster-search/muster/internal/weburl"
)

var (
	// What editors and printer drivers write when the author gave no title.
	defaultTitle = regexp.MustCompile(`(?i)^(microsoft (office )?(word|powerpoint|excel|visio) - .*|` +
		`\(?(untitled|no title|sin t[ií]tulo|new page|slide)([ -]?(document|page|presentation|spreadsheet))?[ -]?\d*\)?|` +
		`title|(documento?|book|presentation)\d*|powerpoint presentation|word document)$`)
	// A file's name or path, or the stray first letter or number that old editors took for a title.
	fileNameTitle = regexp.MustCompile(`(?i)\.(docx?|xlsx?|pptx?|pdf|rtf|wpd|indd|qx[dp]|pub|tiff?|dvi|ps|tmp)$|^[a-z]:\\|^([a-z]|\d\.\d)$`)

	titleSeparator = regexp.MustCompile(`\s[-–—·»/]+\s|[|:]`)
	notFoundTitle  = regexp.MustCompile(`^((oops|sorry)\W+)?((http )?(error )?404( error)?\W*)?` +
		`((the )?(requested )?(page|file|document|resource) (was )?(not|(cannot|can.t|could not) be) found|not found|` +
		`p[aá]gina no encontrada|no se encontr[oó] la p[aá]gina)\W*(\(?404\)?)?$|^(error 404|404 error)$`)
)

// settleTitle replaces a title that says nothing with the first heading, or failing that the file's name.
func settleTitle(doc *Document) {
	p := doc.Page
	// An HTML page may well be about a file, and be named for it.
	isHTML := p.MimeType == HTML.MediaType()
	if isUseful(p.Title) && (isHTML || !fileNameTitle.MatchString(p.Title)) {
		return
	}
	// In a document, a first heading of one word is "Introduction" or the like.
	if len(p.Headings) > 0 && isUseful(p.Headings[0]) && (isHTML || strings.Contains(p.Headings[0], " ")) {
		p.Title = p.Headings[0]
		return
	}
	p.Title, doc.Untitled = fileName(p.Url), true
}

func isUseful(title string) bool {
	return hasWords(title) && !defaultTitle.MatchString(title)
}

func hasWords(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

func fileName(pageURL string) string {
	name := path.Base(urlPath(pageURL))
	if decoded, err := url.PathUnescape(name); err == nil {
		name = decoded
	}
	if name = oneLine(name, maxTitle); name == "/" || name == "" {
		return weburl.Domain(pageURL)
	}
	return name
}

// saysNotFound reports whether a whole part of the title, such as the one before the site's name, is an
// error message. An article about such errors has more words than that.
func saysNotFound(title string) bool {
	title = strings.ToLower(title)
	if !strings.Contains(title, "found") && !strings.Contains(title, "404") && !strings.Contains(title, "encontr") {
		return false
	}
	for _, part := range titleSeparator.Split(title, -1) {
		if notFoundTitle.MatchString(strings.TrimSpace(part)) {
			return true
		}
	}
	return title == "404"
}
