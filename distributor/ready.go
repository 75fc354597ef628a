package distributor

import (
	"context"
	"fmt"

	"github.com/muster-search/muster/internal/clusterpb"
)

// ready returns nil if each droplet that holds shards answers, or is known to be down. A droplet
// answers only once its shards are open.
func (s *searcher) ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.limits.Deadline)
	defer cancel()
	fleet := catalogFleet{s.catalog.Snapshot(), s.dialer}
	var holders, answered int
	var failure error
	for _, droplet := range fleet.snapshot.Droplets() {
		name := droplet.GetName()
		if fleet.snapshot.Load(name) == 0 {
			continue
		}
		holders++
		client, err := fleet.client(name)
		if err == nil {
			_, err = client.Count(ctx, &clusterpb.CountRequest{})
		}
		if err == nil {
			answered++
			continue
		}
		if failure = fmt.Errorf("droplet %s %s", name, describe(err)); !fleet.down(name) {
			return failure
		}
	}
	if holders > 0 && answered == 0 {
		return failure
	}
	return nil
}
