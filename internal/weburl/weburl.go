// Package weburl gives every URL and host name one spelling, the one a browser would use.
package weburl

import (
	"errors"
	"fmt"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// MaxLength is the default limit on a URL's length, in bytes once it is normalised.
const MaxLength = 2048

// ErrScheme reports a URL that is not on the web, such as a mailto: or javascript: link.
var ErrScheme = errors.New("the scheme is not http or https")

var parser = whatwg.NewParser(whatwg.WithPercentEncodeSinglePercentSign())

// Normalize returns an absolute URL in its one spelling, without any user name or password.
// The fragment is kept.
func Normalize(raw string) (string, error) {
	u, err := parser.Parse(raw)
	if err != nil {
		return "", fmt.Errorf("%.200q is not an absolute URL such as https://www.example.gov/", raw)
	}
	return spell(u, raw, false)
}

// Resolve returns the normalised URL of a link on the page at base, without its fragment.
func Resolve(base, link string) (string, error) {
	u, err := parser.ParseRef(base, link)
	if err != nil {
		return "", fmt.Errorf("%.200q is not a URL", link)
	}
	return spell(u, link, true)
}

func spell(u *whatwg.Url, raw string, dropFragment bool) (string, error) {
	if scheme := u.Scheme(); scheme != "http" && scheme != "https" {
		return "", fmt.Errorf("%.200q: %w", raw, ErrScheme)
	}
	if u.Username() != "" || u.Password() != "" {
		u.SetUsername("")
		u.SetPassword("")
	}
	return u.Href(dropFragment), nil
}

// Host returns the domain for a host name as a person types it: in lower case and punycode,
// with its port if it has one.
func Host(raw string) (string, error) {
	raw = strings.TrimSpace(raw)
	u, err := parser.Parse("https://" + raw + "/")
	if err != nil || strings.ContainsAny(raw, `/\?#@*`) {
		return "", fmt.Errorf("%.200q is not a host name such as www.example.gov", raw)
	}
	return u.Host(), nil
}

// Domain returns the host of a normalised URL, with its port where that is not the scheme's default.
func Domain(url string) string {
	domain, _ := split(url)
	return domain
}

// Path returns what follows the domain in a normalised URL: the path, query and fragment.
func Path(url string) string {
	_, path := split(url)
	return path
}

func split(url string) (domain, path string) {
	_, rest, _ := strings.Cut(url, "://")
	if i := strings.IndexByte(rest, '/'); i >= 0 {
		return rest[:i], rest[i:]
	}
	return rest, "/"
}

// InHost reports whether a domain is a host or one of its subdomains. A host without a port has them all.
func InHost(domain, host string) bool {
	if i := strings.LastIndexByte(domain, ':'); i > strings.LastIndexByte(domain, ']') && !strings.HasSuffix(host, domain[i:]) {
		domain = domain[:i]
	}
	return strings.HasSuffix("."+domain, "."+host)
}
