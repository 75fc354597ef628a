package shard_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/internal/shard"
	"github.com/muster-search/muster/internal/sqlite"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/shardtest"
	"github.com/muster-search/muster/internal/zfile"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func samplePages() []*musterv1.Page {
	return []*musterv1.Page{
		{Url: "http://b.gov/empty"},
		{Url: "https://a.gov/", Title: "Passports", Body: " ¡Renew! " + strings.Repeat("Bring a photo, and form DS-82.\n", 300) + "\x00 \n"},
		{
			Url: "https://a.gov/es/vacunas", Title: "Vacunas", Description: "Para niños", Headings: []string{"Cuándo", "", "Dónde"},
			Body: strings.Repeat("申请护照需要照片", 400), Language: "es", Tags: []string{"salud"}, LinkBucket: 3,
			Updated: timestamppb.New(time.Date(2024, 5, 6, 0, 0, 0, 0, time.UTC)),
		},
	}
}

func TestPagesComeBackAsTheyWereAdded(t *testing.T) {
	for _, want := range [][]*musterv1.Page{samplePages(), nil} {
		file := shardtest.Write(t, want...)
		n := 0
		for got, err := range shard.Pages(file.Path) {
			if err != nil || !proto.Equal(got, want[n]) {
				t.Fatalf("page %d: got %.200v, %v", n, got, err)
			}
			n++
		}
		if n != len(want) || file.GetPages() != uint32(n) || file.GetBytes() != uint64(len(file.Bytes(t))) {
			t.Errorf("read %d of %d pages from %v", n, len(want), file.Shard)
		}
	}
}

func TestTheSamePagesGiveTheSameShard(t *testing.T) {
	if a, b := shardtest.Write(t, samplePages()...), shardtest.Write(t, samplePages()...); a.GetId() != b.GetId() {
		t.Errorf("got %s and %s", a.GetId(), b.GetId())
	}
}

func TestWriterRefusesBadPagesAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	w, err := shard.NewWriter(dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := w.Add(&musterv1.Page{Url: "https://a.gov/b", Body: "ten bytes."}); err != nil || !w.Full(10) || w.Full(100) {
		t.Errorf("after one page: %v, full at 10: %v, at 100: %v", err, w.Full(10), w.Full(100))
	}
	for _, page := range []*musterv1.Page{{Url: "https://a.gov/a"}, {Url: "https://a.gov/b"}, {Url: "https://a.gov/c", Body: "\xff"}} {
		if w.Add(page) == nil {
			t.Errorf("%q was accepted", page.GetUrl())
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v was left", left)
	}
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		testenv.Missing(t, err.Error())
	}
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return string(output)
}

func unpack(t *testing.T, file shardtest.File) string {
	t.Helper()
	run(t, "zstd", "-d", file.Path)
	return strings.TrimSuffix(file.Path, ".zst")
}

func TestStockToolsReadAShard(t *testing.T) {
	got := run(t, "sqlite3", unpack(t, shardtest.Write(t, samplePages()...)), `
		SELECT page.domain, page.url, page.title FROM fts JOIN page ON page.id = fts.rowid WHERE fts MATCH 'renew AND photo' ORDER BY rank;
		SELECT format, analyzer, pages FROM shard;
		INSERT INTO fts (fts) VALUES ('integrity-check');
		PRAGMA integrity_check; PRAGMA freelist_count`)
	if want := "a.gov|https://a.gov/|Passports\n1|1|3\nok\n0\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// tamper returns a shard whose checksums are sound and whose database has been changed.
func tamper(t *testing.T, statement string) string {
	t.Helper()
	path := unpack(t, shardtest.Write(t, samplePages()...))
	db, err := sql.Open("sqlite3", sqlite.FileURI(path))
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.Exec(statement)
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var packed bytes.Buffer
	w := zfile.NewWriter(&packed)
	if err := errors.Join(w.Append(bytes.NewReader(content), 4096), w.Close(), os.WriteFile(path, packed.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	text := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(text, []byte("not a shard at all, only some words"), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]error{
		text:                          shard.ErrDamaged,
		text + ".gone":                os.ErrNotExist,
		tamper(t, "DROP TABLE shard"): shard.ErrDamaged,
		tamper(t, "UPDATE shard SET summary = x'ff'"):                          shard.ErrDamaged,
		tamper(t, fmt.Sprintf("UPDATE shard SET format = %d", shard.Format+1)): shard.ErrVersion,
		tamper(t, "UPDATE shard SET analyzer = analyzer + 1"):                  shard.ErrVersion,
	} {
		if _, err := shard.Open(path, newCache(t, 1<<20)); !errors.Is(err, want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %v with the path", err, want)
		}
	}
}

func TestWrongContentFailsOnlyItsShard(t *testing.T) {
	for _, statement := range []string{
		"UPDATE traits SET block = x'01'",
		"UPDATE lexicon SET block = x'0501'",
		"DELETE FROM passage",
		"UPDATE page SET record = x'0a00'",
		"INSERT INTO fts (rowid, body) VALUES (99, 'renew'); INSERT INTO fts (fts) VALUES ('optimize')",
		"UPDATE fts_data SET block = x'0000000b7f307265' || 'new' || x'04' WHERE id > 10",
	} {
		_, err := openSet(t, tamper(t, statement)).Rank(t.Context(), request("renew"))
		if fault, ok := errors.AsType[*shard.Fault](err); !ok || fault.Shard != onlyShard {
			t.Errorf("after %q: got %v", statement, err)
		}
	}
}
