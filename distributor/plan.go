package distributor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// plan is one way to answer: a copy of every shard of the covered domains, grouped by droplet.
type plan struct {
	covered *index
	missing []*musterv1.MissingDomain
	parts   []part
}

// part is what one droplet is asked.
type part struct {
	droplet string
	scopes  []*clusterpb.ShardScope
}

func (p part) shards() []string {
	ids := make([]string, len(p.scopes))
	for i, scope := range p.scopes {
		ids[i] = scope.GetShard()
	}
	return ids
}

// replica is a shard's copy on a droplet. With no shard, it stands for all the droplet's copies.
type replica struct{ droplet, shard string }

// troubles says why copies are not to be asked, in words that follow "droplet so-and-so".
type troubles map[replica]string

func (t troubles) of(droplet, shard string) (string, bool) {
	reason, ok := t[replica{droplet: droplet}]
	if !ok {
		reason, ok = t[replica{droplet, shard}]
	}
	return reason, ok
}

// newPlan covers each domain whose every shard has a copy free of trouble. The seed spreads
// searches over replicas, and doubtful droplets are the last choice.
func newPlan(x *index, avoid troubles, seed uint64, doubtful func(droplet string) bool) *plan {
	p := &plan{covered: x}
	covered := make([]indexDomain, 0, len(x.domains))
	for _, domain := range x.domains {
		if reason, blocked := avoid.blocks(domain); blocked {
			p.missing = append(p.missing, &musterv1.MissingDomain{Domain: domain.name, Reason: reason})
			continue
		}
		covered = append(covered, domain)
		for i, shard := range domain.shards {
			p.assign(p.choose(shard, avoid, seed, doubtful), domain.scopes[i])
		}
	}
	if len(p.missing) > 0 {
		p.covered = indexOf(covered)
	}
	return p
}

// blocks reports a shard of the domain that has no copy left to ask.
func (t troubles) blocks(domain indexDomain) (reason string, blocked bool) {
	for _, shard := range domain.shards {
		var reasons []string
		for _, droplet := range shard.GetDroplets() {
			if reason, ok := t.of(droplet, shard.GetId()); ok {
				reasons = append(reasons, fmt.Sprintf("droplet %s %s", droplet, reason))
			}
		}
		if len(shard.GetDroplets()) == 0 {
			return fmt.Sprintf("no droplet holds shard %.12s", shard.GetId()), true
		}
		if len(reasons) == len(shard.GetDroplets()) {
			return strings.Join(reasons, "; "), true
		}
	}
	return "", false
}

// choose prefers a droplet that is well, and then one that is being asked anyway.
func (p *plan) choose(shard *musterv1.Shard, avoid troubles, seed uint64, doubtful func(string) bool) string {
	if len(shard.GetDroplets()) == 1 {
		return shard.GetDroplets()[0]
	}
	var best string
	var bestMerit uint64
	for _, droplet := range shard.GetDroplets() {
		if _, ok := avoid.of(droplet, shard.GetId()); ok {
			continue
		}
		merit := (xxhash.Sum64String(droplet) ^ seed) * 0x9e3779b97f4a7c15 >> 2
		if !doubtful(droplet) {
			merit |= 1 << 63
		}
		if p.partOf(droplet) >= 0 {
			merit |= 1 << 62
		}
		if merit >= bestMerit {
			best, bestMerit = droplet, merit
		}
	}
	return best
}

func (p *plan) partOf(droplet string) int {
	return slices.IndexFunc(p.parts, func(part part) bool { return part.droplet == droplet })
}

func (p *plan) assign(droplet string, scope *clusterpb.ShardScope) {
	i := p.partOf(droplet)
	if i < 0 {
		i, p.parts = len(p.parts), append(p.parts, part{droplet: droplet})
	}
	p.parts[i].scopes = append(p.parts[i].scopes, scope)
}

// hopeless reports a plan that reaches nothing of an agency that has something.
func (p *plan) hopeless() bool { return len(p.parts) == 0 && len(p.missing) > 0 }

func (p *plan) equal(other *plan) bool {
	return slices.EqualFunc(p.parts, other.parts, func(a, b part) bool {
		return a.droplet == b.droplet && slices.EqualFunc(a.scopes, b.scopes, func(a, b *clusterpb.ShardScope) bool {
			return a.GetShard() == b.GetShard()
		})
	})
}
