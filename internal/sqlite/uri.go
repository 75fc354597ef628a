package sqlite

import "net/url"

// FileURI names a database file for sql.Open or ATTACH. Given a bare path, both would read a
// question mark in it as the start of options.
func FileURI(path string) string {
	return "file:" + (&url.URL{Path: path}).EscapedPath()
}
