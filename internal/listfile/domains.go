package listfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/sheet"
)

// A Listing is one row of a list of domains.
type Listing struct {
	Host string
	// Base is the registered domain that the host is or is under, if the list says.
	Base string
	// Bureau is a part of the Organization. Either may be empty.
	Organization, Bureau string
}

var hostColumns = []string{"domainname", "targeturl", "domain", "host", "hostname", "url", "website", "site"}

func isDomainHeader(row sheet.Row) bool { return columnsOf(row.Cells).find(hostColumns...) >= 0 }

func isHost(cell string) bool {
	return strings.Contains(cell, ".") && !strings.ContainsAny(cell, " ,;|\t")
}

// Domains reads the .gov registry, the federal website index, or a plain list of hosts. A row that names
// no host is left out, with a note.
func Domains(r io.Reader) (listings []Listing, notes []string, _ error) {
	rows, err := sheet.Read(r, func(row sheet.Row) bool { return isDomainHeader(row) || slices.ContainsFunc(row.Cells, isHost) })
	if err != nil {
		return nil, nil, err
	}
	c := columns{"host"}
	if i := slices.IndexFunc(rows, isDomainHeader); i >= 0 {
		c, rows = columnsOf(rows[i].Cells), rows[i+1:]
	} else if i := slices.IndexFunc(rows, func(row sheet.Row) bool { return len(row.Cells) > 1 }); i >= 0 {
		return nil, nil, fmt.Errorf("line %d has several cells, and no header says which is the host: name that column Domain", rows[i].Line)
	}
	// "Organization name" is the agency itself, except beside a column for the agency.
	host, base, organization := c.find(hostColumns...), c.find("basedomain", "domainname"), c.find("agency", "organizationname", "organization")
	bureau := c.find("bureau", "suborganizationname", "suborganization")
	if bureau < 0 && c.find("agency") >= 0 {
		bureau = c.find("organizationname", "organization")
	}
	for _, row := range rows {
		l := Listing{Organization: row.Cell(organization), Bureau: row.Cell(bureau)}
		if l.Host, err = catalog.DomainName(row.Cell(host)); err != nil || !strings.Contains(l.Host, ".") {
			notes = append(notes, fmt.Sprintf("line %d is left out: %.100q is not a host name", row.Line, row.Cell(host)))
			continue
		}
		if name, err := catalog.DomainName(row.Cell(base)); err == nil && strings.HasSuffix("."+l.Host, "."+name) {
			l.Base = name
		}
		listings = append(listings, l)
	}
	if len(listings) == 0 {
		return nil, nil, errors.New("it names no host")
	}
	return listings, notes, nil
}
