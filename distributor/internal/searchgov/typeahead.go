package searchgov

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"

	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/distributor/internal/door"
)

const maxSuggestions, maxRecommended = 5, 2

var callbackName = regexp.MustCompile(`^[A-Za-z_$][\w$.]{0,200}$`)

type suggestion struct {
	Section string `json:"section"`
	Label   string `json:"label"`
	Data    string `json:"data,omitempty"`
}

func (a API) typeAhead(w http.ResponseWriter, r *http.Request) {
	p, err := door.Read(r)
	if err != nil {
		writeErrors(w, http.StatusBadRequest, err.Error())
		return
	}
	site, typed, callback := a.Find.Keyless(cmp.Or(p.Get("name"), p.Get("aid"))), p.Get("q"), p.Get("callback")
	if callback != "" && !callbackName.MatchString(callback) {
		writeErrors(w, http.StatusBadRequest, "callback must be the name of a function")
		return
	}
	if site == nil || typed == "" {
		return
	}
	// A space at the end says that the last word is whole.
	phrases, err := site.Suggest(r.Context(), p["q"][len(p["q"])-1])
	if err != nil {
		writeErrors(w, door.Status(w, err), status.Convert(err).Message())
		return
	}
	if p.Get("extras") == "" {
		writeSuggestions(w, callback, phrases)
		return
	}
	var all []suggestion
	bets := site.BetsTitled(typed)
	bets = bets[:min(len(bets), maxRecommended)]
	for _, phrase := range phrases[:min(len(phrases), maxSuggestions-len(bets))] {
		all = append(all, suggestion{Section: "default", Label: phrase})
	}
	for _, bet := range bets {
		all = append(all, suggestion{"Recommended Pages", bet.GetTitle(), bet.GetUrl()})
	}
	writeSuggestions(w, callback, all)
}

func writeSuggestions[T string | suggestion](w http.ResponseWriter, callback string, items []T) {
	if callback == "" {
		writeJSON(w, http.StatusOK, array(items))
		return
	}
	text, _ := json.Marshal(array(items)) // Strings always encode.
	w.Header().Set("Content-Type", "application/javascript; charset=utf-8")
	// The comment keeps the caller from choosing the first bytes, by which a file's type is sniffed.
	fmt.Fprintf(w, "/**/%s(%s)", callback, text)
}
