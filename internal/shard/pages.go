package shard

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/sqlite"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// scanCache is enough for reading a shard from start to end.
const scanCache = 4 << 20

// Pages yields the pages of a shard file in URL order, exactly as they were added. An error is the last item.
func Pages(path string) iter.Seq2[*musterv1.Page, error] {
	return func(yield func(*musterv1.Page, error) bool) {
		cache, err := NewCache(scanCache)
		if err != nil {
			yield(nil, err)
			return
		}
		r, err := Open(path, cache)
		if err != nil {
			yield(nil, err)
			return
		}
		defer r.Close()
		for number := range r.summary.GetPages() {
			page, err := r.wholePage(number)
			if err != nil {
				yield(nil, fmt.Errorf("read shard %s: %w", path, err))
				return
			}
			if !yield(page, nil) {
				return
			}
		}
	}
}

// Entries yields the URL and checksum of each page, in URL order. An error is the last item.
func (r *Reader) Entries() iter.Seq2[*clusterpb.PageEntry, error] {
	return func(yield func(*clusterpb.PageEntry, error) bool) {
		for number := range r.summary.GetPages() {
			record, err := r.record(number)
			if !yield(&clusterpb.PageEntry{Url: record.GetPage().GetUrl(), Checksum: record.GetChecksum()}, err) || err != nil {
				return
			}
		}
	}
}

// record returns a page's record, with the URL and title put back.
func (r *Reader) record(page uint32) (*clusterpb.PageRecord, error) {
	record := &clusterpb.PageRecord{}
	return record, r.row("SELECT url, title, record FROM page WHERE id = ?", int64(page), func(row sqlite.Row) error {
		if err := proto.Unmarshal(row[2], record); err != nil {
			return err
		}
		if record.Page == nil {
			return errors.New("a page's record is empty")
		}
		record.Page.Url, record.Page.Title = string(row[0]), string(row[1])
		return nil
	})
}

func (r *Reader) url(page uint32) (string, error) {
	return r.text("SELECT url FROM page WHERE id = ?", page)
}

func (r *Reader) passage(id uint32) (string, error) {
	return r.text("SELECT text FROM passage WHERE id = ?", id)
}

func (r *Reader) text(query string, id uint32) (text string, err error) {
	err = r.row(query, int64(id), func(row sqlite.Row) error {
		text = string(row[0])
		return nil
	})
	return text, err
}

func (r *Reader) wholePage(number uint32) (*musterv1.Page, error) {
	record, err := r.record(number)
	if err != nil {
		return nil, err
	}
	var body strings.Builder
	for i := range record.GetPassageWords() {
		passage, err := r.passage(record.GetFirstPassage() + uint32(i))
		if err != nil {
			return nil, err
		}
		body.WriteString(passage)
	}
	page := record.GetPage()
	page.Body = body.String()
	return page, r.row("SELECT (SELECT record FROM headings WHERE page = ?)", int64(number), func(row sqlite.Row) error {
		return proto.UnmarshalOptions{Merge: true}.Unmarshal(row[0], page)
	})
}
