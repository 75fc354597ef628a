package searchgov

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/muster-search/muster/distributor/internal/door"
	"github.com/muster-search/muster/internal/weburl"
)

const maxClickBody = 64 << 10

var modules = [...]string{"I14Y", "BOOS", "AIDOC", "QRTD", "SRCH", "BBG"}

// click counts a click, and sends the visitor nowhere. The results page's clicks have no key.
func (a API) click(keyed bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p, err := readClick(w, r)
		if err != nil {
			writeJSON(w, http.StatusBadRequest, []string{err.Error()})
			return
		}
		find := a.Find
		if !keyed {
			find = a.Find.Keyless
		}
		site := find(p.Get("affiliate"))
		faults := clickFaults(p, r.UserAgent(), keyed)
		if site == nil && p.Get("affiliate") != "" {
			faults = append(faults, "Affiliate is invalid")
		}
		switch {
		case faults != nil:
			writeJSON(w, http.StatusBadRequest, faults)
		case keyed && !site.Accepts(p.Get("access_key")):
			writeJSON(w, http.StatusUnauthorized, []string{"Access key is invalid"})
		default:
			site.Click(p.Get("query"))
		}
	}
}

// readClick takes the parameters of a form or JSON body, and over them those of the URL.
func readClick(w http.ResponseWriter, r *http.Request) (door.Parameters, error) {
	inURL, err := door.Read(r)
	if err != nil {
		return nil, err
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Minute)) // Every connection of the server can have one.
	r.Body, r.URL.RawQuery = http.MaxBytesReader(w, r.Body, maxClickBody), ""
	p := door.Parameters{}
	switch kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case kind == "application/json" && r.ContentLength != 0:
		var fields map[string]json.RawMessage
		err = json.NewDecoder(r.Body).Decode(&fields)
		for name, value := range fields {
			var text string
			if json.Unmarshal(value, &text) != nil {
				text = string(bytes.TrimSpace(value))
			}
			p[name] = []string{text}
		}
	case kind == "multipart/form-data":
		err = r.ParseMultipartForm(maxClickBody)
	default:
		err = r.ParseForm()
	}
	if err != nil {
		return nil, fmt.Errorf("the body is malformed, or over the limit of %d KiB: %w", maxClickBody>>10, err)
	}
	maps.Copy(p, r.PostForm)
	maps.Copy(p, inURL)
	return p, nil
}

func clickFaults(p door.Parameters, userAgent string, keyed bool) (faults []string) {
	check := func(ok bool, fault string) {
		if !ok {
			faults = append(faults, fault)
		}
	}
	check(!keyed || p.Get("access_key") != "", "Access key can't be blank")
	for _, field := range [...][2]string{{"affiliate", "Affiliate"}, {"module_code", "Module code"}, {"position", "Position"}, {"query", "Query"}, {"url", "Url"}} {
		check(p.Get(field[0]) != "", field[1]+" can't be blank")
	}
	check(userAgent != "", "User agent can't be blank")
	if position := p.Get("position"); position != "" {
		n, err := strconv.Atoi(position)
		check(err == nil, "Position is not a number")
		check(n >= 0, "Position must be greater than or equal to 0")
	}
	if url := p.Get("url"); url != "" {
		_, err := weburl.Normalize(url)
		check(err == nil, "Url is not a valid format")
	}
	if code := p.Get("module_code"); code != "" {
		check(slices.Contains(modules[:], code), fmt.Sprintf("Module code %.40s is not a valid module", code))
	}
	return faults
}
