package catalog

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Every method that takes a change function calls it with a private copy of the stored record, and
// again if another writer got in first. An error from it is returned as it is and nothing is stored.
// When the method returns, the snapshot shows the result.

// PutAgency changes the agency with an id or alias, making it if it is new.
func (c *Catalog) PutAgency(ctx context.Context, name string, change func(*musterv1.Agency) error) error {
	id, err := c.agencyID(name)
	if err != nil {
		return err
	}
	_, err = swap(ctx, c, keyOf(kindAgency, id), func(agency *musterv1.Agency) error {
		agency.Id = id
		if err := change(agency); err != nil {
			return err
		}
		agency.Id = id
		if err := Normalize(agency); err != nil {
			return err
		}
		for _, alias := range agency.GetAliases() {
			if other, taken := c.Snapshot().Agency(alias); taken && other.GetId() != id {
				return invalid("the alias %q already names the agency %s", alias, other.GetId())
			}
		}
		return nil
	})
	return err
}

// Include gives an agency, which is made if it is new, each whole domain of which it has no part yet.
// One that has a folder of a domain keeps to that folder.
func (c *Catalog) Include(ctx context.Context, agency string, domains ...string) error {
	return c.PutAgency(ctx, agency, func(agency *musterv1.Agency) error {
		has := map[string]bool{}
		for _, scope := range agency.GetScopes() {
			has[scope.GetDomain()] = true
		}
		for _, domain := range domains {
			if !slices.ContainsFunc(matchers(domain), func(m string) bool { return has[m] }) {
				agency.Scopes = append(agency.Scopes, &musterv1.Scope{Domain: domain})
			}
		}
		return nil
	})
}

// matchers returns every scope's domain that takes in a domain: itself, and the patterns over it.
func matchers(domain string) []string {
	all := []string{domain}
	for suffix, _ := splitPort(domain); suffix != ""; _, suffix, _ = strings.Cut(suffix, ".") {
		all = append(all, wildcard+suffix)
	}
	return all
}

// RemoveAgency removes the agency with an id or alias. Its domains stay.
func (c *Catalog) RemoveAgency(ctx context.Context, name string) error {
	id, err := c.agencyID(name)
	if err != nil {
		return err
	}
	_, err = swap(ctx, c, keyOf(kindAgency, id), func(agency *musterv1.Agency) error {
		if agency.GetId() == "" {
			return notFound(kindAgency, name)
		}
		agency.Reset()
		return nil
	})
	return err
}

func (c *Catalog) agencyID(name string) (string, error) {
	if agency, ok := c.Snapshot().Agency(name); ok {
		return agency.GetId(), nil
	}
	return AgencyID(name)
}

// PutDomain changes a domain, making it if it is new.
func (c *Catalog) PutDomain(ctx context.Context, name string, change func(*musterv1.Domain) error) error {
	_, err := c.swapDomain(ctx, name, func(record *clusterpb.DomainRecord) error { return putDomain(record, name, change) })
	return err
}

func putDomain(record *clusterpb.DomainRecord, name string, change func(*musterv1.Domain) error) error {
	if record.GetDomain() == nil {
		record.Domain = &musterv1.Domain{Name: name}
	}
	err := change(record.GetDomain())
	record.Domain.Name = name
	return err
}

// UpdateDomain changes a domain, or returns ErrNotFound, so that it never brings a removed one back.
func (c *Catalog) UpdateDomain(ctx context.Context, name string, change func(*musterv1.Domain) error) error {
	_, err := c.swapDomain(ctx, name, func(record *clusterpb.DomainRecord) error {
		if record.GetDomain() == nil {
			return notFound(kindDomain, name)
		}
		return putDomain(record, name, change)
	})
	return err
}

// RemoveDomain takes a domain out of every search at once. Its files are collected later.
func (c *Catalog) RemoveDomain(ctx context.Context, name string) error {
	_, err := c.swapDomain(ctx, name, func(record *clusterpb.DomainRecord) error {
		if record.GetDomain() == nil {
			return notFound(kindDomain, name)
		}
		record.Domain = nil
		return nil
	})
	if err != nil {
		return err
	}
	names := func(scope *musterv1.Scope) bool { return scope.GetDomain() == name }
	for _, agency := range c.Snapshot().AgenciesOf(name) {
		_, err := swap(ctx, c, keyOf(kindAgency, agency.GetId()), func(agency *musterv1.Agency) error {
			agency.Scopes = slices.DeleteFunc(agency.Scopes, names)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// PutDroplet changes a droplet, making it if it is new.
func (c *Catalog) PutDroplet(ctx context.Context, name string, change func(*musterv1.Droplet) error) error {
	if name == "" {
		return invalid("a droplet needs a name")
	}
	_, err := swap(ctx, c, keyOf(kindDroplet, name), func(droplet *musterv1.Droplet) error {
		droplet.Name = name
		return change(droplet)
	})
	return err
}

// RemoveDroplet forgets a droplet, and every copy and pin on it. A domain that loses the last copy of a
// shard is left with no pages, and is returned.
func (c *Catalog) RemoveDroplet(ctx context.Context, name string) (emptied []string, _ error) {
	here := func(droplet string) bool { return droplet == name }
	for _, known := range values(c.Snapshot().domains, nil) {
		if !slices.ContainsFunc(Copies(known.GetDomain().GetGeneration()), func(c Copy) bool { return here(c.Droplet) }) &&
			!slices.ContainsFunc(known.GetPins(), func(pin *clusterpb.Pin) bool { return here(pin.GetDroplet()) }) {
			continue
		}
		var lost bool
		_, err := swap(ctx, c, keyOf(kindDomain, known.name), func(record *clusterpb.DomainRecord) error {
			record.Pins, lost = slices.DeleteFunc(record.Pins, func(pin *clusterpb.Pin) bool { return here(pin.GetDroplet()) }), false
			generation := record.GetDomain().GetGeneration()
			for _, shard := range generation.GetShards() {
				shard.Droplets = slices.DeleteFunc(shard.Droplets, here)
				lost = lost || len(shard.GetDroplets()) == 0
			}
			if guestbook := generation.GetGuestbook(); guestbook != nil {
				if guestbook.Droplets = slices.DeleteFunc(guestbook.Droplets, here); len(guestbook.GetDroplets()) == 0 {
					generation.Guestbook = nil
				}
			}
			if lost {
				for _, c := range Copies(generation) {
					record.Pins = append(record.Pins, newPin(c, 0))
				}
				record.Domain.Generation = &musterv1.Generation{Number: generation.GetNumber() + 1, Published: timestamppb.Now()}
			}
			return nil
		})
		if err != nil {
			return emptied, err
		}
		if lost {
			emptied = append(emptied, known.name)
		}
	}
	_, err := swap(ctx, c, keyOf(kindDroplet, name), func(droplet *musterv1.Droplet) error {
		droplet.Reset()
		return nil
	})
	return emptied, err
}

// SetReplicas sets how many copies are kept of the shards whose agencies do not say.
func (c *Catalog) SetReplicas(ctx context.Context, replicas int) error {
	if replicas < 1 || replicas > maxReplicas {
		return invalid("replicas must be from 1 to %d", maxReplicas)
	}
	_, err := swap(ctx, c, infoKey, func(info *clusterpb.CatalogInfo) error {
		info.Replicas = uint32(replicas)
		return nil
	})
	return err
}
