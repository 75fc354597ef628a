package shardd_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/query"
	"github.com/muster-search/muster/internal/shard"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/shardtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
	"github.com/muster-search/muster/shardd"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type droplet struct {
	clusterpb.StoreServiceClient
	clusterpb.QueryServiceClient
	t      *testing.T
	config shardd.Config
	server *shardd.Server
	stop   func()
}

func start(t *testing.T, config shardd.Config) *droplet {
	t.Helper()
	if config.Dir == "" {
		config.Name, config.Dir, config.Logger = "one", t.TempDir(), testenv.Logger(t)
	}
	server, err := shardd.Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	var dialer cluster.Dialer
	conn, err := dialer.Conn(server.Address())
	if err != nil {
		t.Fatal(err)
	}
	stop := sync.OnceFunc(func() {
		if err := errors.Join(dialer.Close(), server.Close()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return &droplet{clusterpb.NewStoreServiceClient(conn), clusterpb.NewQueryServiceClient(conn), t, config, server, stop}
}

func (d *droplet) put(header *clusterpb.PutHeader, content []byte, want codes.Code) {
	d.t.Helper()
	if err := shardtest.Put(d.t.Context(), d, header, content); status.Code(err) != want {
		d.t.Fatalf("put gave %v, want %v", err, want)
	}
}

func (d *droplet) remove(id string, sequence uint64, want codes.Code) {
	d.t.Helper()
	_, err := d.Delete(d.t.Context(), &clusterpb.DeleteRequest{Id: id, Revision: &clusterpb.Revision{Epoch: 1, Sequence: sequence}})
	if status.Code(err) != want {
		d.t.Fatalf("delete gave %v, want %v", err, want)
	}
}

// search returns the total, or the fault.
func (d *droplet) search(id string) string {
	response, err := d.Rank(d.t.Context(), &clusterpb.RankRequest{
		Scopes: []*clusterpb.ShardScope{{Shard: id}}, Query: query.Parse("passport").Query, Limit: 100, FetchFrom: new(uint32(0)),
	})
	if err != nil {
		return err.Error()
	}
	if faults := response.GetFaults(); len(faults) > 0 {
		return faults[0].GetReason()
	}
	return fmt.Sprint(response.GetCounts().GetTotal())
}

func (d *droplet) wantSearch(id, want string) {
	d.t.Helper()
	if got := d.search(id); !strings.HasPrefix(got, want) {
		d.t.Fatalf("a search gave %q, want %q", got, want)
	}
}

func (d *droplet) files() []*clusterpb.HeldFile {
	d.t.Helper()
	response, err := d.List(d.t.Context(), &clusterpb.ListRequest{})
	if err != nil {
		d.t.Fatal(err)
	}
	return response.GetFiles()
}

func samplePages(n int) []*musterv1.Page {
	pages := make([]*musterv1.Page, n)
	for i := range pages {
		pages[i] = &musterv1.Page{Url: fmt.Sprintf("https://a.gov/%04d", i), Body: strings.Repeat(fmt.Sprintf("Passport office %d is open. ", i), 40)}
	}
	return pages
}

func TestAShardIsServedInPlaceAndSurvivesARestart(t *testing.T) {
	scratch := t.TempDir()
	file := shardtest.Write(t, samplePages(600)...)
	d := start(t, shardd.Config{})
	t.Setenv("TMPDIR", scratch)
	t.Setenv("SQLITE_TMPDIR", scratch)
	d.wantSearch(file.GetId(), "not held")
	d.put(file.Header(1), file.Bytes(t), codes.OK)
	d.wantSearch(file.GetId(), "600")
	address := d.server.Address()
	d.stop()

	d = start(t, d.config)
	d.wantSearch(file.GetId(), "600")
	if d.server.Address() != address {
		t.Errorf("the address went from %s to %s", address, d.server.Address())
	}
	var stored int64
	for _, dir := range []string{d.config.Dir, scratch} {
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if info, _ := os.Stat(path); err == nil && !entry.IsDir() {
				stored += info.Size()
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if beside := stored - int64(file.GetBytes()); beside < 0 || beside > 200 {
		t.Errorf("the droplet wrote %d bytes beside its shard", beside)
	}
}

func TestFilesAndPagesCanBeReadBack(t *testing.T) {
	pages := samplePages(600)
	file := shardtest.Write(t, pages...)
	d := start(t, shardd.Config{})
	d.put(file.Header(1), file.Bytes(t), codes.OK)

	var content []byte
	chunks, err := d.Get(t.Context(), &clusterpb.GetRequest{Id: file.GetId(), Offset: 7})
	for err == nil {
		var response *clusterpb.GetResponse
		response, err = chunks.Recv()
		content = append(content, response.GetChunk()...)
	}
	if !errors.Is(err, io.EOF) || !bytes.Equal(content, file.Bytes(t)[7:]) {
		t.Errorf("got %d bytes, then %v", len(content), err)
	}
	var entries []*clusterpb.PageEntry
	list, err := d.ListPages(t.Context(), &clusterpb.ListPagesRequest{Id: file.GetId()})
	for err == nil {
		var response *clusterpb.ListPagesResponse
		response, err = list.Recv()
		entries = append(entries, response.GetPages()...)
	}
	if !errors.Is(err, io.EOF) || len(entries) != len(pages) {
		t.Fatalf("got %d pages, then %v", len(entries), err)
	}
	for i, entry := range entries {
		if entry.GetUrl() != pages[i].GetUrl() || entry.GetChecksum() != shard.Checksum(pages[i]) {
			t.Fatalf("entry %d is %v", i, entry)
		}
	}
}

func TestAnUploadResumes(t *testing.T) {
	file := shardtest.Write(t, samplePages(3)...)
	d := start(t, shardd.Config{})
	d.put(file.Header(1), file.Bytes(t)[:100], codes.DataLoss)
	stat, err := d.Stat(t.Context(), &clusterpb.StatRequest{Id: file.GetId()})
	if err != nil || stat.GetOffset() != 100 || len(d.files()) > 0 {
		t.Fatalf("after half an upload: %v, %v, %v", stat, err, d.files())
	}
	header := file.Header(1)
	header.Offset = 101
	d.put(header, file.Bytes(t)[101:], codes.FailedPrecondition)
	header.Offset = 100
	d.put(header, file.Bytes(t)[100:], codes.OK)
	d.wantSearch(file.GetId(), "3")
}

func TestBadUploadsAreRefusedAndLeaveNothing(t *testing.T) {
	file := shardtest.Write(t, samplePages(3)...)
	d := start(t, shardd.Config{Disk: file.GetBytes()})
	flipped := file.Bytes(t)
	flipped[50] ^= 1
	d.put(file.Header(1), flipped, codes.DataLoss)

	text, header := []byte("sound, but no shard"), file.Header(1)
	sum := sha256.Sum256(text)
	header.Id, header.Size = hex.EncodeToString(sum[:]), uint64(len(text))
	d.put(header, text, codes.DataLoss)
	header.Size = file.GetBytes() + 1
	d.put(header, text, codes.ResourceExhausted)
	header.Id = "../" + header.Id[3:]
	d.put(header, text, codes.InvalidArgument)

	if parts, _ := os.ReadDir(filepath.Join(d.config.Dir, "incoming")); len(parts) > 0 || len(d.files()) > 0 {
		t.Errorf("left %v and %v", parts, d.files())
	}
	d.put(file.Header(1), file.Bytes(t), codes.OK)
}

func TestAStaleChangeIsRefusedEvenAfterARestart(t *testing.T) {
	file := shardtest.Write(t, samplePages(3)...)
	d := start(t, shardd.Config{})
	d.put(file.Header(5), file.Bytes(t), codes.OK)
	again := file.Header(9)
	again.Offset = again.GetSize()
	d.put(again, nil, codes.OK)
	d.stop()

	d = start(t, d.config)
	d.remove(file.GetId(), 8, codes.FailedPrecondition)
	d.wantSearch(file.GetId(), "3")
	d.remove(file.GetId(), 10, codes.OK)
	d.remove(file.GetId(), 10, codes.OK)
	d.put(file.Header(9), file.Bytes(t), codes.FailedPrecondition)
	if stored, _ := os.ReadDir(filepath.Join(d.config.Dir, "shards")); len(stored) > 0 {
		t.Errorf("%v is still stored", stored)
	}
}

func TestADamagedShardIsReportedKeptAndReplaceable(t *testing.T) {
	for name, spoil := range map[string]func([]byte) []byte{
		"flipped":   func(content []byte) []byte { content[len(content)/3] ^= 0xff; return content },
		"truncated": func(content []byte) []byte { return content[:len(content)/2] },
	} {
		t.Run(name, func(t *testing.T) {
			file, other := shardtest.Write(t, samplePages(100)...), shardtest.Write(t, samplePages(2)...)
			d := start(t, shardd.Config{})
			d.put(file.Header(1), file.Bytes(t), codes.OK)
			d.put(other.Header(1), other.Bytes(t), codes.OK)
			d.stop()
			if err := os.WriteFile(filepath.Join(d.config.Dir, "shards", file.GetId()+".db.zst"), spoil(file.Bytes(t)), 0o600); err != nil {
				t.Fatal(err)
			}

			d = start(t, d.config)
			testenv.Eventually(t, "the damage is found", func() bool { return d.files()[0].GetDamage()+d.files()[1].GetDamage() != "" })
			if got := d.search(file.GetId()); !strings.Contains(got, "damaged") || strings.Contains(got, d.config.Dir) {
				t.Errorf("a search gave %q", got)
			}
			d.wantSearch(other.GetId(), "2")
			d.put(file.Header(2), file.Bytes(t), codes.OK)
			d.wantSearch(file.GetId(), "100")
		})
	}
}

func TestSearchesRaceSafelyWithPutsAndDeletes(t *testing.T) {
	file := shardtest.Write(t, samplePages(30)...)
	d := start(t, shardd.Config{Memory: 1})
	done := make(chan struct{})
	var searchers sync.WaitGroup
	defer searchers.Wait()
	defer close(done)
	for range 3 {
		searchers.Go(func() {
			for {
				if got := d.search(file.GetId()); got != "30" && got != "not held here" {
					t.Errorf("a search gave %q", got)
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	for i := range uint64(10) {
		d.put(file.Header(2*i), file.Bytes(t), codes.OK)
		d.wantSearch(file.GetId(), "30")
		d.remove(file.GetId(), 2*i+1, codes.OK)
	}
}

func TestTheLatestManifestIsKept(t *testing.T) {
	d := start(t, shardd.Config{})
	stored := func(generation *musterv1.Generation, sequence uint64) string {
		_, err := d.PutManifest(t.Context(), &clusterpb.PutManifestRequest{Domain: "a.gov:81", Generation: generation, Revision: &clusterpb.Revision{Sequence: sequence}})
		if err != nil {
			t.Fatal(err)
		}
		paths, _ := filepath.Glob(filepath.Join(d.config.Dir, "manifests", "*.json"))
		text, _ := os.ReadFile(strings.Join(paths, ""))
		return string(text)
	}
	latest := stored(&musterv1.Generation{Number: 22}, 2)
	if !strings.Contains(latest, "22") || stored(&musterv1.Generation{Number: 11}, 1) != latest || stored(nil, 3) != "" {
		t.Errorf("the manifest %q was not kept until its domain was removed", latest)
	}
}

func TestADropletAnnouncesItself(t *testing.T) {
	members, err := cluster.Join(cluster.MemberConfig{Name: "front", Role: cluster.RoleDistributor, Dir: t.TempDir(), Logger: testenv.Logger(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer members.Close()
	d := start(t, shardd.Config{Join: []string{members.Address()}})
	testenv.Eventually(t, "the droplet is a member", func() bool {
		return members.Live(cluster.RoleDroplet)["one"].Address == d.server.Address()
	})
}
