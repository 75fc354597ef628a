package catalog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/controls"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	// wildcard begins a pattern, which matches the name after it and every domain under that name.
	wildcard    = "*."
	maxName     = 260 // a DNS name and a port
	maxReplicas = 16
)

// An id may be any host name, since `muster up` names an agency after its first URL.
var idPattern = regexp.MustCompile(`^[a-z0-9\[][a-z0-9._:\]-]*$`)

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// AgencyID returns an agency's id or alias as it is stored, or why it cannot be one.
func AgencyID(raw string) (string, error) {
	id := fold(raw)
	if len(id) > maxName || !idPattern.MatchString(id) {
		return "", invalid("%.200q is not an agency id: use letters, digits, dots and hyphens, as in nih.gov", raw)
	}
	return id, nil
}

// DomainName returns the domain for a host name or a site's address as a person types it.
func DomainName(raw string) (string, error) {
	scope, err := ParseScope(raw)
	if err != nil {
		return "", err
	}
	if scope.GetFolder() != "" || strings.HasPrefix(scope.GetDomain(), wildcard) {
		return "", invalid("%.200q is not a host name such as www.example.gov", raw)
	}
	return scope.GetDomain(), nil
}

// ParseScope reads "www.nih.gov", "www.nih.gov/news/" or "*.nih.gov", with or without a scheme.
func ParseScope(raw string) (*musterv1.Scope, error) {
	scheme, rest, ok := strings.Cut(strings.TrimSpace(raw), "://")
	if !ok {
		// A port given without a scheme is kept, so it is read under the scheme whose default it is not.
		scheme, rest = "https", scheme
		if host, _, _ := strings.Cut(rest, "/"); strings.HasSuffix(host, ":443") {
			scheme = "http"
		}
	}
	rest, isPattern := strings.CutPrefix(rest, wildcard)
	url, err := weburl.Normalize(scheme + "://" + rest)
	scope := &musterv1.Scope{Domain: weburl.Domain(url), Folder: strings.TrimRight(weburl.Path(url), "/") + "/"}
	_, port := splitPort(scope.GetDomain())
	if err != nil || strings.ContainsAny(rest, "*?#@") || strings.HasPrefix(rest, "/") || strings.Contains(scope.GetDomain(), ",") ||
		len(scope.GetDomain()) > maxName || len(url) > weburl.MaxLength || isPattern && port != "" {
		return nil, invalid("%.200q is not a host (www.nih.gov), a folder (www.nih.gov/news/) or a pattern (*.nih.gov)", raw)
	}
	if scope.GetFolder() == "/" {
		scope.Folder = ""
	}
	if isPattern {
		scope.Domain = wildcard + scope.GetDomain()
	}
	return scope, nil
}

// checkDomain refuses a name that is not spelled as a URL would give it.
func checkDomain(name string) error {
	if parsed, err := DomainName(name); err != nil || parsed != name {
		return invalid("%.200q is not a host name such as www.example.gov", name)
	}
	return nil
}

// Normalize puts an agency's id, aliases, scopes, results page and controls in their stored spelling, each once,
// or says what is wrong with them.
func Normalize(agency *musterv1.Agency) (err error) {
	if agency.Id, err = AgencyID(agency.GetId()); err != nil {
		return err
	}
	if agency.GetReplicas() > maxReplicas {
		return invalid("%d replicas is over the limit of %d", agency.GetReplicas(), maxReplicas)
	}
	var aliases []string
	for _, raw := range agency.GetAliases() {
		alias, err := AgencyID(raw)
		if err != nil {
			return err
		}
		if alias != agency.GetId() && !slices.Contains(aliases, alias) {
			aliases = append(aliases, alias)
		}
	}
	var scopes []*musterv1.Scope
	seen := map[string]bool{}
	for _, raw := range agency.GetScopes() {
		scope, err := normalizeScope(raw)
		if err != nil {
			return err
		}
		if text := scope.GetDomain() + scope.GetFolder(); !seen[text] {
			seen[text] = true
			scopes = append(scopes, scope)
		}
	}
	agency.Name, agency.Aliases, agency.Scopes = strings.TrimSpace(agency.GetName()), aliases, scopes
	if err := normalizeResultsPage(agency.GetResultsPage()); err != nil {
		return err
	}
	return normalizeControls(agency.GetControls())
}

func normalizeControls(c *musterv1.Controls) error {
	weighted := map[string]bool{}
	for _, w := range c.GetWeights() {
		scope, err := ParseScope(w.GetDomain())
		if err != nil || scope.GetFolder() != "" {
			return invalid("%.200q cannot have a weight: give a host (www.nih.gov) or a pattern (*.nih.gov)", w.GetDomain())
		}
		if w.Domain = scope.GetDomain(); weighted[w.GetDomain()] {
			return invalid("%s has two weights", w.GetDomain())
		}
		weighted[w.GetDomain()] = true
	}
	if err := controls.Normalize(c); err != nil {
		return invalid("%v", err)
	}
	return nil
}

func normalizeScope(raw *musterv1.Scope) (*musterv1.Scope, error) {
	text := raw.GetDomain()
	if raw.GetFolder() != "" {
		text += "/" + strings.TrimPrefix(raw.GetFolder(), "/")
	}
	return ParseScope(text)
}
