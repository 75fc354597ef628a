// Package control is the distributor's other half: the admin API, and the controller that keeps the
// catalog and the droplets in step.
package control

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/publish"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Admin is the AdminService, the ControlsService and the FleetService. It does not check the token: its server does.
type Admin struct {
	musterv1.UnimplementedAdminServiceServer
	musterv1.UnimplementedControlsServiceServer
	musterv1.UnimplementedFleetServiceServer
	Catalog   *catalog.Catalog
	Publisher *publish.Publisher
	// Rate is the most bytes a second in a transfer that sets no rate of its own; 0 means no limit.
	Rate uint64
}

// latest returns a snapshot with what other distributors have done too, or without NATS the last one seen.
func (a *Admin) latest(ctx context.Context) *catalog.Snapshot {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	_ = a.Catalog.Sync(ctx) // Reads go on while NATS is down.
	return a.Catalog.Snapshot()
}

func unknown(kind, name string) error {
	return status.Errorf(codes.NotFound, "unknown %s %.200q: `muster %s list` shows those that exist", kind, name, kind)
}

// domainsOf returns the domains of an agency or a host, or all for an empty name.
func domainsOf(snapshot *catalog.Snapshot, name string) ([]*musterv1.Domain, error) {
	if name == "" {
		return snapshot.Domains(), nil
	}
	resolved, ok := snapshot.Resolve(name)
	if !ok {
		return nil, unknown("agency", name)
	}
	domains := make([]*musterv1.Domain, len(resolved.Domains))
	for i, scoped := range resolved.Domains {
		domains[i] = scoped.Domain
	}
	return domains, nil
}

func grow(size *musterv1.Size, shards ...*musterv1.Shard) *musterv1.Size {
	for _, shard := range shards {
		size.Shards++
		size.Pages += shard.GetPages()
		size.Bytes += shard.GetBytes()
	}
	return size
}

// ListShards implements AdminService.
func (a *Admin) ListShards(ctx context.Context, request *musterv1.ListShardsRequest) (*musterv1.ListShardsResponse, error) {
	domains, err := domainsOf(a.latest(ctx), request.GetAgency())
	if err != nil {
		return nil, err
	}
	response := &musterv1.ListShardsResponse{}
	for _, domain := range domains {
		for _, shard := range domain.GetGeneration().GetShards() {
			response.Shards = append(response.Shards, &musterv1.DomainShard{Domain: domain.GetName(), Shard: shard})
		}
	}
	return response, nil
}
