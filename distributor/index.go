package distributor

import (
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// index is the domains that one search treats as a single index, each at one generation.
type index struct {
	domains []indexDomain
	// size is the number of shards, and replicated says that some have several copies.
	size       int
	replicated bool
	// Placement is no part of these hashes. The first names the shards, and so the statistics; the second the
	// shards and folders; the third the takedowns and weights. The last two decide the answer to any query.
	shardsHash, hash, rulesHash uint64
}

type indexDomain struct {
	name   string
	shards []*musterv1.Shard
	// scopes has one for each shard.
	scopes []*clusterpb.ShardScope
	rules  *clusterpb.ShardScope
}

func newDomain(name string, shards []*musterv1.Shard, rules *clusterpb.ShardScope) indexDomain {
	d := indexDomain{name: name, shards: shards, rules: rules}
	for _, shard := range shards {
		d.scopes = append(d.scopes, &clusterpb.ShardScope{Shard: shard.GetId(), Folders: rules.GetFolders(), Takedowns: rules.GetTakedowns(), Weight: rules.GetWeight()})
	}
	return d
}

func newIndex(resolved catalog.Resolved) *index {
	domains := make([]indexDomain, len(resolved.Domains))
	for i, scoped := range resolved.Domains {
		d := scoped.Domain
		domains[i] = newDomain(d.GetName(), d.GetGeneration().GetShards(), &clusterpb.ShardScope{Folders: scoped.Folders, Takedowns: d.GetTakedowns(), Weight: scoped.Weight})
	}
	return indexOf(domains)
}

func indexOf(domains []indexDomain) *index {
	x := &index{domains: domains}
	shards, folders, rules := xxhash.New(), xxhash.New(), xxhash.New()
	for _, d := range domains {
		for _, shard := range d.shards {
			_, _ = shards.WriteString(shard.GetId())
			x.size, x.replicated = x.size+1, x.replicated || len(shard.GetDroplets()) > 1
		}
		for _, folder := range d.rules.GetFolders() {
			fmt.Fprintln(folders, d.name, folder)
		}
		for _, takedown := range d.rules.GetTakedowns() {
			fmt.Fprintln(rules, d.name, takedown.GetPath(), takedown.GetFolder())
		}
		if weight := d.rules.GetWeight(); weight != 0 {
			fmt.Fprintln(rules, d.name, weight)
		}
	}
	x.shardsHash, x.rulesHash = shards.Sum64(), rules.Sum64()
	x.hash = x.shardsHash*31 + folders.Sum64()
	return x
}

// withShardsOf returns the index with the generations that an earlier one had, or nil if the agency's
// domains or folders have changed since. Those, like takedowns, apply at once.
func (x *index) withShardsOf(earlier *index) *index {
	if !slices.EqualFunc(x.domains, earlier.domains, func(a, b indexDomain) bool {
		return a.name == b.name && slices.Equal(a.rules.GetFolders(), b.rules.GetFolders())
	}) {
		return nil
	}
	domains := make([]indexDomain, len(x.domains))
	for i, d := range x.domains {
		shards := slices.Clone(earlier.domains[i].shards)
		// A shard that is still current may have moved.
		for j, old := range shards {
			if at := slices.IndexFunc(d.shards, func(s *musterv1.Shard) bool { return s.GetId() == old.GetId() }); at >= 0 {
				shards[j] = d.shards[at]
			}
		}
		domains[i] = newDomain(d.name, shards, d.rules)
	}
	return indexOf(domains)
}
