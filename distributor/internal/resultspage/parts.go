package resultspage

import (
	"encoding/xml"
	"net/http"
	"net/url"

	"github.com/muster-search/muster/distributor/internal/web"
	"github.com/muster-search/muster/internal/logo"
)

func serveLogo(w http.ResponseWriter, r *http.Request, q *inquiry) {
	data := q.agency().GetResultsPage().GetLogo()
	mediaType, err := logo.MediaType(data)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	web.File(w, mediaType, web.Forever, data)
}

// serveOpenSearch lets a browser add the agency to its search engines.
func serveOpenSearch(w http.ResponseWriter, r *http.Request, q *inquiry) {
	if q.site == nil {
		http.NotFound(w, r)
		return
	}
	type template struct {
		Type     string `xml:"type,attr"`
		Template string `xml:"template,attr"`
	}
	v := q.view(nil)
	// OpenSearch allows a short name 16 characters.
	short := []rune(v.Name)
	if len(short) > 16 {
		short = []rune(q.agency().GetId())
	}
	data, _ := xml.MarshalIndent(struct { // Strings always encode.
		XMLName                                         xml.Name `xml:"http://a9.com/-/spec/opensearch/1.1/ OpenSearchDescription"`
		ShortName, Description, Language, InputEncoding string
		URL                                             template `xml:"Url"`
	}{
		ShortName: string(short[:min(len(short), 16)]), Description: v.SearchIn, Language: q.words.Code, InputEncoding: "UTF-8",
		URL: template{"text/html", web.Origin(r) + "/search?affiliate=" + url.QueryEscape(v.Affiliate) + "&query={searchTerms}"},
	}, "", "  ")
	web.File(w, "application/opensearchdescription+xml", web.Briefly, append([]byte(xml.Header), data...))
}
