package realdata_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/distributor"
	"github.com/muster-search/muster/internal/e2e"
	"github.com/muster-search/muster/internal/pagefile"
	"github.com/muster-search/muster/internal/testenv"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// sampleQueries draws runs of one to five words from the pages' titles and bodies.
func sampleQueries(t *testing.T, path string, n int) []string {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var texts []string
	for page, err := range pagefile.Lines(file, pagefile.Options{}) {
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, page.GetTitle(), page.GetBody())
	}
	random, seen := rand.New(rand.NewPCG(2, 3)), map[string]bool{"": true}
	var queries []string
	for len(queries) < n {
		words := strings.Fields(texts[random.IntN(len(texts))])
		words = words[random.IntN(len(words)+1):]
		if query := strings.Join(words[:min(len(words), 1+random.IntN(5))], " "); !seen[query] {
			queries, seen[query] = append(queries, query), true
		}
	}
	return queries
}

func TestThreeDropletsAnswerAsTheExportDoes(t *testing.T) {
	t.Parallel()
	pages := testenv.Data(t, "medquad/pages.jsonl")
	s := e2e.Start(t, "up", "--droplets", "3", "--shard-size", "3MB", "--config", e2e.PatientConfig(t))
	s.Must("import", "--agency", "nih.gov", pages)
	s.Must("rebalance")
	holders, shards, most := map[string]bool{}, map[string]int{}, 0
	for _, shard := range s.Shards() {
		shards[shard.Domain]++
		holders[shard.Droplets[0]], most = true, max(most, shards[shard.Domain])
	}
	if len(holders) != 3 || len(shards) != 9 || most < 2 {
		t.Fatalf("the droplets %v hold the shards %v", holders, shards)
	}
	export := filepath.Join(t.TempDir(), "nih.shard")
	s.Must("export", "nih.gov", export)
	file, err := distributor.OpenFile(export)
	s.Check(err)
	defer file.Close()

	fleet, found := musterv1.NewSearchServiceClient(s.Conn()), 0
	for _, query := range sampleQueries(t, pages, 1000) {
		request := &musterv1.SearchRequest{Agency: "nih.gov", Query: query}
		got, err := fleet.Search(t.Context(), request)
		s.Check(err)
		want, err := file.Search(t.Context(), request)
		s.Check(err)
		// A token names the shards that it came from.
		if got.NextPageToken, want.NextPageToken = "", ""; !proto.Equal(got, want) {
			t.Fatalf("%q: the droplets gave\n%v\nand the file\n%v", query, got, want)
		}
		found += len(got.GetHits())
	}
	if found < 5000 {
		t.Errorf("only %d hits were compared", found)
	}
}
