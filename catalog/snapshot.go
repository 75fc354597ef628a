package catalog

import (
	"cmp"
	"slices"
	"strings"

	iradix "github.com/hashicorp/go-immutable-radix/v2"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A Revision is a point in the catalog's history. Revisions compare by epoch, then sequence.
type Revision struct {
	Epoch, Sequence uint64
}

// A Snapshot is the catalog at one revision. It never changes, and nor may the messages it returns.
type Snapshot struct {
	info     *clusterpb.CatalogInfo
	sequence uint64
	agencies *iradix.Tree[*musterv1.Agency]  // by id
	domains  *iradix.Tree[namedRecord]       // by domainKey
	droplets *iradix.Tree[*musterv1.Droplet] // by name

	// These follow from the records above.
	aliases *iradix.Tree[*musterv1.Agency] // by pairKey of alias and id
	scopes  *iradix.Tree[*musterv1.Agency] // by pairKey of domain or pattern, and id
	pinned  *iradix.Tree[namedRecord]      // the domains that have pins
	loads   *iradix.Tree[uint64]           // by droplet
}

type namedRecord struct {
	name string
	*clusterpb.DomainRecord
}

// domainKey turns "www.nih.gov:8443" into "gov.nih.www.:8443", so that all the domains under a name
// share a prefix.
func domainKey(name string) []byte {
	host, port := splitPort(name)
	key := make([]byte, 0, len(name)+1)
	for host != "" {
		dot := strings.LastIndexByte(host, '.')
		key = append(append(key, host[dot+1:]...), '.')
		if dot == 0 {
			key = append(key, '.')
		}
		host = host[:max(dot, 0)]
	}
	return append(key, port...)
}

func splitPort(name string) (host, colonPort string) {
	if i := strings.LastIndexByte(name, ':'); i > strings.LastIndexByte(name, ']') {
		return name[:i], name[i:]
	}
	return name, ""
}

func pairKey(first, second string) []byte { return []byte(first + "\x00" + second) }

func values[T any](tree *iradix.Tree[T], prefix []byte) []T {
	var all []T
	tree.Root().WalkPrefix(prefix, func(_ []byte, value T) bool {
		all = append(all, value)
		return false
	})
	return all
}

// Revision says how recent the snapshot is.
func (s *Snapshot) Revision() Revision { return Revision{s.info.GetEpoch(), s.sequence} }

// Agency returns the agency with an id or alias, in any letter case.
func (s *Snapshot) Agency(name string) (*musterv1.Agency, bool) {
	name = fold(name)
	if agency, ok := s.agencies.Get([]byte(name)); ok {
		return agency, true
	}
	// Two writers can give one alias to two agencies at once. Every reader then picks the same.
	if named := values(s.aliases, pairKey(name, "")); len(named) > 0 {
		return named[0], true
	}
	return nil, false
}

// Agencies returns every agency, by id.
func (s *Snapshot) Agencies() []*musterv1.Agency { return values(s.agencies, nil) }

// Domain returns the domain with exactly this name.
func (s *Snapshot) Domain(name string) (*musterv1.Domain, bool) {
	record, _ := s.domains.Get(domainKey(name))
	return record.GetDomain(), record.GetDomain() != nil
}

// Domains returns every domain, by name.
func (s *Snapshot) Domains() []*musterv1.Domain {
	domains := s.domainsUnder(nil)
	slices.SortFunc(domains, func(a, b *musterv1.Domain) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return domains
}

func (s *Snapshot) domainsUnder(prefix []byte) []*musterv1.Domain {
	var domains []*musterv1.Domain
	for _, record := range values(s.domains, prefix) {
		if record.GetDomain() != nil {
			domains = append(domains, record.GetDomain())
		}
	}
	return domains
}

// Droplet returns the droplet with a name.
func (s *Snapshot) Droplet(name string) (*musterv1.Droplet, bool) {
	return s.droplets.Get([]byte(name))
}

// Droplets returns every droplet, up or down, by name.
func (s *Snapshot) Droplets() []*musterv1.Droplet { return values(s.droplets, nil) }

// Load returns the bytes that current generations and running uploads have on a droplet.
func (s *Snapshot) Load(droplet string) uint64 {
	load, _ := s.loads.Get([]byte(droplet))
	return load
}

// AgenciesOf returns the agencies that have all or part of a domain, by id.
func (s *Snapshot) AgenciesOf(domain string) []*musterv1.Agency {
	var agencies []*musterv1.Agency
	for _, matcher := range matchers(domain) {
		agencies = append(agencies, values(s.scopes, pairKey(matcher, ""))...)
	}
	slices.SortFunc(agencies, func(a, b *musterv1.Agency) int { return cmp.Compare(a.GetId(), b.GetId()) })
	return slices.Compact(agencies)
}

// Replicas returns how many copies an agency's shards should have. A nil agency has the default.
func (s *Snapshot) Replicas(agency *musterv1.Agency) int {
	return int(cmp.Or(agency.GetReplicas(), s.info.GetReplicas(), 1))
}

// Resolved is what a search covers.
type Resolved struct {
	// Agency is made up on the spot when the name was a single host.
	Agency *musterv1.Agency
	// Domains has each catalogued domain in scope once, by name.
	Domains []ScopedDomain
}

// A ScopedDomain is the part of a domain that an agency has.
type ScopedDomain struct {
	Domain *musterv1.Domain
	// Folders are sorted, and none is inside another. No folders means the whole domain.
	Folders []string
	// Weight is the agency's for the domain, or 0 if it has set none.
	Weight float64
}

// Resolve finds the domains for an agency's id, an alias or a single host, tried in that order.
func (s *Snapshot) Resolve(name string) (Resolved, bool) {
	agency, ok := s.Agency(name)
	if !ok {
		host, err := weburl.Host(name)
		if _, known := s.Domain(host); err != nil || !known {
			return Resolved{}, false
		}
		agency = &musterv1.Agency{Id: host, Scopes: []*musterv1.Scope{{Domain: host}}}
	}

	type part struct {
		domain *musterv1.Domain
		folder string
	}
	parts := make([]part, 0, len(agency.GetScopes()))
	for _, scope := range agency.GetScopes() {
		if suffix, ok := strings.CutPrefix(scope.GetDomain(), wildcard); ok {
			for _, domain := range s.domainsUnder(domainKey(suffix)) {
				parts = append(parts, part{domain, scope.GetFolder()})
			}
		} else if domain, ok := s.Domain(scope.GetDomain()); ok {
			parts = append(parts, part{domain, scope.GetFolder()})
		}
	}
	slices.SortFunc(parts, func(a, b part) int {
		return cmp.Or(cmp.Compare(a.domain.GetName(), b.domain.GetName()), cmp.Compare(a.folder, b.folder))
	})
	// Sorted thus, a folder comes straight before those inside it, and the whole domain before all.
	domains := make([]ScopedDomain, 0, len(parts))
	weights := map[string]float64{}
	for _, w := range agency.GetControls().GetWeights() {
		weights[w.GetDomain()] = w.GetWeight()
	}
	var outer part
	for _, p := range parts {
		if p.domain != outer.domain {
			domains = append(domains, ScopedDomain{Domain: p.domain, Weight: weightOf(p.domain.GetName(), weights)})
		} else if strings.HasPrefix(p.folder, outer.folder) {
			continue
		}
		if outer = p; p.folder != "" {
			last := &domains[len(domains)-1]
			last.Folders = append(last.Folders, p.folder)
		}
	}
	return Resolved{Agency: agency, Domains: domains}, true
}

func weightOf(domain string, weights map[string]float64) float64 {
	if len(weights) == 0 {
		return 0
	}
	for _, matcher := range matchers(domain) {
		if weight, ok := weights[matcher]; ok {
			return weight
		}
	}
	return 0
}
