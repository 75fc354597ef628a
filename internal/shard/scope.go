package shard

import (
	"sort"
	"strings"
)

// pageRange is the pages numbered from start up to, but not including, end.
type pageRange struct{ start, end uint32 }

func (pageRange) weight() int { return 0 }

// pagesUnder returns the pages whose URLs have a prefix. They lie together, as pages are in URL order.
func (r *Reader) pagesUnder(prefix string) (pageRange, error) {
	return cached(r, cacheKey{kind: prefixKey, text: prefix}, func() (pageRange, error) {
		var failed error
		first := func(past func(url string) bool) uint32 {
			return uint32(sort.Search(int(r.summary.GetPages()), func(page int) bool {
				url, err := r.url(uint32(page))
				if err != nil {
					failed = err
				}
				return past(url)
			}))
		}
		start := first(func(url string) bool { return url >= prefix })
		end := first(func(url string) bool { return url >= prefix && !strings.HasPrefix(url, prefix) })
		return pageRange{start, end}, failed
	})
}

// narrow drops from matches the pages that are under none of the prefixes.
func (r *Reader) narrow(matches pageSet, prefixes []string) error {
	if len(prefixes) == 0 {
		return nil
	}
	allowed := make(pageSet, len(matches))
	for _, prefix := range prefixes {
		under, err := r.pagesUnder(prefix)
		if err != nil {
			return err
		}
		allowed.addRange(under)
	}
	matches.keep(allowed)
	return nil
}
