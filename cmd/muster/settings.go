package main

import (
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/muster-search/muster/internal/units"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// settingFlags has a flag for each field of a domain's settings, under the field's name.
type settingFlags struct {
	flags  *pflag.FlagSet
	values *musterv1.CrawlSettings
	given  *fieldmaskpb.FieldMask
}

func newSettingFlags() settingFlags {
	s := settingFlags{pflag.NewFlagSet("", pflag.ContinueOnError), &musterv1.CrawlSettings{}, &fieldmaskpb.FieldMask{}}
	for name, usage := range map[protoreflect.Name]string{
		"seeds":            "start crawls at `URL` (repeatable)",
		"sitemaps":         "also read the sitemap or feed at `URL` (repeatable)",
		"include":          "fetch only paths that match a `PATTERN` as in robots.txt (repeatable)",
		"exclude":          "do not fetch paths that match `PATTERN` (repeatable)",
		"delay":            "leave at least `D` between requests",
		"recrawl_interval": "crawl again `D` after a crawl ends; 0 for never",
		"sitemap_interval": "look at the sitemaps every `D`; 0 for never",
		"max_pages":        "index at most `N` pages",
		"max_depth":        "follow at most `N` links from a seed",
		"pattern_budget":   "fetch at most `N` URLs of one calendar or one path's query variants",
	} {
		field := s.values.ProtoReflect().Descriptor().Fields().ByName(name)
		s.flags.Func(flagName(field), usage, func(text string) error { return s.set(field, text) })
	}
	markStored(s.flags)
	return s
}

func flagName(field protoreflect.FieldDescriptor) string {
	return strings.ReplaceAll(string(field.Name()), "_", "-")
}

func (s settingFlags) set(field protoreflect.FieldDescriptor, text string) error {
	s.given.Paths = append(s.given.Paths, string(field.Name()))
	switch values := s.values.ProtoReflect(); {
	case text == "":
		values.Clear(field)
	case field.IsList():
		values.Mutable(field).List().Append(protoreflect.ValueOfString(text))
	case field.Kind() == protoreflect.Uint32Kind:
		n, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return usagef("give a whole number, such as 1000")
		}
		values.Set(field, protoreflect.ValueOfUint32(uint32(n)))
	default:
		d, err := units.ParseDuration(text)
		if err != nil {
			return err
		}
		values.Set(field, protoreflect.ValueOfMessage(durationpb.New(d).ProtoReflect()))
	}
	return nil
}

// settingRows shows the settings that are set as the flags that would set them.
func settingRows(settings *musterv1.CrawlSettings) [][]string {
	var rows [][]string
	values := settings.ProtoReflect()
	for i := range values.Descriptor().Fields().Len() {
		field := values.Descriptor().Fields().Get(i)
		switch name, value := "--"+flagName(field), values.Get(field); {
		case !values.Has(field):
		case field.IsList():
			for j := range value.List().Len() {
				rows = append(rows, []string{name, value.List().Get(j).String()})
			}
		case field.Kind() == protoreflect.MessageKind:
			if d, ok := value.Message().Interface().(*durationpb.Duration); ok {
				rows = append(rows, []string{name, units.Duration(d.AsDuration()).String()})
			}
		default:
			rows = append(rows, []string{name, value.String()})
		}
	}
	return rows
}
