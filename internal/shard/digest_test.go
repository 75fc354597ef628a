package shard_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/shard"
	"github.com/muster-search/muster/internal/testenv/shardtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// manyForms has stems with one form, with several, and with more than a digest takes, in three languages.
var manyForms = strings.Fields(`park parks parking run running runs casa casas tax taxes fee I-9 w2 general generally generals the of
	hablar hablo hablas habla hablamos hablan hable hables hablen hablado hablada hablados habladas hablando hablaba hablaban hablaron hablemos`)

func randomPages(random *rand.Rand, n int) (pages []*musterv1.Page, words func(int) string) {
	words = func(n int) (text string) {
		for range n {
			text += manyForms[random.IntN(1+random.IntN(len(manyForms)))] + " "
		}
		return text
	}
	for i := range n {
		pages = append(pages, &musterv1.Page{
			Url: fmt.Sprintf("https://a.gov/%04d", i), Title: words(3), Body: words(random.IntN(1<<random.IntN(9))) + fmt.Sprint("rare", i%50),
			Language: []string{"en", "en", "es", "fr"}[random.IntN(4)],
		})
	}
	return pages, words
}

func TestDigestsAndCachesChangeNoAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 1))
	pages, words := randomPages(random, 400)
	path := shardtest.Write(t, pages...).Path
	plain, others := openSet(t, path), map[string]shard.Set{}
	for _, room := range []uint64{0, 6000, 1 << 20} {
		for _, cache := range []uint64{1, 1 << 20} {
			r, err := shard.Open(path, newCache(t, cache))
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			set := shard.Set{onlyShard: r}
			if err := set.Preload(t.Context(), onlyShard, room); err != nil {
				t.Fatal(err)
			}
			others[fmt.Sprintf("a digest of %d and a cache of %d", room, cache)] = set
		}
	}
	for range 100 {
		text := words(1+random.IntN(3)) + []string{"", "", "rare7", "absent", "intitle:parks", "-casa", `"the park"`, "habl*"}[random.IntN(8)]
		ask := request(text)
		ask.All, ask.Limit = random.IntN(2) == 0, uint32(1+random.IntN(12))
		want, err := plain.Rank(t.Context(), ask)
		if err != nil {
			t.Fatal(err)
		}
		for name, set := range others {
			if got, err := set.Rank(t.Context(), ask); err != nil || !proto.Equal(got, want) {
				t.Fatalf("%q with %s: got %v, %v\nwant %v", text, name, got, err, want)
			}
		}
	}
}

func TestDigestsGoToTheShardsInUseAndKeepToTheirRoom(t *testing.T) {
	pages, _ := randomPages(rand.New(rand.NewPCG(7, 2)), 300)
	// Stems on 1, 2, 4 and more pages, so that there is a digest of about every size.
	for i, page := range pages {
		for spread := range 8 {
			for word := range 3 {
				page.Body += fmt.Sprintf(" %d", 1_000_000*spread+1000*word+i>>spread)
			}
		}
	}
	const room = 64000 / 16 * 9
	cache, path, all := newCache(t, 64000), shardtest.Write(t, pages...).Path, shard.Set{}
	for _, id := range []string{"a", "b", "idle"} {
		r, err := shard.Open(path, cache)
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		all[id] = r
	}
	digests, now := cache.Digests(), time.Now()
	plan := func(searched ...string) map[string]uint64 {
		for _, id := range searched {
			search(t, shard.Set{onlyShard: all[id]}, "park")
		}
		due := digests.Plan(all, now)
		for id, room := range due {
			if err := all.Preload(t.Context(), id, room); err != nil {
				t.Fatal(err)
			}
		}
		return due
	}
	if due := plan("a"); len(due) != 1 || due["a"] < room-10 || due["a"] > room {
		t.Errorf("with one shard in use: %v", due)
	}
	if due := plan("b"); len(due) != 2 || due["a"] != due["b"] || due["a"]+due["b"] > room {
		t.Errorf("with two: %v", due)
	}
	if due := plan("a", "b"); len(due) != 0 {
		t.Errorf("with no change: %v", due)
	}
	now = now.Add(2 * time.Hour)
	if due := plan("b"); len(due) != 1 || due["b"] < room-10 {
		t.Errorf("once the first is idle: %v", due)
	}
}
