package shard_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/query"
	"github.com/muster-search/muster/internal/shard"
	"github.com/muster-search/muster/internal/testenv/shardtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const onlyShard = "only"

func newCache(t *testing.T, bytes uint64) *shard.Cache {
	t.Helper()
	cache, err := shard.NewCache(bytes)
	if err != nil {
		t.Fatal(err)
	}
	return cache
}

func openSet(t *testing.T, path string) shard.Set {
	t.Helper()
	r, err := shard.Open(path, newCache(t, 8<<20))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return shard.Set{onlyShard: r}
}

// index numbers the pages' URLs in the order given.
func index(t *testing.T, pages ...*musterv1.Page) shard.Set {
	t.Helper()
	for i, page := range pages {
		page.Url = fmt.Sprintf("https://a.gov/?p=%03d", i)
	}
	return openSet(t, shardtest.Write(t, pages...).Path)
}

func request(text string) *clusterpb.RankRequest {
	return &clusterpb.RankRequest{
		Scopes: []*clusterpb.ShardScope{{Shard: onlyShard}}, Query: query.Parse(text).Query, All: true, Limit: 100, FetchFrom: new(uint32(0)),
	}
}

func search(t *testing.T, set shard.Set, text string) []*musterv1.Hit {
	t.Helper()
	response, err := set.Rank(t.Context(), request(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return response.GetHits()
}

// marked puts brackets around the highlights.
func marked(text string, highlights []*musterv1.Range) string {
	runes := []rune(text)
	for _, h := range slices.Backward(highlights) {
		runes = slices.Insert(slices.Insert(runes, int(h.GetEnd()), ']'), int(h.GetStart()), '[')
	}
	return string(runes)
}

func TestSpellingsMeetInBothDirections(t *testing.T) {
	for _, spellings := range [][]string{
		{"401(k)", "401k", "401 k"}, {"I-9", "i9"}, {"W-2", "w2"}, {"COVID-19", "covid19", "covid 19"}, {"1040-SR", "1040sr"},
		{"10-10EZ", "1010ez"}, {"1010ez", "10-10-EZ"}, {"U.S. passport", "US passport"}, {"5,000", "5000"}, {"veteran's", "veterans"},
		{"Đăng ký", "dang ky"}, {"fire alert", "fire & alert"}, {"e-mail", "email"}, {"inmigración", "inmigracio\u0301n", "INMIGRACION"},
	} {
		pages := []*musterv1.Page{{Body: "I waited 9 days for 2 of the 19 forms."}}
		for _, spelling := range spellings {
			pages = append(pages, &musterv1.Page{Body: "About " + spelling + " today."})
		}
		set := index(t, pages...)
		for _, spelling := range spellings {
			hits := search(t, set, spelling)
			if len(hits) != len(spellings) || slices.ContainsFunc(hits, func(h *musterv1.Hit) bool { return len(h.GetSnippetHighlights()) == 0 }) {
				t.Errorf("%q among %q: got %v", spelling, spellings, hits)
			}
		}
	}
}

func TestWhatAQueryFinds(t *testing.T) {
	set := index(t,
		&musterv1.Page{Body: "Programs in C++ run fast."},
		&musterv1.Page{Body: "Take vitamin C."},
		&musterv1.Page{Body: "申请护照需要照片。请填写W2表格", Language: "zh"},
		&musterv1.Page{Body: "Las vacunas para la inmigración", Language: "es"},
		&musterv1.Page{Body: "पासपोर्ट", Language: "hi"},
		&musterv1.Page{Body: "पासपार्ट", Language: "hi"},
		&musterv1.Page{Body: "Apply with 10-10EZ, or W-4 and I-9."},
		&musterv1.Page{Body: "Social Security <b>numbers</b>\nare not\tsecurity, social or other.", Language: "en"},
		&musterv1.Page{Body: "programs", Language: "vi"},
	)
	for text, want := range map[string]string{
		"C++":               "Programs in [C++] run fast.",
		"program running":   "[Programs] in C++ [run] fast.",
		"program":           "[Programs] in C++ run fast.",
		"护照":                "申请[护照]需要照片。请填写W2表格",
		"表格 w2":             "申请护照需要照片。请填写[W2表格]",
		"vacuna inmigrar":   "Las [vacunas] para la [inmigración]",
		"पासपोर्ट":          "[पासपोर्ट]",
		"10 10 ez":          "Apply with [10-10EZ], or W-4 and I-9.",
		`"social security"`: "[Social Security] <b>numbers</b> are not security, social or other.",
		`"w4 i9"`:           "",
		`"program in"`:      "",
	} {
		var got []string
		for _, hit := range search(t, set, text) {
			got = append(got, marked(hit.GetSnippet(), hit.GetSnippetHighlights()))
		}
		if strings.Join(got, "\n") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestSnippets(t *testing.T) {
	filler := strings.Repeat("Nothing here is of any use to the reader at all. ", 60)
	set := index(t, &musterv1.Page{
		Title: "Flood  insurance\nclaims", Description: "How to file a claim.",
		Body: "Start of the page. " + filler + "A levee is far from here. " + filler + "Ask (the levee board) today. " + filler + "Sandbags are free.",
	})
	for text, want := range map[string][]string{
		"claim":          {"How to file a [claim]."},
		"flood":          {"How to file a claim."},
		"levee board":    {"Ask (the [levee] [board]) today. Nothing", " …"},
		"sandbags":       {"", "[Sandbags] are free."},
		"board sandbags": {"Ask (the levee [board]) today.", "[Sandbags] are free."},
	} {
		hit := search(t, set, text)[0]
		got := marked(hit.GetSnippet(), hit.GetSnippetHighlights())
		if !strings.HasPrefix(got, want[0]) || !strings.HasSuffix(got, want[len(want)-1]) || len(got) > 330 {
			t.Errorf("%q: got %q, want it to start and end as %q", text, got, want)
		}
	}
	hit := search(t, set, "claim flooding")[0]
	if got := marked(hit.GetTitle(), hit.GetTitleHighlights()); got != "[Flood] insurance [claims]" {
		t.Errorf("got the title %q", got)
	}
}

// Whatever the page, a snippet is short, on one line, and highlights the word asked for and nothing else.
func TestSnippetsOfRandomPages(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	words := []string{"alpha", "Émile", "W-2", "U.S.", "护", "beta's", "5,000", strings.Repeat("z", 900), "c++", "(x)"}
	gaps := []string{" ", " ", " ", ". ", "\n", ", ", " — ", " " + strings.Repeat("=", 700) + " ", " 🔥 "}
	pages := make([]*musterv1.Page, 60)
	for i := range pages {
		var body strings.Builder
		length := 1 + random.IntN(600)
		at := random.IntN(length)
		for n := range length {
			if n == at {
				body.WriteString(" Needles ")
			}
			body.WriteString(words[random.IntN(len(words)-i%4)] + gaps[random.IntN(len(gaps)-i%3)])
		}
		pages[i] = &musterv1.Page{Body: body.String()}
	}
	hits := search(t, index(t, pages...), "needle")
	if len(hits) != len(pages) {
		t.Fatalf("got %d hits", len(hits))
	}
	for _, hit := range hits {
		got := marked(hit.GetSnippet(), hit.GetSnippetHighlights())
		if strings.Count(got, "[") != 1 || !strings.Contains(got, "[Needles]") || len(got) > 400 || strings.Contains(got, "\n") || strings.Contains(got, "  ") {
			t.Errorf("%s: got %q", hit.GetUrl(), got)
		}
	}
}

func TestMalformedCallsAreRefused(t *testing.T) {
	set := index(t, &musterv1.Page{Body: "one"})
	for name, spoil := range map[string]func(*clusterpb.RankRequest){
		"no limit":         func(r *clusterpb.RankRequest) { r.Limit = 0 },
		"unknown term":     func(r *clusterpb.RankRequest) { r.Query.Terms = nil },
		"wrong statistics": func(r *clusterpb.RankRequest) { r.Statistics = &clusterpb.Statistics{} },
	} {
		r := request("one")
		spoil(r)
		if _, err := set.Rank(t.Context(), r); !errors.Is(err, shard.ErrRequest) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	_, err := set.Fetch(t.Context(), &clusterpb.FetchRequest{Keys: []*clusterpb.Key{{Shard: onlyShard, Page: 1}}})
	if !errors.Is(err, shard.ErrRequest) {
		t.Errorf("a page past the last: got %v", err)
	}
}
