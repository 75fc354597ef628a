package distributor

import (
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// fleet is the droplets that a search can ask, by name.
type fleet interface {
	client(droplet string) (clusterpb.QueryServiceClient, error)
	// down is only a hint, since news of a droplet travels slowly: such a one is asked last.
	down(droplet string) bool
}

type catalogFleet struct {
	snapshot *catalog.Snapshot
	dialer   *cluster.Dialer
}

func (f catalogFleet) client(name string) (clusterpb.QueryServiceClient, error) {
	droplet, ok := f.snapshot.Droplet(name)
	if !ok {
		return nil, errors.New("it is not in the catalog")
	}
	conn, err := f.dialer.Conn(droplet.GetAddress())
	if err != nil {
		return nil, err
	}
	return clusterpb.NewQueryServiceClient(conn), nil
}

func (f catalogFleet) down(name string) bool {
	droplet, _ := f.snapshot.Droplet(name)
	return droplet.GetState() == musterv1.DropletState_DROPLET_STATE_DOWN
}

const lateReason = "has not answered in time"

// describe completes "droplet so-and-so ..." for a failed call. Visitors read it, so it has no addresses.
func describe(err error) string {
	switch status.Code(err) {
	case codes.Unavailable:
		return "is unreachable"
	case codes.DeadlineExceeded:
		return lateReason
	}
	return "failed: " + status.Convert(err).Message()
}
