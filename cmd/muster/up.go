package main

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster-search/muster/internal/allinone"
	"github.com/muster-search/muster/internal/cpu"
	"github.com/muster-search/muster/internal/example"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const maxDroplets = 64

func newUpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up [URL...]",
		Short: "Run everything in one process, and crawl the URLs as one agency",
		Long: `Run NATS, a distributor, droplets and a crawler in one process, and crawl the URLs as one agency.
After a restart it goes on from its data folder. Other processes can join it.`,
		Example: "  muster up https://www.nih.gov/ https://www.cancer.gov/\n  muster up --config muster.toml --memory 900MB --disk 7GB",
		Args:    arguments("[URL...]"),
	}
	s := newServer(cmd)
	var agency string
	s.flags.StringVar(&agency, "agency", "", "the agency `ID` for the URLs (default: the first URL's host without www.)")
	withExample := s.flags.Bool("example", false, "given no URL, --agency, --config or --connect-to, serve and crawl a small example agency")
	s.addDiskFlag()
	s.flags.IntVar(&s.config.Droplets, "droplets", 1, "run `N` droplets, or as many as the data folder has")
	s.addDistributorFlags()
	s.addCrawlerFlags()
	cmd.RunE = func(cmd *cobra.Command, urls []string) error {
		if s.config.Droplets < 1 || s.config.Droplets > maxDroplets {
			return usagef("--droplets must be from 1 to %d", maxDroplets)
		}
		first, err := firstCrawl(agency, urls)
		if err != nil {
			return err
		}
		cpu.Oversubscribe()
		return s.run(cmd, allinone.Start, func(o output, p *allinone.Process) error {
			if *withExample && first.GetAgency() == "" && s.configFile == "" && s.config.Crawler.ConnectTo == "" {
				if err := crawlExample(cmd.Context(), o, p, s.config.Dir); err != nil {
					return err
				}
				return s.greet(cmd.Context(), o, p, example.Agency, example.Query)
			}
			agency, err := startFirstCrawl(cmd.Context(), o, musterv1.NewCrawlServiceClient(p.Conn), first)
			if err != nil {
				return err
			}
			return s.greet(cmd.Context(), o, p, agency, "WORDS")
		})
	}
	return cmd
}

// greet says how to search an agency, or if that is empty the first that there is.
func (s *server) greet(ctx context.Context, o output, p *allinone.Process, agency, query string) error {
	if agency == "" {
		response, err := musterv1.NewAdminServiceClient(p.Conn).ListAgencies(ctx, &musterv1.ListAgenciesRequest{})
		if err != nil {
			return err
		}
		if agencies := response.GetAgencies(); len(agencies) > 0 {
			agency = agencies[0].GetAgency().GetId()
		}
	}
	// The commands are to be pasted, and the binary need not be on the PATH.
	muster, data := shellWord(os.Args[0]), ""
	if s.config.Dir != defaultData {
		data = " --data " + shellWord(s.config.Dir)
	}
	base, credentials := "http://"+p.HTTP, ""
	if p.TLS {
		base = "https://" + p.HTTP
	}
	if s.config.Credentials != "" {
		credentials = " --credentials " + shellWord(s.config.Credentials)
	}
	o.line("Muster is ready, with JSON at %s and gRPC at %s.", base, p.GRPC)
	rows := [][]string{
		{"  Search", base + "/v1/search?agency=" + url.QueryEscape(agency) + "&query=" + query},
		{"", muster + " search" + data + " " + shellWord(agency) + " " + query},
		{"  Page", base + "/search?affiliate=" + url.QueryEscape(agency) + "&query=" + query},
	}
	if agency == "" {
		rows = [][]string{{"  Index", muster + " crawl" + data + " --agency ID URL"}, {"", muster + " import" + data + " --agency ID FILE"}}
	}
	return o.table(append(rows,
		[]string{"  Watch", muster + " status" + data},
		[]string{"", base + "/console/  (sign in with " + tokenSource(s.config) + ")"},
		[]string{"  Grow", muster + " shardd --data DIR --join " + p.Gossip + credentials},
		[]string{"", muster + " crawlerd --data DIR --nats " + withoutPassword(p.NATS) + credentials},
	))
}

func tokenSource(config allinone.Config) string {
	if config.Token != "" {
		return "MUSTER_TOKEN"
	}
	return "the token in " + filepath.Join(config.Dir, "admin.token")
}

// shellWord quotes text if a shell would otherwise act on it.
func shellWord(text string) string {
	if !strings.ContainsAny(text, " \t\n'\"\\$`!*?[]{}()<>|&;#~") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func withoutPassword(natsURL string) string {
	if strings.Contains(natsURL, "@") {
		return "URL"
	}
	return natsURL
}
