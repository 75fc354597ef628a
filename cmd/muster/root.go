package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	groupServers  = "servers"
	groupClients  = "clients"
	groupControls = "controls"
	groupFleet    = "fleet"

	defaultData = "muster-data"
)

func newRootCommand() *cobra.Command {
	root := parent("muster", "Site search for organisations with many domains")
	root.Long = root.Short + ".\n\nA flag can also be set in the environment: --shard-size as MUSTER_SHARD_SIZE."
	root.Example = `  muster up https://www.example.gov/     crawl a site and serve searches
  muster search example.gov passport     search it, from another terminal`
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error { return readEnvironment(cmd.Flags()) }
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })

	root.AddGroup(&cobra.Group{ID: groupServers, Title: "Servers:"}, &cobra.Group{ID: groupClients, Title: "Commands for a running server:"},
		&cobra.Group{ID: groupControls, Title: "An agency's controls:"}, &cobra.Group{ID: groupFleet, Title: "Running a fleet:"})
	add := func(group string, commands ...*cobra.Command) {
		for _, cmd := range commands {
			cmd.GroupID = group
			root.AddCommand(cmd)
		}
	}
	add(groupServers,
		newUpCommand(),
		newDistributorCommand(),
		newSharddCommand(),
		newCrawlerdCommand(),
	)
	add(groupClients, newSearchCommand(), newSuggestCommand(), newStatusCommand(), newCrawlCommand(), newURLCommand(), newImportCommand(), newExportCommand(),
		newAgencyCommand(), newDomainCommand())
	add(groupControls, newBestBetCommand(), newSynonymCommand(), newRouteCommand(), newWeightCommand(), newAccessCommand(), newAnalyticsCommand(), newEvalCommand())
	add(groupFleet, newShardCommand(), newDropletCommand(), newRebalanceCommand(), newCatalogCommand(), newCredentialsCommand())
	root.AddCommand(&cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  muster version",
		Args:    arguments(),
		Run:     func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "muster version", version()) },
	})
	return root
}

// parent returns a command that only groups others.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:                        use + " COMMAND",
		Short:                      short,
		Args:                       cobra.ArbitraryArgs,
		DisableFlagsInUseLine:      true,
		SuggestionsMinimumDistance: 2,
		// The flags of a mistyped command are not the mistake.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				cmd.PrintErrln(cmd.UsageString())
				return usagef("missing COMMAND")
			}
			if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
				return usagef("unknown command %q; did you mean %s?", args[0], strings.Join(similar, " or "))
			}
			return usagef("unknown command %q", args[0])
		},
	}
	cmd.AddCommand(children...)
	if len(children) > 0 {
		cmd.Example = children[0].Example
	}
	return cmd
}

// arguments checks a command's arguments against their names, written as in its usage line: NAME is
// needed, [NAME] is optional, and the last may repeat if it has "...".
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
			return usagef("missing %s", strings.TrimSuffix(names[len(args)], "..."))
		}
		if len(args) > len(names) && (len(names) == 0 || !strings.Contains(names[len(names)-1], "...")) {
			return usagef("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// storedValue marks a flag whose value is written into an agency or a domain. The environment does
// not set those: MUSTER_DELAY, meant for a server, must not change every domain that is edited.
const storedValue = "stored"

func markStored(flags *pflag.FlagSet) *pflag.FlagSet {
	flags.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{storedValue: nil} })
	return flags
}

// readEnvironment gives each flag that the command line left out the value of its MUSTER_ variable.
func readEnvironment(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "MUSTER_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		_, stored := flag.Annotations[storedValue]
		value := os.Getenv(name)
		if value == "" || flag.Changed || stored || flag.Name == "version" {
			return
		}
		if err := flag.Value.Set(value); err != nil {
			errs = append(errs, usagef("invalid value %q for %s: %w", value, name, err))
		}
	})
	return errors.Join(errs...)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "unknown"
}
