// Package shardtest writes real shards for tests, and puts them on real droplets.
package shardtest

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/shard"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// File is a shard on disk.
type File struct {
	*musterv1.Shard
	Path string
}

// Write makes a shard of the pages, which may come in any order.
func Write(t testing.TB, pages ...*musterv1.Page) File {
	t.Helper()
	dir := t.TempDir()
	w, err := shard.NewWriter(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	byURL := func(a, b *musterv1.Page) int { return strings.Compare(a.GetUrl(), b.GetUrl()) }
	for _, page := range slices.SortedFunc(slices.Values(pages), byURL) {
		if err := w.Add(page); err != nil {
			t.Fatal(err)
		}
	}
	file := File{Path: filepath.Join(dir, "shard.db.zst")}
	if file.Shard, err = w.Finish(file.Path); err != nil {
		t.Fatal(err)
	}
	return file
}

// Bytes returns the file's content.
func (f File) Bytes(t testing.TB) []byte {
	t.Helper()
	content, err := os.ReadFile(f.Path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// Header announces the whole file at a revision.
func (f File) Header(sequence uint64) *clusterpb.PutHeader {
	return &clusterpb.PutHeader{
		Id: f.GetId(), Kind: clusterpb.FileKind_FILE_KIND_SHARD, Size: f.GetBytes(),
		Revision: &clusterpb.Revision{Epoch: 1, Sequence: sequence},
	}
}

// Put sends a droplet a header and content, which need not agree.
func Put(ctx context.Context, client clusterpb.StoreServiceClient, header *clusterpb.PutHeader, content []byte) error {
	stream, err := client.Put(ctx)
	if err != nil {
		return err
	}
	err = stream.Send(&clusterpb.PutRequest{Part: &clusterpb.PutRequest_Header{Header: header}})
	for chunk := range slices.Chunk(content, 64<<10) {
		if err == nil {
			err = stream.Send(&clusterpb.PutRequest{Part: &clusterpb.PutRequest_Chunk{Chunk: chunk}})
		}
	}
	if err == nil || errors.Is(err, io.EOF) {
		_, err = stream.CloseAndRecv()
	}
	return err
}
