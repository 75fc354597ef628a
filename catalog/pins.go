package catalog

// Every file that a domain has on a droplet is either in its generation or pinned in the same record:
//
//	Pin      before the upload, so that a crash leaves nothing unaccounted for
//	Commit   moves pinned copies into the generation, and pins the copies that leave it
//	Condemn  marks pins that are due, after which Commit refuses them
//	Forget   drops those pins, once the droplet has deleted the files
//
// A file may be pinned anew while a deletion is on its way. That is safe because the new pin has a
// later revision than the deletion, and a droplet obeys the later of the two.

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A Copy is one file on one droplet.
type Copy struct {
	File, Droplet string
	Bytes         uint64
}

// Copies lists every copy of a generation's shards and guestbook.
func Copies(generation *musterv1.Generation) []Copy {
	var copies []Copy
	for _, shard := range generation.GetShards() {
		for _, droplet := range shard.GetDroplets() {
			copies = append(copies, Copy{shard.GetId(), droplet, shard.GetBytes()})
		}
	}
	guestbook := generation.GetGuestbook()
	for _, droplet := range guestbook.GetDroplets() {
		copies = append(copies, Copy{guestbook.GetId(), droplet, guestbook.GetBytes()})
	}
	return copies
}

// A Holder is the random number by which one publish knows its pins. It is never zero.
type Holder uint64

// A Pin keeps a copy that no generation points at.
type Pin struct {
	Copy
	Domain string
	// Holder is zero for a copy that has left the generation.
	Holder Holder
	// Time is when it left, or when its holder last pinned anything.
	Time time.Time
	// Condemned pins wait only for their droplet to delete the file.
	Condemned bool
	// Released pins are for uploads that were given up.
	Released bool
}

func pinOf(domain string, pin *clusterpb.Pin) Pin {
	return Pin{copyOf(pin), domain, Holder(pin.GetHolder()), pin.GetTime().AsTime(), pin.GetCollecting(), pin.GetReleased()}
}

func copyOf(pin *clusterpb.Pin) Copy { return Copy{pin.GetFile(), pin.GetDroplet(), pin.GetBytes()} }

func newPin(c Copy, holder Holder) *clusterpb.Pin {
	return &clusterpb.Pin{File: c.File, Droplet: c.Droplet, Bytes: c.Bytes, Holder: uint64(holder), Time: timestamppb.Now()}
}

// Pins returns every pin, those of one domain together.
func (s *Snapshot) Pins() []Pin {
	var pins []Pin
	for _, record := range values(s.pinned, nil) {
		for _, pin := range record.GetPins() {
			pins = append(pins, pinOf(record.name, pin))
		}
	}
	return pins
}

// swapDomain changes a domain's record, and pins whatever the change takes out of the generation.
func (c *Catalog) swapDomain(ctx context.Context, name string, change func(*clusterpb.DomainRecord) error) (Revision, error) {
	if err := checkDomain(name); err != nil {
		return Revision{}, err
	}
	return swap(ctx, c, keyOf(kindDomain, name), func(record *clusterpb.DomainRecord) error {
		before := Copies(record.GetDomain().GetGeneration())
		if err := change(record); err != nil {
			return err
		}
		after := copySet(record)
		for _, c := range before {
			if !after[c] {
				record.Pins = append(record.Pins, newPin(c, 0))
			}
		}
		return nil
	})
}

func copySet(record *clusterpb.DomainRecord) map[Copy]bool {
	set := map[Copy]bool{}
	for _, c := range Copies(record.GetDomain().GetGeneration()) {
		set[c] = true
	}
	return set
}

// Pin announces uploads, and renews the holder's other pins on the domain, which need not exist yet.
// The uploads must carry the revision returned.
func (c *Catalog) Pin(ctx context.Context, domain string, holder Holder, copies ...Copy) (Revision, error) {
	return c.swapDomain(ctx, domain, func(record *clusterpb.DomainRecord) error {
		for _, pin := range record.GetPins() {
			if Holder(pin.GetHolder()) == holder && !pin.GetCollecting() {
				pin.Time = timestamppb.Now()
			}
		}
		for _, c := range copies {
			record.Pins = append(record.Pins, newPin(c, holder))
		}
		return nil
	})
}

// Release gives up a holder's pins. They are then collected as those of replaced files are.
func (c *Catalog) Release(ctx context.Context, domain string, holder Holder) error {
	_, err := c.swapDomain(ctx, domain, func(record *clusterpb.DomainRecord) error {
		for _, pin := range record.GetPins() {
			if Holder(pin.GetHolder()) == holder && !pin.GetCollecting() {
				pin.Holder, pin.Time, pin.Released = 0, timestamppb.Now(), true
			}
		}
		return nil
	})
	return err
}

// Commit is PutDomain for a publish. It returns ErrPinLost unless the holder still has a pin on each
// copy that change adds to the generation.
func (c *Catalog) Commit(ctx context.Context, name string, holder Holder, change func(*musterv1.Domain) error) (Revision, error) {
	return c.swapDomain(ctx, name, func(record *clusterpb.DomainRecord) error {
		safe := copySet(record)
		if err := putDomain(record, name, change); err != nil {
			return err
		}
		committed := copySet(record)
		record.Pins = slices.DeleteFunc(record.Pins, func(pin *clusterpb.Pin) bool {
			// Another holder's pin on the same copy goes too. It may be that of an earlier try, which was killed.
			used := !pin.GetCollecting() && committed[copyOf(pin)]
			if used && Holder(pin.GetHolder()) == holder {
				safe[copyOf(pin)] = true
			}
			return used
		})
		for c := range committed {
			if !safe[c] {
				return ErrPinLost
			}
		}
		return nil
	})
}

// Condemned is what may be deleted from a domain's droplets.
type Condemned struct {
	Pins []Pin
	// Revision is what the deletions must carry.
	Revision Revision
	// Generation is the domain's at that revision.
	Generation *musterv1.Generation
}

// Condemn marks a domain's pins that are due, and returns them with those marked before. A due pin
// whose copy is still wanted, by the generation or by another pin, is just dropped.
func (c *Catalog) Condemn(ctx context.Context, domain string, due func(Pin) bool) (Condemned, error) {
	var result Condemned
	revision, err := c.swapDomain(ctx, domain, func(record *clusterpb.DomainRecord) error {
		result = Condemned{Generation: record.GetDomain().GetGeneration()}
		wanted := copySet(record)
		for _, pin := range record.GetPins() {
			if pin.Collecting = pin.GetCollecting() || due(pinOf(domain, pin)); !pin.GetCollecting() {
				wanted[copyOf(pin)] = true
			}
		}
		record.Pins = slices.DeleteFunc(record.Pins, func(pin *clusterpb.Pin) bool {
			return pin.GetCollecting() && wanted[copyOf(pin)]
		})
		for _, pin := range record.GetPins() {
			if pin.GetCollecting() {
				result.Pins = append(result.Pins, pinOf(domain, pin))
			}
		}
		return nil
	})
	if err != nil {
		return Condemned{}, err
	}
	result.Revision = revision
	return result, nil
}

// Forget drops condemned pins whose files are gone. A removed domain's record goes with its last pin.
func (c *Catalog) Forget(ctx context.Context, domain string, pins ...Pin) error {
	_, err := c.swapDomain(ctx, domain, func(record *clusterpb.DomainRecord) error {
		record.Pins = slices.DeleteFunc(record.Pins, func(pin *clusterpb.Pin) bool {
			return slices.Contains(pins, pinOf(domain, pin))
		})
		return nil
	})
	return err
}
