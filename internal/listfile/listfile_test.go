package listfile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/listfile"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func same[M proto.Message](a, b []M) bool {
	return slices.EqualFunc(a, b, func(a, b M) bool { return proto.Equal(a, b) })
}

func TestBestBetsAsPeopleSaveThem(t *testing.T) {
	want := []*musterv1.BestBet{
		{Title: "Grants, all", Url: "https://a.gov/grants", Description: "Año 1", StartDate: "2030-01-31", Keywords: []string{"funding", "r01"}, KeywordsOnly: true},
		{Title: "=Jobs", Url: "https://a.gov/jobs", EndDate: "2031-12-25", Inactive: true},
	}
	var written strings.Builder
	if err := listfile.WriteBestBets(&written, want); err != nil || !strings.Contains(written.String(), "\n'=Jobs,") {
		t.Fatalf("wrote %q, %v", &written, err)
	}
	for name, text := range map[string]string{
		"our own":   written.String(),
		"no header": "\"Grants, all\",https://a.gov/grants,Año 1,1/31/2030,,\"funding, r01\",1,active\n=Jobs,https://a.gov/jobs,,,12/25/2031,,0,inactive",
		"another order": "\ufeffOur best bets;;\r\n\r\nurl;TITLE;Start Date;end_date;status;Keywords;match keywords only;Description;Remarks\r\n" +
			"HTTPS://A.GOV/grants;Grants, all;31.01.2030;;;funding,r01;TRUE;Año 1;ask first\r\n;;;\r\nhttps://a.gov/jobs;=Jobs;;December 25, 2031;No;;;\r\n",
	} {
		if got, err := listfile.BestBets(strings.NewReader(text)); err != nil || !same(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestSynonymsAsPeopleSaveThem(t *testing.T) {
	want := []*musterv1.Synonyms{{Phrases: []string{"NCI", "National Cancer Institute"}}, {Phrases: []string{"flu", "influenza", "grippe"}}}
	for _, text := range []string{
		"NCI,National Cancer Institute\nflu,influenza,grippe\n",
		"Term,Remarks,Synonym\nNCI,ours,National Cancer Institute\nflu,,influenza,grippe",
		"# ours\nNCI, National  Cancer Institute,\n\nflu, influenza, FLU, grippe",
		"Our synonyms\r\nTerm;Synonym 1;Synonym 2\r\nNCI;National Cancer Institute;\r\nflu;influenza;grippe\r\n",
	} {
		if got, err := listfile.Synonyms(strings.NewReader(text)); err != nil || !same(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestFaultsNameTheirLines(t *testing.T) {
	bets := func(text string) error { _, err := listfile.BestBets(strings.NewReader(text)); return err }
	synonyms := func(text string) error { _, err := listfile.Synonyms(strings.NewReader(text)); return err }
	domains := func(text string) error { _, _, err := listfile.Domains(strings.NewReader(text)); return err }
	for want, err := range map[string]error{
		"it has no best bets":             bets("Title,URL\n"),
		`unknown column "colour"`:         bets("Title,URL,Colour\nA,https://a.gov/,red"),
		"line 3: line 2 has the same URL": bets("Title,URL\nA,https://a.gov/\nB,https://A.gov"),
		"line 2: it has 3 cells for 2":    bets("Title,URL\nA,b,https://a.gov/"),
		`line 2: "javascript:x" is not`:   bets("Title,URL\nA,javascript:x"),
		"line 2: it ends on 2029-01-01":   bets("Title,URL,StartDate,EndDate\nA,https://a.gov/,2030-01-01,2029-01-01"),
		`line 2: Status is "perhaps"`:     bets("Title,URL,Status\nA,https://a.gov/,perhaps"),
		"line 2: a set of synonyms needs": synonyms("a,b\nflu,FLU"),
		"line 1: synonyms work both ways": synonyms("flu => influenza"),
		"line 1 has several cells":        domains("a.gov,b.gov"),
		"it names no host":                domains("Domain\n"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDomainsBecomeAgencies(t *testing.T) {
	listings, notes, err := listfile.Domains(strings.NewReader(`target_url;base_domain;agency;bureau
nih.gov;nih.gov;Department of Health;National Institutes of Health
WWW.NIH.GOV;nih.gov;Department of Health;National Institutes of Health
a.shared.gov;shared.gov;Department of Health;
b.shared.gov;shared.gov;U.S. Mint;U.S. Mint
not a host;;;
lost.gov;lost.gov;;`))
	if err != nil || !slices.Equal(notes, []string{`line 6 is left out: "not a host" is not a host name`}) {
		t.Fatal(notes, err)
	}
	export, unowned := listfile.Catalog(listings, "")
	var got []string
	for _, agency := range export.GetAgencies() {
		line := fmt.Sprint(agency.GetId(), agency.GetAliases())
		for _, scope := range agency.GetScopes() {
			line += " " + scope.GetDomain()
		}
		got = append(got, line)
	}
	want := []string{"department-of-health[] *.nih.gov a.shared.gov", "department-of-health.national-institutes-of-health[nih.gov] *.nih.gov", "us-mint[] b.shared.gov"}
	if !slices.Equal(got, want) || unowned != 1 || len(export.GetDomains()) != 5 {
		t.Errorf("got %q, with %d domains and %d of no agency", got, len(export.GetDomains()), unowned)
	}
}
