package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/google/renameio/v2"
	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
)

// The saved snapshot is a clusterpb.SavedCatalog in one zstd frame, whose checksum shows damage.

// load returns the saved snapshot, or an empty one. A damaged file is passed over: NATS has the original.
func (c *Catalog) load() (*Snapshot, error) {
	if c.config.File == "" {
		return emptySnapshot(), nil
	}
	saved, err := readSaved(c.config.File)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			c.config.Logger.Warn("cannot read the saved catalog", "file", c.config.File, "error", err)
		}
		return emptySnapshot(), nil
	}
	if err := checkFormat(saved.GetInfo()); err != nil {
		return nil, fmt.Errorf("%s: %w", c.config.File, err)
	}
	e := emptySnapshot().edit()
	e.info, e.sequence = saved.GetInfo(), saved.GetSequence()
	for _, agency := range saved.GetAgencies() {
		e.setAgency(agency.GetId(), agency)
	}
	for _, droplet := range saved.GetDroplets() {
		e.droplets.Insert([]byte(droplet.GetName()), droplet)
	}
	for name, record := range saved.GetDomains() {
		e.setDomain(name, record)
	}
	return e.snapshot(), nil
}

func readSaved(path string) (*clusterpb.SavedCatalog, error) {
	packed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, err := zstd.DecodeTo(nil, packed)
	if err != nil {
		return nil, err
	}
	saved := &clusterpb.SavedCatalog{}
	return saved, proto.Unmarshal(data, saved)
}

// keepSaving saves each new snapshot, and the last when ctx is done. A save costs time in proportion
// to the catalog's size, so it rests in proportion too, and the changes meanwhile share one save.
func (c *Catalog) keepSaving(ctx context.Context, saved *Snapshot) {
	for {
		closing := ctx.Err() != nil
		changed, snapshot, began := c.Changed(), c.Snapshot(), time.Now()
		if snapshot != saved {
			if err := c.save(saved, snapshot); err != nil {
				c.config.Logger.Warn("cannot save the catalog", "file", c.config.File, "error", err)
			} else {
				saved = snapshot
			}
		}
		if closing {
			return
		}
		_ = cluster.Sleep(ctx, min(20*time.Since(began), 10*time.Second))
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (c *Catalog) save(previous, s *Snapshot) error {
	// If NATS has lost its data, the old file may be the last copy of the catalog.
	if was := previous.Revision(); was.Epoch != 0 && (was.Epoch != s.info.GetEpoch() || was.Sequence > s.sequence) {
		kept := fmt.Sprintf("%s.%d-%d", c.config.File, was.Epoch, was.Sequence)
		if err := os.Rename(c.config.File, kept); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		c.config.Logger.Warn("NATS holds another catalog than the saved one, which is kept aside", "file", kept)
	}
	saved := &clusterpb.SavedCatalog{
		Info: s.info, Sequence: s.sequence, Agencies: s.Agencies(), Droplets: s.Droplets(),
		Domains: make(map[string]*clusterpb.DomainRecord, s.domains.Len()),
	}
	for _, record := range values(s.domains, nil) {
		saved.Domains[record.name] = record.DomainRecord
	}
	data, err := proto.Marshal(saved)
	if err != nil {
		return err
	}
	return renameio.WriteFile(c.config.File, zstd.EncodeTo(nil, data), 0o640)
}
