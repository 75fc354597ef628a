// Package scope judges URLs by their spelling alone: the operator's rules, file types and the signs of a trap.
//
// It works on keys. A key is a URL's path and query, so the http and https URLs of a page share one.
package scope

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/weburl"
)

var pathSession = regexp.MustCompile(`(?i);jsessionid=[^/?;]*`)

// Key returns the key of a normalised URL, without the parameters that only track a visitor.
func Key(url string) string {
	key, _, _ := strings.Cut(weburl.Path(url), "#")
	if strings.Contains(key, ";") {
		key = pathSession.ReplaceAllString(key, "")
	}
	folder, query, found := strings.Cut(key, "?")
	if !found {
		return key
	}
	kept := slices.DeleteFunc(strings.Split(query, "&"), tracking)
	if len(kept) == 0 {
		return folder
	}
	return folder + "?" + strings.Join(kept, "&")
}

func tracking(parameter string) bool {
	name, _, _ := strings.Cut(strings.ToLower(parameter), "=")
	switch name {
	case "gclid", "fbclid", "msclkid", "mc_cid", "mc_eid", "_ga", "_gl", "jsessionid", "phpsessid", "cfid", "cftoken":
		return true
	}
	return parameter == "" || strings.HasPrefix(name, "utm_")
}

// Rules are a domain's include and exclude patterns.
type Rules struct {
	Include, Exclude []string
}

// Refuse says why the rules leave a key out, or returns "". A seed need not be included.
func (r Rules) Refuse(key string, seed bool) string {
	matches := func(pattern string) bool { return match(pattern, key) }
	if i := slices.IndexFunc(r.Exclude, matches); i >= 0 {
		return "matches the exclude rule " + r.Exclude[i]
	}
	if len(r.Include) > 0 && !seed && !slices.ContainsFunc(r.Include, matches) {
		return "matches no include rule"
	}
	return ""
}

// match reports whether a pattern matches the start of a key, or with a final $ all of it.
func match(pattern, key string) bool {
	pattern, whole := strings.CutSuffix(pattern, "$")
	first, pattern, wild := strings.Cut(pattern, "*")
	key, ok := strings.CutPrefix(key, first)
	for ok && wild {
		var part string
		if part, pattern, wild = strings.Cut(pattern, "*"); whole && !wild {
			return strings.HasSuffix(key, part)
		}
		_, key, ok = strings.Cut(key, part)
	}
	return ok && (!whole || key == "")
}

// Extension returns the lower-case extension of a key's file name, with its dot.
func Extension(key string) string {
	file, _, _ := strings.Cut(key, "?")
	return strings.ToLower(path.Ext(file))
}

// Document reports whether a key names a PDF or an Office file.
func Document(key string) bool {
	switch Extension(key) {
	case ".pdf", ".docx", ".xlsx", ".pptx":
		return true
	}
	return false
}

// Media reports whether a key names a kind of file that is never indexed, and so not worth a request.
func Media(key string) bool {
	switch Extension(key) {
	case ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".ico", ".bmp", ".tif", ".tiff", ".eps",
		".mp3", ".m4a", ".wav", ".ogg", ".mp4", ".m4v", ".mov", ".avi", ".wmv", ".webm", ".mpg", ".mpeg", ".flv", ".swf",
		".zip", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar", ".tar", ".iso", ".dmg", ".exe", ".msi", ".jar",
		".css", ".js", ".woff", ".woff2", ".ttf", ".eot", ".ics", ".doc", ".xls", ".ppt":
		return true
	}
	return false
}
