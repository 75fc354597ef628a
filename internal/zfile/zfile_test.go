package zfile_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/muster-search/muster/internal/zfile"
)

func pack(t *testing.T, content []byte, split int) []byte {
	t.Helper()
	var file bytes.Buffer
	w := zfile.NewWriter(&file)
	if err := errors.Join(w.Append(bytes.NewReader(content[:split]), 1000), w.Append(bytes.NewReader(content[split:]), 300), w.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func open(t *testing.T, file []byte, cacheBytes uint64) (*zfile.Reader, error) {
	t.Helper()
	cache, err := zfile.NewCache(cacheBytes)
	if err != nil {
		t.Fatal(err)
	}
	return zfile.NewReader(bytes.NewReader(file), int64(len(file)), cache)
}

func randomText(random *rand.Rand, size int) []byte {
	text := make([]byte, size)
	for i := range text {
		text[i] = 'a' + byte(random.IntN(4))
	}
	return text
}

func TestAnyReadEqualsTheContent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 20 {
		content := randomText(random, round*700)
		r, err := open(t, pack(t, content, random.IntN(len(content)+1)), uint64(round%3)*2000)
		if err != nil || r.Size() != int64(len(content)) {
			t.Fatalf("opening %d bytes: %v", len(content), err)
		}
		for range 100 {
			offset, got := random.IntN(len(content)+1), make([]byte, 1+random.IntN(2500))
			want := content[offset:min(offset+len(got), len(content))]
			n, err := r.ReadAt(got, int64(offset))
			if !bytes.Equal(got[:n], want) || errors.Is(err, io.EOF) != (len(want) < len(got)) {
				t.Fatalf("reading %d at %d of %d: got %d, %v", len(got), offset, len(content), n, err)
			}
		}
	}
}

func TestDamageIsNeverReadAsContent(t *testing.T) {
	content := randomText(rand.New(rand.NewPCG(2, 2)), 1500)
	file := pack(t, content, 1000)
	check := func(damaged []byte) {
		r, err := open(t, damaged, 0)
		var got []byte
		if err == nil {
			got, err = io.ReadAll(io.NewSectionReader(r, 0, r.Size()))
		}
		if !errors.Is(err, zfile.ErrDamaged) && (err != nil || !bytes.Equal(got, content)) {
			t.Fatalf("a damaged file gave other content, or the error %v", err)
		}
	}
	for at := range file {
		flipped := bytes.Clone(file)
		flipped[at] ^= 1 << (at % 8)
		check(flipped)
		check(file[:at])
	}
}
