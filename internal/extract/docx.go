package extract

import (
	"context"
	"encoding/xml"
	"strings"
)

func (f *officeFile) readDOCX(ctx context.Context, main string) error {
	related, err := f.relations(ctx, main)
	if err != nil {
		return err
	}
	styles, err := f.headingStyles(ctx, related.first("styles"))
	if err != nil {
		return err
	}
	if err := f.readParagraphs(ctx, main, styles); err != nil {
		return err
	}
	for _, r := range related {
		switch r.kind {
		case "footnotes", "endnotes", "header", "footer", "diagramData":
			if err := f.readParagraphs(ctx, r.part, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// headingStyles returns the ids of the title and heading styles. Word translates a style's id, not its name.
func (f *officeFile) headingStyles(ctx context.Context, part string) (map[string]bool, error) {
	styles := map[string]bool{"Title": true, "Heading1": true, "Heading2": true, "Heading3": true}
	var id string
	return styles, f.walk(ctx, part, visitor{start: func(t xml.StartElement) bool {
		switch name := strings.ToLower(xmlAttr(t, "val")); {
		case t.Name.Local == "style":
			id = xmlAttr(t, "styleId")
		case t.Name.Local == "name" && (name == "title" || strings.HasPrefix(name, "heading ")) && len(styles) < 100:
			styles[id] = true
		}
		return t.Name.Local != "latentStyles"
	}})
}

// readParagraphs reads a part of a Word file. Deleted text and field codes are in elements other than <t>.
func (f *officeFile) readParagraphs(ctx context.Context, part string, headingStyles map[string]bool) error {
	var (
		start               int
		isHeading, isHidden bool
	)
	return f.walk(ctx, part, visitor{
		start: func(t xml.StartElement) bool {
			switch t.Name.Local {
			case "p":
				f.text.lineBreak()
				start, isHeading = f.text.len(), false
			case "pStyle":
				isHeading = headingStyles[xmlAttr(t, "val")]
			case "r":
				isHidden = false
			case "vanish":
				isHidden = xmlAttr(t, "val") != "0" && xmlAttr(t, "val") != "false"
			case "tab", "ptab", "br", "cr", "sym":
				f.text.space()
			case "noBreakHyphen":
				f.text.write("-")
			case "moveFrom", "pPrChange", "rPrChange": // how it was before a tracked change
				return false
			}
			return true
		},
		text: func(element string, text []byte) {
			if element == "t" && !isHidden {
				f.text.write(string(text))
			}
		},
		end: func(element string) {
			if element != "p" {
				return
			}
			if isHeading {
				f.markHeading(start)
			}
			f.text.lineBreak()
			isHeading = false
		},
	})
}
