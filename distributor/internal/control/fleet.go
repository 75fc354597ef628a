package control

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/placement"
	"github.com/muster-search/muster/internal/publish"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	// replans is how often a move is planned again when a publish has changed its domain.
	replans = 20
	// never is a grace that no droplet outlasts: what an operator asks for does not depend on one being lost.
	never = math.MaxInt64
)

func refuse(format string, args ...any) error {
	return status.Errorf(codes.FailedPrecondition, format, args...)
}

func overtaken(err error) bool {
	return errors.Is(err, publish.ErrOvertaken) || errors.Is(err, catalog.ErrPinLost)
}

func transfersOf(changes []placement.Change, done bool) []*musterv1.Transfer {
	var transfers []*musterv1.Transfer
	for _, c := range changes {
		for i, to := range c.Send {
			t := &musterv1.Transfer{Domain: c.Domain, File: c.ID, Bytes: c.Bytes, From: c.Drop[i], To: to}
			if done {
				t.Sent = c.Bytes
			}
			transfers = append(transfers, t)
		}
	}
	return transfers
}

// MoveShards implements FleetService.
func (a *Admin) MoveShards(ctx context.Context, request *musterv1.MoveShardsRequest) (*musterv1.MoveShardsResponse, error) {
	name, err := a.knownDomain(ctx, request.GetDomain())
	if err != nil {
		return nil, err
	}
	for try := 1; ; try++ {
		if err := a.Catalog.Sync(ctx); err != nil {
			return nil, err
		}
		snapshot := a.Catalog.Snapshot()
		domain, _ := snapshot.Domain(name)
		changes, err := placement.Move(observe(ctx, a.Publisher, snapshot, []*musterv1.Domain{domain}, never), name, request.GetFrom(), request.GetTo())
		if err != nil {
			return nil, refuse("nothing was moved: %v", err)
		}
		if err := a.Publisher.Transfer(ctx, changes, cmp.Or(request.GetRate(), a.Rate)); !overtaken(err) || try == replans {
			return &musterv1.MoveShardsResponse{Transfers: transfersOf(changes, true)}, err
		}
	}
}

// Rebalance implements FleetService.
func (a *Admin) Rebalance(ctx context.Context, request *musterv1.RebalanceRequest) (*musterv1.RebalanceResponse, error) {
	response := &musterv1.RebalanceResponse{}
	for try, again := 1, true; again; try++ {
		snapshot := a.latest(ctx)
		again = false
		for _, changes := range placement.Rebalance(observe(ctx, a.Publisher, snapshot, snapshot.Domains(), never)) {
			var err error
			if !request.GetDryRun() {
				err = a.Publisher.Transfer(ctx, changes, cmp.Or(request.GetRate(), a.Rate))
			}
			switch {
			case err == nil:
				response.Transfers = append(response.Transfers, transfersOf(changes, !request.GetDryRun())...)
			case overtaken(err) && try < replans:
				again = true
			default:
				return nil, err
			}
		}
	}
	return response, nil
}

// DrainDroplet implements FleetService.
func (a *Admin) DrainDroplet(ctx context.Context, request *musterv1.DrainDropletRequest) (*musterv1.DrainDropletResponse, error) {
	snapshot, name := a.latest(ctx), request.GetDroplet()
	droplet, ok := snapshot.Droplet(name)
	if !ok {
		return nil, unknown("droplet", name)
	}
	response := &musterv1.DrainDropletResponse{}
	if !request.GetUndo() {
		state := observe(ctx, a.Publisher, snapshot, snapshot.Domains(), never)
		state.Droplets[slices.IndexFunc(state.Droplets, func(d placement.Droplet) bool { return d.Name == name })].Draining = true
		if _, stuck := placement.Repair(state); stuck[name] != nil {
			return nil, refuse("%s cannot be drained: %v", name, stuck[name])
		}
		for _, f := range state.Files {
			if slices.Contains(f.Holders, name) {
				response.Files, response.Bytes = response.Files+1, response.Bytes+f.Bytes
			}
		}
		for _, pin := range snapshot.Pins() {
			if pin.Droplet == name && pin.Holder == 0 && isUp(droplet) {
				response.Files++
			}
		}
	}
	return response, a.Catalog.PutDroplet(ctx, name, func(droplet *musterv1.Droplet) error {
		droplet.Draining = !request.GetUndo()
		return nil
	})
}

// RemoveDroplet implements FleetService.
func (a *Admin) RemoveDroplet(ctx context.Context, request *musterv1.RemoveDropletRequest) (*musterv1.RemoveDropletResponse, error) {
	snapshot, name := a.latest(ctx), request.GetDroplet()
	droplet, ok := snapshot.Droplet(name)
	if !ok {
		return nil, unknown("droplet", name)
	}
	if len(survey(ctx, a.Publisher, []*musterv1.Droplet{droplet})) > 0 {
		return nil, refuse("%s is running, and would join again: drain it, stop it, and then remove it", name)
	}
	for _, domain := range snapshot.Domains() {
		for _, shard := range domain.GetGeneration().GetShards() {
			if slices.Equal(shard.GetDroplets(), []string{name}) && !request.GetForce() {
				return nil, refuse("%s has the last copy of a shard of %s: start it and drain it, or give --force to give up those pages", name, domain.GetName())
			}
		}
	}
	emptied, err := a.Catalog.RemoveDroplet(ctx, name)
	return &musterv1.RemoveDropletResponse{Emptied: emptied}, err
}

// ListTransfers implements FleetService.
func (a *Admin) ListTransfers(ctx context.Context, _ *musterv1.ListTransfersRequest) (*musterv1.ListTransfersResponse, error) {
	response := &musterv1.ListTransfersResponse{}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	for _, pin := range a.Catalog.Snapshot().Pins() {
		if pin.Holder == 0 || pin.Condemned {
			continue
		}
		transfer := &musterv1.Transfer{Domain: pin.Domain, File: pin.File, Bytes: pin.Bytes, To: pin.Droplet}
		if store, err := a.Publisher.Store(pin.Droplet); err == nil {
			stat, _ := store.Stat(ctx, &clusterpb.StatRequest{Id: pin.File}) // A droplet that does not say shows no progress.
			transfer.Sent = stat.GetOffset()
		}
		response.Transfers = append(response.Transfers, transfer)
	}
	return response, nil
}
