package control

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/publish"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// report is a status being put together.
type report struct {
	*musterv1.GetStatusResponse
	snapshot *catalog.Snapshot
	holdings map[string]holding
	sizes    map[string]*musterv1.Size
}

func (r report) problem(subject, format string, args ...any) {
	r.Problems = append(r.Problems, &musterv1.Problem{Subject: subject, Message: fmt.Sprintf(format, args...)})
}

// GetStatus implements AdminService.
func (a *Admin) GetStatus(ctx context.Context, _ *musterv1.GetStatusRequest) (*musterv1.GetStatusResponse, error) {
	// The snapshot comes first: every file that it names was on its droplet by then.
	snapshot := a.latest(ctx)
	r := report{
		GetStatusResponse: &musterv1.GetStatusResponse{Agencies: summarizeAgencies(snapshot)},
		snapshot:          snapshot, holdings: survey(ctx, a.Publisher, snapshot.Droplets()), sizes: map[string]*musterv1.Size{},
	}
	if !a.Catalog.Online() {
		r.problem("catalog", "NATS is unreachable: searches go on from the last snapshot, and changes are refused")
	}
	if len(snapshot.Droplets()) == 0 {
		r.problem("catalog", "no droplet has joined, so nothing can be indexed: start `muster shardd --join`")
	}
	for name, h := range r.holdings {
		if len(h.files) > 0 && !slices.ContainsFunc(snapshot.Droplets(), func(d *musterv1.Droplet) bool { return snapshot.Load(d.GetName()) > 0 }) && len(snapshot.Pins()) == 0 {
			r.problem(name, "it has files, and the catalog knows of none: if the catalog was lost, run `muster catalog rebuild`")
		}
	}
	for _, droplet := range snapshot.Droplets() {
		r.addDroplet(proto.CloneOf(droplet))
	}
	for _, domain := range snapshot.Domains() {
		r.addDomain(domain)
	}
	return r.GetStatusResponse, nil
}

func (r report) addDroplet(droplet *musterv1.Droplet) {
	summary := &musterv1.DropletSummary{Droplet: droplet, Size: &musterv1.Size{}}
	r.Droplets, r.sizes[droplet.GetName()] = append(r.Droplets, summary), summary.GetSize()
	h, answered := r.holdings[droplet.GetName()]
	if !answered {
		droplet.State = musterv1.DropletState_DROPLET_STATE_DOWN
		r.problem(droplet.GetName(), "the droplet does not answer at %s", droplet.GetAddress())
		return
	}
	droplet.State = musterv1.DropletState_DROPLET_STATE_UP
	for _, file := range h.files {
		summary.UsedBytes += file.GetBytes()
	}
	if h.room < summary.GetUsedBytes()/10 {
		r.problem(droplet.GetName(), "the droplet is nearly full: raise its --disk, free some space, or add a droplet")
	}
}

func (r report) addDomain(domain *musterv1.Domain) {
	name, generation := domain.GetName(), domain.GetGeneration()
	if crawl := domain.GetCrawl(); crawl != nil {
		r.Crawls = append(r.Crawls, &musterv1.DomainCrawl{Domain: name, Crawl: crawl})
		if crawl.GetWarning() != "" {
			r.problem(name, "%s", crawl.GetWarning())
		}
	}
	replicas, sparse := publish.Replicas(r.snapshot, name, ""), 0
	var down []string
	for _, shard := range generation.GetShards() {
		sound, away := r.checkCopies(name, "shard", shard.GetId(), shard.GetDroplets())
		if sound == 0 && len(away) > 0 {
			down = away
		} else if sound == 0 {
			r.problem(name, "left out of searches, as shard %.12s has no sound copy: restore the file, or import or crawl the domain anew", shard.GetId())
		}
		if len(shard.GetDroplets()) < replicas {
			sparse++
		}
		for _, droplet := range shard.GetDroplets() {
			if size := r.sizes[droplet]; size != nil {
				grow(size, shard)
			}
		}
	}
	r.checkCopies(name, "guestbook", generation.GetGuestbook().GetId(), generation.GetGuestbook().GetDroplets())
	if len(down) > 0 {
		r.problem(name, "left out of searches until %s is back", strings.Join(down, " or "))
	}
	if sparse > 0 {
		r.problem(name, "%d of its %d shards have fewer than the %d copies asked for", sparse, len(generation.GetShards()), replicas)
	}
}

// checkCopies reports the copies of a file that are missing or damaged. It returns how many are
// sound, and the droplets that could not say.
func (r report) checkCopies(domain, kind, id string, droplets []string) (sound int, away []string) {
	for _, droplet := range droplets {
		switch h, answered := r.holdings[droplet]; {
		case !answered:
			away = append(away, droplet)
		case h.files[id] == nil:
			r.problem(domain, "%s %.12s is missing from %s", kind, id, droplet)
		case h.files[id].GetDamage() != "":
			r.problem(domain, "%s %.12s is damaged on %s: %s", kind, id, droplet, h.files[id].GetDamage())
		default:
			sound++
		}
	}
	return sound, away
}
