package console

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/muster-search/muster/internal/listfile"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func (v *visit) changeControls(put, remove *musterv1.Controls) error {
	_, err := v.admin.Controls.UpdateControls(v.Context(), &musterv1.UpdateControlsRequest{Agency: v.PathValue("agency"), Put: put, Remove: remove})
	return err
}

func (v *visit) bets() (listing[*musterv1.BestBet], error) {
	a, err := v.agency("Best bets")
	for _, b := range a.GetControls().GetBestBets() {
		if b.GetUrl() == v.Parameter("edit") {
			v.fill(map[string]string{
				"was": b.GetUrl(), "url": b.GetUrl(), "title": b.GetTitle(), "description": b.GetDescription(), "keywords": strings.Join(b.GetKeywords(), ", "),
				"start": b.GetStartDate(), "end": b.GetEndDate(), "keywords_only": tick(b.GetKeywordsOnly()), "inactive": tick(b.GetInactive()),
			})
		}
	}
	return listingOf(v, a.GetControls().GetBestBets(), func(b *musterv1.BestBet) string { return fmt.Sprint(b.GetTitle(), b.GetUrl(), b.GetKeywords()) }), err
}

func (v *visit) saveBet() (string, error) {
	bet := &musterv1.BestBet{
		Url: v.field("url"), Title: v.field("title"), Description: v.field("description"), Keywords: v.items("keywords"),
		StartDate: v.field("start"), EndDate: v.field("end"), KeywordsOnly: v.ticked("keywords_only"), Inactive: v.ticked("inactive"),
	}
	old := &musterv1.Controls{}
	if was := v.field("was"); was != "" {
		old.BestBets = []*musterv1.BestBet{{Url: was}}
	}
	return "Saved the best bet " + bet.GetTitle() + ".", v.changeControls(&musterv1.Controls{BestBets: []*musterv1.BestBet{bet}}, old)
}

func (v *visit) removeBet() (string, error) {
	return "Removed the best bet for " + v.field("bet") + ".", v.changeControls(nil, &musterv1.Controls{BestBets: []*musterv1.BestBet{{Url: v.field("bet")}}})
}

func (v *visit) importBets() (string, error) {
	bets, chosen, err := upload(v, "file", listfile.BestBets)
	if err != nil {
		return "", err
	} else if !chosen {
		return "", invalid("choose a CSV file to import")
	}
	return fmt.Sprintf("Best bets imported: %d.", len(bets)), v.changeControls(&musterv1.Controls{BestBets: bets}, nil)
}

func (v *visit) betsCSV(w http.ResponseWriter) error {
	a, err := v.agency("Best bets")
	if err != nil {
		return err
	}
	download(w, a.GetId(), "best-bets")
	return listfile.WriteBestBets(w, a.GetControls().GetBestBets())
}

func (v *visit) synonyms() (listing[*musterv1.Synonyms], error) {
	a, err := v.agency("Synonyms")
	return listingOf(v, a.GetControls().GetSynonyms(), func(s *musterv1.Synonyms) string { return strings.Join(s.GetPhrases(), " ") }), err
}

func (v *visit) addSynonyms() (string, error) {
	return "Added the synonyms.", v.changeControls(&musterv1.Controls{Synonyms: []*musterv1.Synonyms{{Phrases: v.items("phrases")}}}, nil)
}

func (v *visit) removeSynonyms() (string, error) {
	return "Removed the synonyms.", v.changeControls(nil, &musterv1.Controls{Synonyms: []*musterv1.Synonyms{{Phrases: v.PostForm["phrase"]}}})
}

func (v *visit) takedowns() (l listing[*musterv1.Block], _ error) {
	a, err := v.agency("Takedowns")
	if err != nil {
		return l, err
	}
	found, err := v.admin.Controls.ListBlocks(v.Context(), &musterv1.ListBlocksRequest{Agency: a.GetId()})
	return listingOf(v, found.GetBlocks(), (*musterv1.Block).GetUrl), err
}

func (v *visit) block() (string, error) {
	done, err := v.admin.Controls.BlockUrl(v.Context(), &musterv1.BlockUrlRequest{Url: v.field("url"), Folder: v.ticked("folder")})
	return "Took down " + done.GetBlock().GetUrl(), err
}

func (v *visit) unblock() (string, error) {
	_, err := v.admin.Controls.UnblockUrl(v.Context(), &musterv1.UnblockUrlRequest{Url: v.field("blocked"), Folder: v.ticked("blocked_folder")})
	return "Restored " + v.field("blocked"), err
}
