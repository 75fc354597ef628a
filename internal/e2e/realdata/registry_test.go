package realdata_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/e2e"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/webtest"
)

func TestTheFederalListsAreImportedAndNothingIsCrawled(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join(testenv.Data(t, "domains"), "*.csv"))
	if err != nil || len(paths) < 6 {
		t.Fatal(paths, err)
	}
	web := webtest.New()
	t.Cleanup(web.Close)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := e2e.Start(t, "up", "--connect-to", web.Address())
			if strings.Contains(path, "search-gov") {
				s.Run("agency", "import", path).Fails(t, 2, "--agency")
				s.Must("agency", "import", path, "--agency", "nih.gov")
			} else {
				s.Must("agency", "import", path)
			}
			domains := s.Must("domain", "list", "nih.gov")
			if !strings.Contains(domains, "genome.gov") || strings.Contains(domains, "nasa.gov") != strings.Contains(path, "search-gov") {
				t.Errorf("nih.gov has %.2000s", domains)
			}
			if status := s.Status(); len(status.GetCrawls()) > 0 || len(status.GetProblems()) > 0 || web.Site("nih.gov").Asked("/") > 0 {
				t.Errorf("the crawls are %v, and the problems %v", status.GetCrawls(), status.GetProblems())
			}
		})
	}
}
