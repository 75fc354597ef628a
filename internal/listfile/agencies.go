package listfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/analysis"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Catalog makes a domain of each listing, with its home page as the seed, and an agency of each organisation
// and each bureau. If only is not empty, it is instead the id of the one agency for them all. It also
// returns how many listings have no agency.
func Catalog(listings []Listing, only string) (export *musterv1.CatalogExport, unowned int) {
	export = &musterv1.CatalogExport{}
	agencies, owned := map[string]*musterv1.Agency{}, map[string]map[string]Listing{}
	own := func(id, name string, l Listing) {
		if agencies[id] == nil {
			agencies[id], owned[id] = &musterv1.Agency{Id: id, Name: name}, map[string]Listing{}
		}
		owned[id][l.Host] = l
	}
	// under counts the hosts of each registered domain.
	under, seen := map[string]int{}, map[string]bool{}
	for _, l := range listings {
		if !seen[l.Host] {
			seen[l.Host] = true
			under[l.Base]++
			export.Domains = append(export.Domains, &musterv1.Domain{Name: l.Host, Settings: &musterv1.CrawlSettings{Seeds: []string{"https://" + l.Host + "/"}}})
		}
		switch organization, bureau := slug(l.Organization), slug(l.Bureau); {
		case only != "":
			own(only, "", l)
		case organization == "":
			unowned++
		case bureau != "" && bureau != organization:
			own(organization+"."+bureau, l.Bureau, l)
			fallthrough
		default:
			own(organization, l.Organization, l)
		}
	}
	// An organisation sorts before its bureaus, and so has the first claim to an alias.
	taken := map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(agencies)) {
		agency := agencies[id]
		agency.Scopes = scopesOf(owned[id], under)
		if alias := aliasOf(agency); alias != "" && !taken[alias] && only == "" {
			agency.Aliases, taken[alias] = []string{alias}, true
		}
		export.Agencies = append(export.Agencies, agency)
	}
	return export, unowned
}

// scopesOf uses a pattern for a registered domain whose every host the agency has, so that hosts added later join it.
func scopesOf(listings map[string]Listing, under map[string]int) []*musterv1.Scope {
	has, names := map[string]int{}, map[string]bool{}
	for _, l := range listings {
		has[l.Base]++
	}
	for _, l := range listings {
		if l.Base != "" && has[l.Base] == under[l.Base] {
			names["*."+l.Base] = true
		} else {
			names[l.Host] = true
		}
	}
	var scopes []*musterv1.Scope
	for _, name := range slices.Sorted(maps.Keys(names)) {
		scopes = append(scopes, &musterv1.Scope{Domain: name})
	}
	return scopes
}

// aliasOf returns the agency's own domain that is named for its initials, as nih.gov is, or else its only one.
func aliasOf(agency *musterv1.Agency) string {
	var initials string
	words := slices.DeleteFunc(analysis.Words(agency.GetName()), analysis.IsFunctionWord)
	for _, word := range words {
		initials += word[:1]
	}
	names := []string{initials}
	if len(words) > 1 && words[0] == "department" {
		names = append(names, initials[1:], "do"+initials[1:], words[1])
	}
	for _, name := range names {
		if slices.ContainsFunc(agency.GetScopes(), func(s *musterv1.Scope) bool { return strings.TrimPrefix(s.GetDomain(), "*.") == name+".gov" }) {
			return name + ".gov"
		}
	}
	if scopes := agency.GetScopes(); len(scopes) == 1 && strings.HasPrefix(scopes[0].GetDomain(), "*.") {
		return scopes[0].GetDomain()[2:]
	}
	return ""
}

// slug makes "U.S. Access Board" into us-access-board.
func slug(name string) string {
	const longest = 100
	text := strings.Join(strings.FieldsFunc(strings.Join(analysis.Words(name), " "), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
	return text[:min(len(text), longest)]
}
