package shard

import (
	"encoding/binary"
	"errors"
	"strings"
	"unsafe"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/facet"
	"github.com/muster-search/muster/internal/rank"
	"github.com/muster-search/muster/internal/sqlite"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const selectTraits = "SELECT block FROM traits WHERE id = ?"

// pageTable is what ranking needs to know of every page, by page number. In the file each page has a
// byte each for its stemmer, links, depth and whether it is a document, then its content hash in eight
// bytes, little-endian, then varints for its moment and for the length of each field.
type pageTable struct {
	stemmers []analysis.Stemmer
	pages    []rank.Page
	contents []uint64
	// bodies has each body's length again, close together.
	bodies []uint32
}

const fixedTraits = 4 + 8

func (t *pageTable) weight() int { return len(t.pages) * int(1+unsafe.Sizeof(rank.Page{})+8+4) }

func appendTraits(to []byte, page *musterv1.Page, stemmer analysis.Stemmer, lengths [rank.Fields]uint32) []byte {
	document := byte(0)
	if facet.FileType(page.GetMimeType()) != facet.HTML {
		document = 1
	}
	to = append(to, byte(stemmer), byte(min(page.GetLinkBucket(), 255)), byte(min(depth(page.GetUrl()), 255)), document)
	to = binary.LittleEndian.AppendUint64(to, contentHash(page))
	updated := momentOf(page.GetUpdated())
	if updated == 0 {
		updated = momentOf(page.GetCreated())
	}
	to = binary.AppendUvarint(to, uint64(updated))
	for _, length := range lengths {
		to = binary.AppendUvarint(to, uint64(length))
	}
	return to
}

func momentOf(t *timestamppb.Timestamp) rank.Moment {
	if t == nil {
		return 0
	}
	return rank.MomentOf(t.AsTime())
}

// depth counts the parts of a URL's path. A folder's index page is as deep as the folder.
func depth(url string) int {
	return len(strings.FieldsFunc(barePath(weburl.Path(url)), func(r rune) bool { return r == '/' }))
}

// contentHash is the same for pages with the same title and body. A page with no body, such as a scan
// or a dynamic form, is a copy of nothing.
func contentHash(page *musterv1.Page) uint64 {
	if strings.TrimSpace(page.GetBody()) == "" {
		return 0
	}
	hash := xxhash.New()
	_, _ = hash.WriteString(page.GetTitle() + "\x00")
	_, _ = hash.WriteString(page.GetBody())
	return hash.Sum64()
}

func (r *Reader) pageTable() (*pageTable, error) {
	return cached(r, cacheKey{kind: pageTableKey}, func() (*pageTable, error) {
		n := r.summary.GetPages()
		table := &pageTable{stemmers: make([]analysis.Stemmer, n), pages: make([]rank.Page, n), contents: make([]uint64, n), bodies: make([]uint32, n)}
		return table, r.row(selectTraits, pageTableRow, table.parse)
	})
}

func (t *pageTable) parse(row sqlite.Row) error {
	rest := row[0]
	for i := range t.pages {
		if len(rest) < fixedTraits {
			return errors.New("the page table is cut short")
		}
		page := &t.pages[i]
		t.stemmers[i], page.Links, page.Depth, page.Document = analysis.Stemmer(rest[0]), rest[1], rest[2], rest[3] != 0
		t.contents[i], rest = binary.LittleEndian.Uint64(rest[4:]), rest[fixedTraits:]
		var numbers [1 + rank.Fields]uint64
		for n := range numbers {
			number, size := binary.Uvarint(rest)
			if size <= 0 {
				return errors.New("the page table has a malformed number")
			}
			numbers[n], rest = number, rest[size:]
		}
		page.Updated = rank.Moment(numbers[0])
		for field, length := range numbers[1:] {
			page.Lengths[field] = uint32(length)
		}
		t.bodies[i] = page.Lengths[rank.Body]
	}
	return nil
}
