package control

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func summarizeAgency(snapshot *catalog.Snapshot, id string) *musterv1.AgencySummary {
	resolved, _ := snapshot.Resolve(id)
	summary := &musterv1.AgencySummary{Agency: resolved.Agency, Domains: uint32(len(resolved.Domains)), Size: &musterv1.Size{}}
	for _, scoped := range resolved.Domains {
		grow(summary.GetSize(), scoped.Domain.GetGeneration().GetShards()...)
	}
	return summary
}

func summarizeAgencies(snapshot *catalog.Snapshot) []*musterv1.AgencySummary {
	var summaries []*musterv1.AgencySummary
	for _, agency := range snapshot.Agencies() {
		summaries = append(summaries, summarizeAgency(snapshot, agency.GetId()))
	}
	return summaries
}

// ListAgencies implements AdminService.
func (a *Admin) ListAgencies(ctx context.Context, _ *musterv1.ListAgenciesRequest) (*musterv1.ListAgenciesResponse, error) {
	return &musterv1.ListAgenciesResponse{Agencies: summarizeAgencies(a.latest(ctx))}, nil
}

// GetAgency implements AdminService.
func (a *Admin) GetAgency(ctx context.Context, request *musterv1.GetAgencyRequest) (*musterv1.GetAgencyResponse, error) {
	snapshot := a.latest(ctx)
	agency, ok := snapshot.Agency(request.GetAgency())
	if !ok {
		return nil, unknown("agency", request.GetAgency())
	}
	return &musterv1.GetAgencyResponse{Summary: summarizeAgency(snapshot, agency.GetId())}, nil
}

// CreateAgency implements AdminService.
func (a *Admin) CreateAgency(ctx context.Context, request *musterv1.CreateAgencyRequest) (*musterv1.CreateAgencyResponse, error) {
	wanted := &musterv1.Agency{}
	proto.Merge(wanted, request.GetAgency())
	if err := catalog.Normalize(wanted); err != nil {
		return nil, err
	}
	if other, ok := a.latest(ctx).Agency(wanted.GetId()); ok {
		return nil, status.Errorf(codes.AlreadyExists, "%s already names the agency %s: use `muster agency change`", wanted.GetId(), other.GetId())
	}
	// Merging keeps whatever a concurrent import has just given the agency.
	err := a.Catalog.PutAgency(ctx, wanted.GetId(), func(agency *musterv1.Agency) error {
		proto.Merge(agency, wanted)
		return nil
	})
	if err == nil {
		err = catalogHosts(ctx, a.Catalog, wanted.GetScopes())
	}
	if err != nil {
		return nil, err
	}
	return &musterv1.CreateAgencyResponse{Summary: summarizeAgency(a.Catalog.Snapshot(), wanted.GetId())}, nil
}

// catalogHosts makes a domain of each host that scopes name.
func catalogHosts(ctx context.Context, c *catalog.Catalog, scopes []*musterv1.Scope) error {
	for _, scope := range scopes {
		if _, known := c.Snapshot().Domain(scope.GetDomain()); known || strings.HasPrefix(scope.GetDomain(), "*") {
			continue
		}
		if err := c.PutDomain(ctx, scope.GetDomain(), func(*musterv1.Domain) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

// UpdateAgency implements AdminService.
func (a *Admin) UpdateAgency(ctx context.Context, request *musterv1.UpdateAgencyRequest) (*musterv1.UpdateAgencyResponse, error) {
	current, ok := a.latest(ctx).Agency(request.GetAgency())
	if !ok {
		return nil, unknown("agency", request.GetAgency())
	}
	id := current.GetId()
	add := &musterv1.Agency{Id: id, Aliases: request.GetAddAliases(), Scopes: request.GetAddScopes(), ResultsPage: request.GetResultsPage()}
	remove := &musterv1.Agency{Id: id, Aliases: request.GetRemoveAliases(), Scopes: request.GetRemoveScopes()}
	for _, part := range []*musterv1.Agency{add, remove} {
		if err := catalog.Normalize(part); err != nil {
			return nil, err
		}
	}
	err := a.Catalog.PutAgency(ctx, id, func(agency *musterv1.Agency) error {
		if request.Name != nil {
			agency.Name = request.GetName()
		}
		if request.Replicas != nil {
			agency.Replicas = request.GetReplicas()
		}
		err := subtract(agency, remove)
		proto.Merge(agency, add)
		return err
	})
	if err == nil {
		err = catalogHosts(ctx, a.Catalog, add.GetScopes())
	}
	if err != nil {
		return nil, err
	}
	return &musterv1.UpdateAgencyResponse{Summary: summarizeAgency(a.Catalog.Snapshot(), id)}, nil
}

// subtract refuses to remove what is not there, lest an operator think that a domain has left the
// agency when a pattern still takes it in.
func subtract(agency, remove *musterv1.Agency) error {
	for _, alias := range remove.GetAliases() {
		i := slices.Index(agency.GetAliases(), alias)
		if i < 0 {
			return status.Errorf(codes.NotFound, "%s has no alias %s", agency.GetId(), alias)
		}
		agency.Aliases = slices.Delete(agency.Aliases, i, i+1)
	}
	for _, scope := range remove.GetScopes() {
		i := slices.IndexFunc(agency.GetScopes(), func(s *musterv1.Scope) bool { return proto.Equal(s, scope) })
		if i < 0 {
			return status.Errorf(codes.NotFound, "%s has no scope %s%s: `muster agency show` lists them", agency.GetId(), scope.GetDomain(), scope.GetFolder())
		}
		agency.Scopes = slices.Delete(agency.Scopes, i, i+1)
	}
	return nil
}

// DeleteAgency implements AdminService.
func (a *Admin) DeleteAgency(ctx context.Context, request *musterv1.DeleteAgencyRequest) (*musterv1.DeleteAgencyResponse, error) {
	snapshot := a.latest(ctx)
	if _, ok := snapshot.Agency(request.GetAgency()); !ok {
		return nil, unknown("agency", request.GetAgency())
	}
	resolved, _ := snapshot.Resolve(request.GetAgency())
	response := &musterv1.DeleteAgencyResponse{}
	for _, scoped := range resolved.Domains {
		name := scoped.Domain.GetName()
		if len(snapshot.AgenciesOf(name)) > 1 {
			continue
		}
		response.Domains = append(response.Domains, name)
		// The domains go first, so that a call that fails part-way can be repeated.
		if request.GetWithDomains() {
			if err := a.Catalog.RemoveDomain(ctx, name); err != nil {
				return nil, err
			}
		}
	}
	return response, a.Catalog.RemoveAgency(ctx, resolved.Agency.GetId())
}
