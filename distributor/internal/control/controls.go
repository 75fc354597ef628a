package control

import (
	"cmp"
	"context"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/internal/controls"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// maxTakedowns bounds a domain's takedowns, which travel with every search of it.
const maxTakedowns = 2000

// GetControls implements ControlsService.
func (a *Admin) GetControls(ctx context.Context, request *musterv1.GetControlsRequest) (*musterv1.GetControlsResponse, error) {
	agency, ok := a.latest(ctx).Agency(request.GetAgency())
	if !ok {
		return nil, unknown("agency", request.GetAgency())
	}
	return &musterv1.GetControlsResponse{Controls: cmp.Or(agency.GetControls(), &musterv1.Controls{})}, nil
}

// UpdateControls implements ControlsService.
func (a *Admin) UpdateControls(ctx context.Context, request *musterv1.UpdateControlsRequest) (*musterv1.UpdateControlsResponse, error) {
	current, ok := a.latest(ctx).Agency(request.GetAgency())
	if !ok {
		return nil, unknown("agency", request.GetAgency())
	}
	response := &musterv1.UpdateControlsResponse{}
	return response, a.Catalog.PutAgency(ctx, current.GetId(), func(agency *musterv1.Agency) error {
		c := cmp.Or(agency.GetControls(), &musterv1.Controls{})
		agency.Controls, response.Controls = c, c
		if absent := controls.Remove(c, request.GetRemove()); absent != nil {
			return status.Errorf(codes.NotFound, "%s has no %.500s", agency.GetId(), strings.Join(absent, " and no "))
		}
		if request.GetReplaceBestBets() {
			c.BestBets = nil
		}
		if request.GetReplaceSynonyms() {
			c.Synonyms = nil
		}
		if request.RateLimit != nil {
			c.RateLimit = request.GetRateLimit()
		}
		controls.Put(c, request.GetPut())
		return nil
	})
}

func blockOf(domain string, t *musterv1.Takedown) *musterv1.Block {
	return &musterv1.Block{Url: "https://" + domain + t.GetPath(), Folder: t.GetFolder()}
}

// ListBlocks implements ControlsService.
func (a *Admin) ListBlocks(ctx context.Context, request *musterv1.ListBlocksRequest) (*musterv1.ListBlocksResponse, error) {
	domains, err := domainsOf(a.latest(ctx), request.GetAgency())
	response := &musterv1.ListBlocksResponse{}
	for _, domain := range domains {
		for _, t := range domain.GetTakedowns() {
			response.Blocks = append(response.Blocks, blockOf(domain.GetName(), t))
		}
	}
	return response, err
}

func (a *Admin) changeTakedowns(ctx context.Context, url string, folder bool, change func(*musterv1.Domain, *musterv1.Takedown) error) error {
	name, takedown, err := controls.NewTakedown(url, folder)
	if err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	if _, ok := a.latest(ctx).Domain(name); !ok {
		return unknown("domain", name)
	}
	return a.Catalog.UpdateDomain(ctx, name, func(domain *musterv1.Domain) error { return change(domain, takedown) })
}

// BlockUrl implements ControlsService.
func (a *Admin) BlockUrl(ctx context.Context, request *musterv1.BlockUrlRequest) (*musterv1.BlockUrlResponse, error) {
	response := &musterv1.BlockUrlResponse{}
	return response, a.changeTakedowns(ctx, request.GetUrl(), request.GetFolder(), func(domain *musterv1.Domain, t *musterv1.Takedown) error {
		if domain.Takedowns, response.Block = controls.Add(domain.Takedowns, t), blockOf(domain.GetName(), t); len(domain.GetTakedowns()) > maxTakedowns {
			return status.Errorf(codes.InvalidArgument, "%s is at its limit of %d takedowns: block a folder, or exclude the pages from its crawl", domain.GetName(), maxTakedowns)
		}
		return nil
	})
}

// UnblockUrl implements ControlsService.
func (a *Admin) UnblockUrl(ctx context.Context, request *musterv1.UnblockUrlRequest) (*musterv1.UnblockUrlResponse, error) {
	return &musterv1.UnblockUrlResponse{}, a.changeTakedowns(ctx, request.GetUrl(), request.GetFolder(), func(domain *musterv1.Domain, t *musterv1.Takedown) error {
		var found bool
		if domain.Takedowns, found = controls.Lift(domain.Takedowns, t); !found {
			return status.Errorf(codes.NotFound, "%.300s has no such takedown: `muster url blocked` lists them, and says which are folders", request.GetUrl())
		}
		return nil
	})
}
