package eval

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/url"
	"os"

	"github.com/muster-search/muster/internal/pagefile"
	"github.com/muster-search/muster/internal/publish"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// documentURL returns the URL under which a document is indexed. An id that is not a URL goes into the
// query string of a made-up one, where it gives the page no words, depth or file type of its own.
func documentURL(id string) (_ string, isURL bool) {
	if normal, err := weburl.Normalize(id); err == nil {
		return normal, true
	}
	return "https://corpus.invalid/?id=" + url.QueryEscape(id), false
}

// Index writes a corpus as a shard file, cleaning its pages as an import does. The corpus is in BEIR's
// format or that of `muster import`. It returns how many of the queries' relevant pages the corpus lacks.
func Index(ctx context.Context, corpusPath, shardPath string, queries []Query, progress func(indexed int)) (lacking int, err error) {
	file, err := os.Open(corpusPath)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	unseen := map[string]bool{}
	for _, q := range queries {
		for key := range q.relevant {
			unseen[key] = true
		}
	}
	wanted := len(unseen)
	_, err = publish.WriteFile(ctx, shardPath, func(yield func(*musterv1.Page, error) bool) {
		for page, err := range pages(file) {
			delete(unseen, pageKey(page.GetUrl()))
			if !yield(page, err) {
				return
			}
		}
		if len(unseen) == wanted {
			yield(nil, errors.New("it has none of the documents that were judged relevant"))
		}
	}, progress)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", corpusPath, err)
	}
	return len(unseen), nil
}

func pages(r io.Reader) iter.Seq2[*musterv1.Page, error] {
	var head bytes.Buffer
	var first struct {
		URL string `json:"url"`
		ID  text   `json:"_id"`
	}
	_ = json.NewDecoder(decoded(io.TeeReader(io.LimitReader(r, pagefile.DefaultMaxLine), &head))).Decode(&first) // Either reader reports the fault.
	whole := io.MultiReader(&head, r)
	if first.ID == "" && first.URL != "" {
		return pagefile.Lines(whole, pagefile.Options{})
	}
	return func(yield func(*musterv1.Page, error) bool) {
		for record, err := range records(whole) {
			page := &musterv1.Page{Title: string(record.Title), Body: string(record.Text)}
			if page.Url, _ = documentURL(string(record.ID)); err == nil {
				err = pagefile.Clean(page)
			}
			if !yield(page, err) {
				return
			}
		}
	}
}
