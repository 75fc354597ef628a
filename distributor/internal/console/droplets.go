package console

import (
	"cmp"
	"fmt"
	"slices"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

type fleet struct {
	Droplets  []*musterv1.DropletSummary
	Transfers []*musterv1.Transfer
	Copies    listing[*holding]
}

// A holding is a domain's shards on one droplet, which move together.
type holding struct {
	Domain, Droplet string
	Shards, Pages   uint32
	Bytes           uint64
	// Targets are the droplets that could take them.
	Targets []string
}

func (v *visit) droplets() (fleet, error) {
	v.Title, v.Section = "Droplets", "droplets"
	s, statusErr := v.admin.Catalog.GetStatus(v.Context(), &musterv1.GetStatusRequest{})
	shards, shardsErr := v.admin.Catalog.ListShards(v.Context(), &musterv1.ListShardsRequest{})
	transfers, transfersErr := v.admin.Fleet.ListTransfers(v.Context(), &musterv1.ListTransfersRequest{})
	var holdings []*holding
	byPlace := map[[2]string]*holding{}
	for _, listed := range shards.GetShards() {
		for _, droplet := range listed.GetShard().GetDroplets() {
			place := [2]string{listed.GetDomain(), droplet}
			if byPlace[place] == nil {
				byPlace[place] = &holding{Domain: listed.GetDomain(), Droplet: droplet}
				holdings = append(holdings, byPlace[place])
			}
			h := byPlace[place]
			h.Shards, h.Pages, h.Bytes = h.Shards+1, h.Pages+listed.GetShard().GetPages(), h.Bytes+listed.GetShard().GetBytes()
		}
	}
	slices.SortStableFunc(holdings, func(a, b *holding) int { return cmp.Compare(a.Droplet, b.Droplet) })
	f := fleet{s.GetDroplets(), transfers.GetTransfers(), listingOf(v, holdings, func(h *holding) string { return h.Domain + " " + h.Droplet })}
	for _, h := range f.Copies.Rows {
		for _, summary := range f.Droplets {
			if d := summary.GetDroplet(); d.GetName() != h.Droplet && d.GetState() == musterv1.DropletState_DROPLET_STATE_UP && !d.GetDraining() {
				h.Targets = append(h.Targets, d.GetName())
			}
		}
	}
	return f, cmp.Or(statusErr, shardsErr, transfersErr)
}

func (v *visit) move() (string, error) {
	request := &musterv1.MoveShardsRequest{Domain: v.field("domain"), From: v.field("from"), To: v.field("to")}
	_, err := v.admin.Fleet.MoveShards(v.Context(), request)
	return fmt.Sprintf("Moved %s from %s to %s.", request.GetDomain(), request.GetFrom(), request.GetTo()), err
}

func (v *visit) drain() (string, error) {
	request := &musterv1.DrainDropletRequest{Droplet: v.field("droplet"), Undo: v.field("action") == "undrain"}
	_, err := v.admin.Fleet.DrainDroplet(v.Context(), request)
	if request.GetUndo() {
		return request.GetDroplet() + " takes shards again.", err
	}
	return request.GetDroplet() + " is being emptied.", err
}
