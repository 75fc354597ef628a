package e2e

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/distributor"
	"github.com/muster-search/muster/internal/shard"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// An oracle knows the right answers: those of one file with the pages of the domains that an answer covers.
type oracle struct {
	*Server
	dir string
	// versions are the states that the agency may be in.
	versions [][]*musterv1.Page
	files    map[string]*distributor.File
}

func newOracle(s *Server) *oracle {
	o := &oracle{Server: s, dir: s.t.TempDir(), files: map[string]*distributor.File{}}
	s.t.Cleanup(func() {
		for _, file := range o.files {
			file.Close()
		}
	})
	o.learn()
	return o
}

// learn takes the agency's present pages as one of its versions.
func (o *oracle) learn() {
	var pages []*musterv1.Page
	stream, err := musterv1.NewAdminServiceClient(o.Conn()).ExportPages(o.t.Context(), &musterv1.ExportPagesRequest{Agency: agency})
	for err == nil {
		var part *musterv1.ExportPagesResponse
		part, err = stream.Recv()
		pages = append(pages, part.GetPages()...)
	}
	if !errors.Is(err, io.EOF) {
		o.Check(err)
	}
	slices.SortFunc(pages, func(a, b *musterv1.Page) int { return strings.Compare(a.GetUrl(), b.GetUrl()) })
	o.versions = append(o.versions, pages)
}

func (o *oracle) file(version int, missing []string) (*distributor.File, error) {
	key := fmt.Sprint(version, missing)
	if o.files[key] != nil {
		return o.files[key], nil
	}
	w, err := shard.NewWriter(o.dir)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	for _, page := range o.versions[version] {
		if !slices.Contains(missing, weburl.Domain(page.GetUrl())) {
			err = errors.Join(err, w.Add(page))
		}
	}
	path := filepath.Join(o.dir, key)
	if _, unfinished := w.Finish(path); err != nil || unfinished != nil {
		return nil, errors.Join(err, unfinished)
	}
	file, err := distributor.OpenFile(path)
	if err == nil {
		o.files[key] = file
	}
	return file, err
}

func missingFrom(response *musterv1.SearchResponse) (domains []string) {
	for _, m := range response.GetCoverage().GetMissing() {
		domains = append(domains, m.GetDomain())
	}
	slices.Sort(domains)
	return domains
}

func (o *oracle) judge(request *musterv1.SearchRequest, got *musterv1.SearchResponse) (wrong error) {
	for version := range o.versions {
		file, err := o.file(version, missingFrom(got))
		if err != nil {
			return err
		}
		want, err := file.Search(o.t.Context(), request)
		if err != nil {
			return err
		}
		if want.NextPageToken, want.Coverage = got.GetNextPageToken(), got.GetCoverage(); proto.Equal(got, want) && got.GetTotal() > 0 {
			return nil
		}
		wrong = fmt.Errorf("%q: got %v\nwant %v", request.GetQuery(), got, want)
	}
	return wrong
}

// A strictness is what visitors must not see, beside a wrong answer.
type strictness int

const (
	// wholeAnswers allows no error and no missing domain.
	wholeAnswers strictness = iota
	// honestAnswers allows domains to be named as missing, and every distributor to be down.
	honestAnswers
)

// visitors search without a pause, and have each answer judged.
type visitors struct {
	*oracle
	answers atomic.Int64
	conns   []*grpc.ClientConn
	// stop ends the visits after a few more. It is also called as the test ends.
	stop func()
}

// visit starts visitors at the distributors. They go on to the next only when they cannot reach one.
func (o *oracle) visit(rule strictness, fronts ...*Server) *visitors {
	v := &visitors{oracle: o}
	var clients []musterv1.SearchServiceClient
	for _, front := range fronts {
		conn := front.Conn()
		v.conns, clients = append(v.conns, conn), append(clients, musterv1.NewSearchServiceClient(conn))
	}
	var stopped atomic.Bool
	var visiting sync.WaitGroup
	visiting.Go(func() {
		for n := 0; !stopped.Load() && !o.t.Failed(); n++ {
			request := &musterv1.SearchRequest{Agency: agency, Query: vocabulary[n%12] + " " + vocabulary[n/12%12], NoCache: true}
			var response *musterv1.SearchResponse
			var err error
			for try := range clients {
				if response, err = clients[(n+try)%len(clients)].Search(o.t.Context(), request); !unreachable(err) {
					break
				}
			}
			switch {
			case o.t.Context().Err() != nil, rule == honestAnswers && status.Code(err) == codes.Unavailable:
			case err != nil, rule == wholeAnswers && !response.GetCoverage().GetComplete():
				o.t.Errorf("at %s, answer %d is %v, %v", time.Now().Format(time.RFC3339Nano), n, response.GetCoverage(), err)
			default:
				if err := o.judge(request, response); err != nil {
					o.t.Error(err)
				}
				v.answers.Add(1)
			}
			time.Sleep(scale(20*time.Millisecond, time.Millisecond))
		}
	})
	halt := func() {
		stopped.Store(true)
		visiting.Wait()
	}
	o.t.Cleanup(halt)
	v.stop = func() {
		v.await()
		halt()
		o.t.Logf("%d answers were right", v.answers.Load())
	}
	return v
}

// unreachable tells a broken connection from a distributor's own UNAVAILABLE, which speaks of domains.
func unreachable(err error) bool {
	return status.Code(err) == codes.Unavailable && !strings.Contains(err.Error(), "domain")
}

// awaitFronts waits until the visitors reach every distributor again, so that another may fail.
func (v *visitors) awaitFronts() {
	v.t.Helper()
	for _, conn := range v.conns {
		conn.ResetConnectBackoff()
		testenv.Eventually(v.t, "visitors reach the distributor", func() bool { return conn.GetState() == connectivity.Ready })
	}
}

// await waits for some more right answers.
func (v *visitors) await() {
	v.t.Helper()
	enough := v.answers.Load() + 15
	testenv.Eventually(v.t, "visitors are answered", func() bool { return v.answers.Load() >= enough || v.t.Failed() })
	if v.t.Failed() {
		v.t.FailNow()
	}
}
