package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/testenv"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Each kill comes in the middle of a run of imports. One that was acknowledged must be there afterwards.
func TestWhatWasSearchableOutlastsAKill(t *testing.T) {
	t.Parallel()
	s := Start(t, "up", "--droplets", "2", "--config", PatientConfig(t))
	s.Import("fixed", slices.Concat(Permits("a.gov", 20), Permits("b.gov", 30))...)
	want := s.Search("fixed", "permit")
	random := rand.New(rand.NewPCG(7, 7))
	for round := range 3 {
		agency, admin := fmt.Sprint("growing", round), musterv1.NewAdminServiceClient(s.Conn())
		var acknowledged uint32
		var importer sync.WaitGroup
		first := make(chan struct{})
		importer.Go(func() {
			for _, page := range Permits(agency+".gov", 500) {
				_, err := admin.ImportPages(t.Context(), &musterv1.ImportPagesRequest{Agency: agency, Pages: []*musterv1.Page{page}})
				if acknowledged == 0 {
					close(first)
				}
				if err != nil {
					return
				}
				acknowledged++
			}
		})
		<-first
		time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
		s.Kill()
		importer.Wait()

		s.Launch()
		s.Await()
		if code, body := s.Get("/readyz"); code != http.StatusOK {
			t.Errorf("/readyz gives %d %s", code, body)
		}
		if got := s.Search("fixed", "permit"); !proto.Equal(got, want) {
			t.Errorf("after the kill: got %v\nwant %v", got, want)
		}
		// The import that was cut off may have been committed.
		if got := s.Search(agency, "permit"); got.GetTotal()-acknowledged > 1 || !got.GetCoverage().GetComplete() {
			t.Errorf("%d imports were acknowledged, and the answer is %v", acknowledged, got)
		}
	}
}

func TestSeparateRolesOutlastAKill(t *testing.T) {
	t.Parallel()
	front := Start(t, "distributor", "--config", PatientConfig(t))
	droplet := Start(t, "shardd", "--join", front.Gossip)
	front.AwaitDroplets(1)
	front.Import("nih", Permits("a.gov", 20)...)
	want := front.Search("nih", "permit")
	front.Kill()
	droplet.Kill()
	front.Start()
	droplet.Start()
	testenv.Eventually(t, "the distributor is ready", func() bool { code, _ := front.Get("/readyz"); return code == http.StatusOK })
	if got := front.Search("nih", "permit"); !proto.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}
