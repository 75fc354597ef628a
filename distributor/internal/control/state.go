package control

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/placement"
	"github.com/muster-search/muster/internal/publish"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// askTimeout bounds a question to a droplet or to NATS whose answer can be done without.
const askTimeout = 3 * time.Second

// holding is what a droplet says that it has.
type holding struct {
	files map[string]*clusterpb.HeldFile
	room  uint64
}

// survey asks droplets what they hold. Those that do not answer are left out.
func survey(ctx context.Context, publisher *publish.Publisher, droplets []*musterv1.Droplet) map[string]holding {
	lists := make([]*clusterpb.ListResponse, len(droplets))
	var group errgroup.Group
	group.SetLimit(32)
	for i, droplet := range droplets {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, askTimeout)
			defer cancel()
			store, err := publisher.Store(droplet.GetName())
			if err == nil {
				lists[i], err = store.List(ctx, &clusterpb.ListRequest{})
			}
			return err
		})
	}
	_ = group.Wait() // A failure shows as a missing list.
	holdings := map[string]holding{}
	for i, list := range lists {
		if list == nil {
			continue
		}
		h := holding{files: map[string]*clusterpb.HeldFile{}, room: list.GetRoom()}
		for _, file := range list.GetFiles() {
			h.files[file.GetId()] = file
		}
		holdings[droplets[i].GetName()] = h
	}
	return holdings
}

// observe returns where some domains' files are, by the catalog and then by the droplets themselves. In
// that order, every file that the snapshot names was on its droplet before the droplet is asked.
func observe(ctx context.Context, publisher *publish.Publisher, snapshot *catalog.Snapshot, domains []*musterv1.Domain, grace time.Duration) placement.State {
	state := placement.State{Droplets: publish.Droplets(snapshot, grace)}
	holdings := survey(ctx, publisher, slices.DeleteFunc(snapshot.Droplets(), func(d *musterv1.Droplet) bool { return !isUp(d) }))
	for i := range state.Droplets {
		_, state.Droplets[i].Up = holdings[state.Droplets[i].Name]
	}
	for _, domain := range domains {
		generation := domain.GetGeneration()
		if generation == nil {
			continue
		}
		name, agency := domain.GetName(), domain.GetName()
		if agencies := snapshot.AgenciesOf(name); len(agencies) > 0 {
			agency = agencies[0].GetId()
		}
		want := publish.Replicas(snapshot, name, "")
		add := func(id string, bytes uint64, holders []string) {
			f := placement.File{ID: id, Domain: name, Agency: agency, Bytes: bytes, Want: want, Holders: holders}
			for _, holder := range holders {
				if h, answered := holdings[holder]; answered && (h.files[id] == nil || h.files[id].GetDamage() != "") {
					f.Bad = append(f.Bad, holder)
				}
			}
			state.Files = append(state.Files, f)
		}
		for _, shard := range generation.GetShards() {
			add(shard.GetId(), shard.GetBytes(), shard.GetDroplets())
		}
		if guestbook := generation.GetGuestbook(); guestbook != nil {
			add(guestbook.GetId(), guestbook.GetBytes(), guestbook.GetDroplets())
		}
	}
	return state
}
