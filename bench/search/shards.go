package main

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/bench/internal/corpus"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/query"
	"github.com/muster-search/muster/internal/shard"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// dropletCache is what a droplet gives its caches at its default memory budget.
const dropletCache = 300e6 / 2

// packed is a site as one shard.
type packed struct {
	*musterv1.Shard
	domain, path string
}

// packSites writes a shard for each site that has none in dir.
func packSites(dir string, sites []corpus.Site) ([]packed, error) {
	shards := make([]packed, len(sites))
	for i, s := range sites {
		p := packed{Shard: &musterv1.Shard{}, domain: s.Domain, path: filepath.Join(dir, s.Domain+".db.zst")}
		record, err := os.ReadFile(p.path + ".record")
		if errors.Is(err, fs.ErrNotExist) {
			log.Printf("packing %s", s.Domain)
			record, err = pack(p.path, s.Pages)
		}
		if err != nil {
			return nil, err
		}
		if err := proto.Unmarshal(record, p.Shard); err != nil {
			return nil, err
		}
		shards[i] = p
	}
	return shards, nil
}

func pack(path string, pages []*musterv1.Page) (record []byte, err error) {
	w, err := shard.NewWriter(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer w.Close()
	for _, page := range pages {
		if err := w.Add(page); err != nil {
			return nil, err
		}
	}
	written, err := w.Finish(path)
	if err != nil {
		return nil, err
	}
	if record, err = proto.Marshal(written); err != nil {
		return nil, err
	}
	return record, renameio.WriteFile(path+".record", record, 0o644)
}

// inProcess ranks over the shards as a droplet does: parsing, statistics, the top ten with their
// URLs, and an exact total. The shards stay open until the process ends.
func inProcess(shards []packed) (searchFunc, error) {
	cache, err := shard.NewCache(dropletCache)
	if err != nil {
		return nil, err
	}
	set := shard.Set{}
	var scopes []*clusterpb.ShardScope
	for _, p := range shards {
		if set[p.GetId()], err = shard.Open(p.path, cache); err != nil {
			return nil, err
		}
		scopes = append(scopes, &clusterpb.ShardScope{Shard: p.GetId()})
	}
	go preload(cache, set)
	return func(ctx context.Context, text string) (int, error) {
		response, err := set.Rank(ctx, &clusterpb.RankRequest{Scopes: scopes, Query: query.Parse(text).Query, All: true, Limit: 10})
		return len(response.GetKeys()), err
	}, nil
}

// preload does what a droplet does beside its searches.
func preload(cache *shard.Cache, set shard.Set) {
	digests := cache.Digests()
	for now := range time.Tick(time.Second) {
		for id, room := range digests.Plan(set, now) {
			if err := set.Preload(context.Background(), id, room); err != nil {
				log.Fatal(err)
			}
		}
	}
}
