package distributor

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/muster-search/muster/catalog"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// index is the domains that one search treats as a single index, each at one generation.
type index struct {
	domains []indexDomain
	// hash names the shards and folders, and so the answer to any query. Placement is no part of it.
	hash uint64
}

type indexDomain struct {
	name   string
	shards []*musterv1.Shard
	// prefixes are the URLs of the agency's folders; none means the whole domain.
	prefixes []string
}

func newIndex(resolved catalog.Resolved) *index {
	domains := make([]indexDomain, len(resolved.Domains))
	for i, scoped := range resolved.Domains {
		d := indexDomain{name: scoped.Domain.GetName(), shards: scoped.Domain.GetGeneration().GetShards()}
		for _, folder := range scoped.Folders {
			d.prefixes = append(d.prefixes, "http://"+d.name+folder, "https://"+d.name+folder)
		}
		domains[i] = d
	}
	return indexOf(domains)
}

func indexOf(domains []indexDomain) *index {
	hash := xxhash.New()
	for _, domain := range domains {
		for _, shard := range domain.shards {
			_, _ = hash.WriteString(shard.GetId())
			for _, prefix := range domain.prefixes {
				_, _ = hash.WriteString(prefix + "\x00")
			}
		}
	}
	return &index{domains: domains, hash: hash.Sum64()}
}

func (x *index) shards() int {
	n := 0
	for _, domain := range x.domains {
		n += len(domain.shards)
	}
	return n
}

// sameScope reports whether two indexes differ in nothing but their generations.
func (x *index) sameScope(other *index) bool {
	return slices.EqualFunc(x.domains, other.domains, func(a, b indexDomain) bool {
		return a.name == b.name && slices.Equal(a.prefixes, b.prefixes)
	})
}
