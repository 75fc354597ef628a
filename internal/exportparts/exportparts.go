// Package exportparts cuts a catalog export into messages of a size that gRPC takes.
package exportparts

import (
	"iter"
	"slices"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Of yields parts that, merged in order, are the export.
func Of(export *musterv1.CatalogExport) iter.Seq[*musterv1.CatalogExport] {
	parts := []*musterv1.CatalogExport{{Format: export.GetFormat(), Replicas: export.GetReplicas(), Droplets: export.GetDroplets()}}
	// An agency's controls may take most of a megabyte.
	for agencies := range slices.Chunk(export.GetAgencies(), 4) {
		parts = append(parts, &musterv1.CatalogExport{Agencies: agencies})
	}
	for domains := range slices.Chunk(export.GetDomains(), 100) {
		parts = append(parts, &musterv1.CatalogExport{Domains: domains})
	}
	return slices.Values(parts)
}
