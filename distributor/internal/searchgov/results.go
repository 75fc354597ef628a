package searchgov

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/distributor/internal/door"
	"github.com/muster-search/muster/internal/facet"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// missingHeader names the domains that an answer lacks, for which Search.gov's body has no place.
const missingHeader, maxMissing = "X-Muster-Missing", 50

// The fields of these types are in Search.gov's order.
type envelope struct {
	Query        string    `json:"query"`
	Web          web       `json:"web"`
	TextBestBets []bestBet `json:"text_best_bets"`
	// Muster does not have these modules.
	GraphicBestBets          [0]struct{} `json:"graphic_best_bets"`
	HealthTopics             [0]struct{} `json:"health_topics"`
	JobOpenings              [0]struct{} `json:"job_openings"`
	FederalRegisterDocuments [0]struct{} `json:"federal_register_documents"`
	RelatedSearchTerms       []string    `json:"related_search_terms"`
}

type web struct {
	Total              uint32         `json:"total"`
	NextOffset         *int           `json:"next_offset"`
	IncludeFacets      *bool          `json:"include_facets,omitempty"`
	SpellingCorrection *string        `json:"spelling_correction"`
	Results            []result       `json:"results"`
	Aggregations       *[]aggregation `json:"aggregations,omitempty"`
}

type result struct {
	Title           string  `json:"title"`
	URL             string  `json:"url"`
	Snippet         string  `json:"snippet"`
	PublicationDate *string `json:"publication_date"`
	ThumbnailURL    *string `json:"thumbnail_url"`

	Audience    string   `json:"audience,omitempty"`
	UpdatedDate string   `json:"updated_date,omitempty"`
	ContentType string   `json:"content_type,omitempty"`
	MimeType    string   `json:"mime_type,omitempty"`
	Custom1     []string `json:"searchgov_custom1,omitempty"`
	Custom2     []string `json:"searchgov_custom2,omitempty"`
	Custom3     []string `json:"searchgov_custom3,omitempty"`
	Tags        []string `json:"tags,omitempty"`
}

type bestBet struct {
	ID          uint32 `json:"id"`
	Title       string `json:"title"`
	URL         string `json:"url"`
	Description string `json:"description"`
}

func (a API) results(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p, err := door.Read(r)
		if err != nil {
			writeErrors(w, http.StatusBadRequest, err.Error())
			return
		}
		o, faults := readOptions(p, e)
		site := a.Find(p.Get("affiliate"))
		switch {
		case faults != nil:
			writeErrors(w, http.StatusBadRequest, faults...)
		case site == nil:
			writeErrors(w, http.StatusBadRequest, "affiliate not found")
		case !site.Accepts(p.Get("access_key")):
			writeErrors(w, http.StatusBadRequest, "access_key is invalid")
		default:
			a.search(w, r, site, o)
		}
	}
}

func (a API) search(w http.ResponseWriter, r *http.Request, site door.Site, o options) {
	var found *musterv1.SearchResponse
	var err error
	if !o.ignored() {
		found, err = site.Search(r.Context(), o.request(site), nil)
	}
	// The search has been counted, and a route holds even if no droplet answers.
	if url := site.Route(o.query.Words); url != "" {
		writeJSON(w, http.StatusOK, map[string]string{"route_to": url})
		return
	}
	if err != nil {
		writeErrors(w, door.Status(w, err), status.Convert(err).Message())
		return
	}
	body := o.envelope(found, a.Now())
	if o.offset == 0 && found.GetTotal() > 0 && len(found.GetCoverage().GetMissing()) == 0 {
		body.RelatedSearchTerms = array(site.Related(r.Context(), o.query.Words))
	}
	missing := found.GetCoverage().GetMissing()
	for _, m := range missing[:min(len(missing), maxMissing)] {
		w.Header().Add(missingHeader, m.GetDomain())
		w.Header().Set("Access-Control-Expose-Headers", missingHeader)
	}
	writeJSON(w, http.StatusOK, body)
}

func (o options) envelope(found *musterv1.SearchResponse, now time.Time) envelope {
	e := envelope{
		Query: o.query.String(), Web: web{Total: found.GetTotal(), IncludeFacets: o.facets, Results: []result{}},
		TextBestBets: []bestBet{}, RelatedSearchTerms: []string{},
	}
	if next := o.offset + o.limit; next < min(maxOffset, int(found.GetTotal())) {
		e.Web.NextOffset = &next
	}
	if found.GetCorrection().GetApplied() {
		e.Web.SpellingCorrection = orNull(found.GetCorrection().GetQuery())
	}
	if o.withFacets() {
		e.Web.Aggregations = new(aggregations(found, now))
	}
	for _, hit := range found.GetHits() {
		e.Web.Results = append(e.Web.Results, o.result(hit))
	}
	for _, pick := range found.GetBestBets() {
		e.TextBestBets = append(e.TextBestBets, bestBet{
			ID: uint32(xxhash.Sum64String(pick.GetUrl()) >> 33), URL: pick.GetUrl(),
			Title: mark(pick.GetTitle(), o.shown(pick.GetTitleHighlights())), Description: mark(pick.GetDescription(), o.shown(pick.GetDescriptionHighlights())),
		})
	}
	return e
}

func (o options) shown(highlights []*musterv1.Range) []*musterv1.Range {
	if !o.highlight {
		return nil
	}
	return highlights
}

func (o options) result(hit *musterv1.Hit) result {
	r := result{
		Title: title(cmp.Or(hit.GetTitle(), hit.GetUrl()), o.shown(hit.GetTitleHighlights())), URL: hit.GetUrl(),
		Snippet:         snippet(hit.GetSnippet(), o.shown(hit.GetSnippetHighlights())),
		PublicationDate: orNull(day(hit.GetCreated())), ThumbnailURL: orNull(hit.GetThumbnailUrl()),
	}
	if o.withFacets() {
		r.Audience, r.ContentType = strings.Join(hit.GetAudience(), ", "), strings.Join(hit.GetContentType(), ", ")
		r.UpdatedDate, r.MimeType = day(hit.GetUpdated()), cmp.Or(hit.GetMimeType(), facet.MediaType(hit.GetFileType()))
		r.Custom1, r.Custom2, r.Custom3, r.Tags = hit.GetCustom1(), hit.GetCustom2(), hit.GetCustom3(), hit.GetTags()
	}
	return r
}

func day(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Format(time.DateOnly)
}
