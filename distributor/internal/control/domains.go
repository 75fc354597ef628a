package control

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/crawljob"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func summarizeDomain(snapshot *catalog.Snapshot, name string) *musterv1.DomainSummary {
	domain, _ := snapshot.Domain(name)
	summary := &musterv1.DomainSummary{Domain: domain, Size: grow(&musterv1.Size{}, domain.GetGeneration().GetShards()...)}
	for _, agency := range snapshot.AgenciesOf(name) {
		summary.Agencies = append(summary.Agencies, agency.GetId())
	}
	return summary
}

// knownDomain returns the stored name of a domain as a person typed it.
func (a *Admin) knownDomain(ctx context.Context, raw string) (string, error) {
	name, err := catalog.DomainName(raw)
	if err != nil {
		return "", err
	}
	if _, ok := a.latest(ctx).Domain(name); !ok {
		return "", unknown("domain", raw)
	}
	return name, nil
}

// ListDomains implements AdminService.
func (a *Admin) ListDomains(ctx context.Context, request *musterv1.ListDomainsRequest) (*musterv1.ListDomainsResponse, error) {
	snapshot := a.latest(ctx)
	domains, err := domainsOf(snapshot, request.GetAgency())
	if err != nil {
		return nil, err
	}
	response := &musterv1.ListDomainsResponse{}
	for _, domain := range domains {
		response.Domains = append(response.Domains, summarizeDomain(snapshot, domain.GetName()))
	}
	return response, nil
}

// GetDomain implements AdminService.
func (a *Admin) GetDomain(ctx context.Context, request *musterv1.GetDomainRequest) (*musterv1.GetDomainResponse, error) {
	name, err := a.knownDomain(ctx, request.GetDomain())
	if err != nil {
		return nil, err
	}
	return &musterv1.GetDomainResponse{Summary: summarizeDomain(a.Catalog.Snapshot(), name)}, nil
}

// CreateDomain implements AdminService.
func (a *Admin) CreateDomain(ctx context.Context, request *musterv1.CreateDomainRequest) (*musterv1.CreateDomainResponse, error) {
	name, err := catalog.DomainName(request.GetDomain())
	if err != nil {
		return nil, err
	}
	if request.GetAgency() != "" {
		if _, err := catalog.AgencyID(request.GetAgency()); err != nil {
			return nil, err
		}
	}
	if _, ok := a.latest(ctx).Domain(name); ok {
		return nil, status.Errorf(codes.AlreadyExists, "the domain %s exists already: use `muster domain change`, or `muster agency change --add`", name)
	}
	err = a.Catalog.PutDomain(ctx, name, func(domain *musterv1.Domain) error { return setSettings(domain, request.GetSettings()) })
	if err == nil && request.GetAgency() != "" {
		err = a.Catalog.Include(ctx, request.GetAgency(), name)
	}
	if err != nil {
		return nil, err
	}
	return &musterv1.CreateDomainResponse{Summary: summarizeDomain(a.Catalog.Snapshot(), name)}, nil
}

// UpdateDomain implements AdminService.
func (a *Admin) UpdateDomain(ctx context.Context, request *musterv1.UpdateDomainRequest) (*musterv1.UpdateDomainResponse, error) {
	name, err := a.knownDomain(ctx, request.GetDomain())
	if err != nil {
		return nil, err
	}
	if len(request.GetUpdateMask().GetPaths()) == 0 {
		return nil, status.Error(codes.InvalidArgument, "update_mask names no setting to change")
	}
	given := request.GetSettings().ProtoReflect()
	err = a.Catalog.UpdateDomain(ctx, name, func(domain *musterv1.Domain) error {
		settings := &musterv1.CrawlSettings{}
		proto.Merge(settings, domain.GetSettings())
		for _, path := range request.GetUpdateMask().GetPaths() {
			switch field := given.Descriptor().Fields().ByName(protoreflect.Name(path)); {
			case field == nil:
				return status.Errorf(codes.InvalidArgument, "there is no setting %.100q", path)
			case given.Has(field):
				settings.ProtoReflect().Set(field, given.Get(field))
			default:
				settings.ProtoReflect().Clear(field)
			}
		}
		return setSettings(domain, settings)
	})
	if err != nil {
		return nil, err
	}
	return &musterv1.UpdateDomainResponse{Summary: summarizeDomain(a.Catalog.Snapshot(), name)}, nil
}

func setSettings(domain *musterv1.Domain, settings *musterv1.CrawlSettings) error {
	if proto.Size(settings) == 0 {
		domain.Settings = nil
		return nil
	}
	domain.Settings = proto.CloneOf(settings)
	if err := crawljob.CheckSettings(domain.GetName(), domain.GetSettings()); err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	return nil
}

// DeleteDomain implements AdminService.
func (a *Admin) DeleteDomain(ctx context.Context, request *musterv1.DeleteDomainRequest) (*musterv1.DeleteDomainResponse, error) {
	name, err := a.knownDomain(ctx, request.GetDomain())
	if err != nil {
		return nil, err
	}
	return &musterv1.DeleteDomainResponse{}, a.Catalog.RemoveDomain(ctx, name)
}
