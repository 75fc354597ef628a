package analytics

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/catalogtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func TestWhatIdentifiesAPersonIsRedacted(t *testing.T) {
	for typed, want := range map[string]string{
		"SSN 123-45-6789 card":                          "ssn [number] card",
		"123 45 6789":                                   "[number]",
		"ssn123456789":                                  "ssn[number]",
		"１２３－４５－６７８９":                                   "[number]",
		"call (301) 555-0100 now":                       "call [number] now",
		"+1.301.555.0100 or 555-0100":                   "[number] or [number]",
		"4111 1111 1111 1111":                           "[number]",
		"born 7/4/1976, 7/4/76 or 1976-07-04":           "born [number], [number] or [number]",
		"192.0.2.1 2001:db8::1":                         "[number] [number]",
		"mail Some.One+x@example.org please":            "mail [email] please",
		"one [at] example.org":                          "[email]",
		"permit 12 N Example Ave. Apt 4 fee":            "permit [address] fee",
		"P.O. Box 77":                                   "[address]",
		"calle de Ejemplo 12":                           "[address]",
		"Form  1040-SR\t2023":                           "form 1040-sr 2023",
		"COVID-19 in 2020-2021, form 10-10EZ for 20892": "covid-19 in 2020-2021, form 10-10ez for 20892",
		"type 2 diabetes std::vector":                   "type 2 diabetes std::vector",
	} {
		if got := redact(typed); got != want {
			t.Errorf("%q became %q, want %q", typed, got, want)
		}
	}
}

func TestNoLongQueryLeaksPartOfANumberOrAddress(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := New(Config{Retention: time.Hour})
		secret := rapid.SampledFrom([]string{"987-65-4321", "987654321", "secretname@example.org"}).Draw(t, "secret")
		// The filler shrinks when it is redacted, which brings what follows into the part that is kept.
		filler := rapid.SampledFrom([]string{"x", "0"}).Draw(t, "filler")
		r.Click("a", strings.Repeat(filler, rapid.IntRange(0, 2*maxQueuedQuery).Draw(t, "length"))+" y "+secret+" z")
		if kept := redact(r.queue[0].query); strings.Contains(kept, secret[:3]) || len(kept) > maxQuery {
			t.Fatalf("kept %q", kept)
		}
	})
}

var noon = time.Date(2030, 6, 1, 12, 0, 30, 0, time.UTC)

func recorder(t *testing.T, env *catalogtest.Env, name string, retention time.Duration) *Recorder {
	r := New(Config{Name: name, JetStream: env.JetStream, Retention: retention, Logger: testenv.Logger(t)})
	r.now = func() time.Time { return noon }
	return r
}

func report(t *testing.T, r *Recorder, agency string) (a *musterv1.GetAnalyticsResponse) {
	t.Helper()
	testenv.Eventually(t, "the analytics are read", func() bool {
		var err error
		a, err = r.report(t.Context(), agency, 30, 2)
		return err == nil
	})
	return a
}

func wantUsage(t *testing.T, got *musterv1.Usage, searches, noHits, clicks uint64) {
	t.Helper()
	if want := (&musterv1.Usage{Searches: searches, NoHits: noHits, Clicks: clicks}); !proto.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

var found = &musterv1.SearchResponse{Total: 7}

func TestDistributorsAddUp(t *testing.T) {
	t.Parallel()
	env := catalogtest.New(t)
	var running sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		r := recorder(t, env, name, 72*time.Hour)
		ctx, stop := context.WithCancel(t.Context())
		running.Go(func() { r.Run(ctx) })
		running.Go(func() {
			defer stop()
			for range 10 {
				r.Search("nih.gov:8080", "Flu  shot", found)
				r.Click("nih.gov:8080", "flu shot")
				r.Search("other", "flu", found)
				_ = r.flush(ctx) // What fails is stored later.
			}
			r.Search("nih.gov:8080", "pinned", &musterv1.SearchResponse{BestBets: []*musterv1.Pick{{}}})
			r.Search("nih.gov:8080", "zebra 123-45-6789", &musterv1.SearchResponse{})
			_ = r.flush(ctx)
		})
	}
	running.Wait()

	later := recorder(t, env, "a", 72*time.Hour)
	later.now = func() time.Time { return noon.AddDate(0, 0, 1) }
	later.Search("nih.gov:8080", "zebra 987-65-4321", &musterv1.SearchResponse{})
	a := report(t, later, "nih.gov:8080")
	wantUsage(t, a.GetTotal(), 37, 4, 30)
	if len(a.GetDays()) != 3 || a.GetDays()[1].GetDay() != "2030-06-01" || len(a.GetTopQueries()) != 2 || len(a.GetNoHitQueries()) != 1 || len(a.GetLatest()) != 37 {
		t.Fatal(a)
	}
	wantUsage(t, a.GetDays()[1].GetUsage(), 36, 3, 30)
	wantUsage(t, a.GetTopQueries()[0].GetUsage(), 30, 0, 30)
	wantUsage(t, a.GetNoHitQueries()[0].GetUsage(), 4, 4, 0)
	if last := a.GetLatest()[0]; last.GetQuery() != "zebra [number]" || last.GetTime().AsTime().Format(time.DateTime) != "2030-06-02 12:00:00" {
		t.Errorf("the latest is %v", last)
	}
}

func TestAnOutageNeitherLosesNorRepeatsCounts(t *testing.T) {
	t.Parallel()
	env := catalogtest.New(t)
	r := recorder(t, env, "a", 24*time.Hour)
	r.Search("a", "flu", found)
	env.Server.Close()
	if r.flush(t.Context()) == nil {
		t.Fatal("it was stored with NATS down")
	}
	env.StartNATS()
	// The batch is stored, and its acknowledgement lost.
	for key, b := range r.unsure {
		testenv.Eventually(t, "NATS is back", func() bool { return r.store.add(t.Context(), key, b) == nil })
	}
	r.Search("a", "flu", found)
	wantUsage(t, report(t, r, "a").GetTotal(), 2, 0, 0)
}

func TestADayKeepsItsFrequentQueriesAndExactTotals(t *testing.T) {
	t.Parallel()
	r := recorder(t, catalogtest.New(t), "a", 24*time.Hour)
	for round := range 3 {
		for i := range maxQueries {
			r.Search("a", fmt.Sprintf("rare%c%c", 'a'+round, '一'+i), found)
		}
		r.Search("a", "flu", found)
		r.Search("a", "flu", found)
		report(t, r, "a")
	}
	a, err := r.report(t.Context(), "a", 1, 10*maxQueries)
	if err != nil || len(a.GetTopQueries()) != maxQueries || len(a.GetLatest()) != maxLatest {
		t.Fatalf("%d queries and %d latest: %v", len(a.GetTopQueries()), len(a.GetLatest()), err)
	}
	wantUsage(t, a.GetTotal(), 3*maxQueries+6, 0, 0)
	wantUsage(t, a.GetTopQueries()[0].GetUsage(), 6, 0, 0)
}

func TestAShorterRetentionDeletesWhatIsStored(t *testing.T) {
	t.Parallel()
	env := catalogtest.New(t)
	r := recorder(t, env, "a", 24*time.Hour)
	r.Search("a", "flu", found)
	wantUsage(t, report(t, r, "a").GetTotal(), 1, 0, 0)
	r = recorder(t, env, "a", time.Second)
	testenv.Eventually(t, "the record has gone", func() bool {
		return r.store.configure(t.Context()) == nil && report(t, r, "a").GetTotal().GetSearches() == 0
	})
}
