package shard

import (
	"cmp"
	"context"
	"sort"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/rank"
	"github.com/muster-search/muster/internal/sqlite"
)

// Complete sums, over the pages in scope, the weight of each phrase that has a prefix.
func (s Set) Complete(ctx context.Context, request *clusterpb.CompleteRequest) (*clusterpb.CompleteResponse, error) {
	if request.GetPrefix() == "" {
		return nil, ErrRequest
	}
	weights := map[string]uint64{}
	for _, scope := range request.GetScopes() {
		if err := s.use(ctx, scope.GetShard(), func(r *Reader) error { return r.complete(request.GetPrefix(), scope, weights) }); err != nil {
			return nil, err
		}
	}
	if request.GetLimit() == 0 {
		return &clusterpb.CompleteResponse{Weights: weights}, nil
	}
	best := map[string]uint64{}
	for _, text := range rank.BestPhrases(weights, int(request.GetLimit())) {
		best[text] = weights[text]
	}
	return &clusterpb.CompleteResponse{Weights: best}, nil
}

func (r *Reader) complete(prefix string, scope *clusterpb.ShardScope, weights map[string]uint64) error {
	allowed := pageSet(nil).reset(r.summary.GetPages())
	allowed.addRange(pageRange{0, r.summary.GetPages()})
	if err := r.confine(allowed, scope); err != nil {
		return err
	}
	keys := r.summary.GetPhraseKeys()
	for i := max(sort.SearchStrings(keys, prefix)-1, 0); i < len(keys) && (keys[i] < prefix || strings.HasPrefix(keys[i], prefix)); i++ {
		block, err := r.phraseBlock(i)
		if err != nil {
			return err
		}
		for _, phrase := range block.GetPhrases() {
			if !strings.HasPrefix(phrase.GetKey(), prefix) {
				continue
			}
			var page, weight uint32
			for _, entry := range phrase.GetPages() {
				if page += entry >> weightBits; allowed.has(page) {
					weight += entry % (1 << weightBits)
				}
			}
			if weight > 0 {
				weights[cmp.Or(phrase.GetText(), phrase.GetKey())] += uint64(weight)
			}
		}
	}
	return nil
}

type phraseBlock struct {
	*clusterpb.PhraseBlock
	stored int
}

// weight allows for each phrase's message, and for its pages taking four bytes rather than one.
func (b phraseBlock) weight() int { return 3*b.stored + 100*len(b.GetPhrases()) }

func (r *Reader) phraseBlock(i int) (phraseBlock, error) {
	return cached(r, cacheKey{kind: phraseBlockKey, number: uint64(i)}, func() (b phraseBlock, err error) {
		err = r.row("SELECT block FROM phrases WHERE id = ?", int64(i), func(row sqlite.Row) error {
			b = phraseBlock{&clusterpb.PhraseBlock{}, len(row[0])}
			return proto.Unmarshal(row[0], b.PhraseBlock)
		})
		return b, err
	})
}
