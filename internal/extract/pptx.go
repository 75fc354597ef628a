package extract

import (
	"context"
	"encoding/xml"
)

func (f *officeFile) readPPTX(ctx context.Context, main string) error {
	slides, err := f.listedParts(ctx, main, "sldId")
	if err != nil {
		return err
	}
	for _, slide := range slides {
		if err := f.readShapes(ctx, slide.part); err != nil {
			return err
		}
		related, err := f.relations(ctx, slide.part)
		if err != nil {
			return err
		}
		for _, r := range related {
			if r.kind == "diagramData" || r.kind == "notesSlide" {
				if err := f.readShapes(ctx, r.part); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// A listedPart is a slide or a sheet.
type listedPart struct{ name, part string }

// listedParts returns the slides or sheets in the order in which the main part's elements list them,
// each once, without hidden sheets.
func (f *officeFile) listedParts(ctx context.Context, main, element string) ([]listedPart, error) {
	related, err := f.relations(ctx, main)
	if err != nil {
		return nil, err
	}
	parts := related.byID()
	var listed []listedPart
	err = f.walk(ctx, main, visitor{start: func(t xml.StartElement) bool {
		id, state := relationID(t), xmlAttr(t, "state")
		if t.Name.Local == element && parts[id] != "" && (state == "" || state == "visible") {
			listed = append(listed, listedPart{xmlAttr(t, "name"), parts[id]})
			delete(parts, id)
		}
		return true
	}})
	return listed, err
}

// readShapes reads the text of a slide or a drawing.
func (f *officeFile) readShapes(ctx context.Context, part string) error {
	var (
		start   int
		isTitle bool
	)
	return f.walk(ctx, part, visitor{
		start: func(t xml.StartElement) bool {
			switch t.Name.Local {
			case "sp":
				start, isTitle = f.text.len(), false
			case "ph":
				isTitle = xmlAttr(t, "type") == "title" || xmlAttr(t, "type") == "ctrTitle"
			case "p":
				f.text.lineBreak()
			case "br":
				f.text.space()
			case "fld":
				return xmlAttr(t, "type") != "slidenum"
			}
			return true
		},
		text: func(element string, text []byte) {
			if element == "t" {
				f.text.write(string(text))
			}
		},
		end: func(element string) {
			if element == "sp" && isTitle {
				f.markHeading(start)
			}
		},
	})
}
