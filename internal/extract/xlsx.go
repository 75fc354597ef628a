package extract

import (
	"context"
	"encoding/xml"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// maxSharedStrings bounds the bytes and the count of a workbook's strings that are held in memory.
// They are stored in order of first use, so those past it lie beyond the text that is kept.
const maxSharedStrings = 16 << 20

var (
	defaultSheetName = regexp.MustCompile(`^(Sheet|Hoja) ?\d+$`)
	// The parts of a number format that are shown as they are, or are colours and conditions.
	formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|\\.`)
	dateFormat     = regexp.MustCompile(`(?i)[dy]`)
	// Excel spells control characters this way.
	cellEscapes = strings.NewReplacer("_x000D_", " ", "_x000A_", " ", "_x0009_", " ")
)

// A workbook holds what a sheet's cells refer to by number.
type workbook struct {
	strings    []byte
	stringEnds []uint32
	isDate     []bool // by cell style
	epoch      time.Time
}

func (f *officeFile) readXLSX(ctx context.Context, main string) error {
	related, err := f.relations(ctx, main)
	if err != nil {
		return err
	}
	book := &workbook{epoch: time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)}
	if err := f.walk(ctx, main, book.epochVisitor()); err != nil {
		return err
	}
	if err := f.walk(ctx, related.first("sharedStrings"), book.stringsVisitor()); err != nil {
		return err
	}
	if err := f.walk(ctx, related.first("styles"), book.stylesVisitor()); err != nil {
		return err
	}
	sheets, err := f.listedParts(ctx, main, "sheet")
	if err != nil {
		return err
	}
	for _, sheet := range sheets {
		if f.text.lineBreak(); !defaultSheetName.MatchString(sheet.name) {
			f.text.write(sheet.name)
		}
		if err := f.walk(ctx, sheet.part, book.sheetVisitor(&f.text)); err != nil {
			return err
		}
		// Text boxes, which often hold a sheet's instructions.
		if related, err = f.relations(ctx, sheet.part); err != nil {
			return err
		}
		if err := f.readShapes(ctx, related.first("drawing")); err != nil {
			return err
		}
	}
	return nil
}

func (b *workbook) epochVisitor() visitor {
	return visitor{start: func(t xml.StartElement) bool {
		if is1904, _ := strconv.ParseBool(xmlAttr(t, "date1904")); is1904 {
			b.epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
		}
		return true
	}}
}

func (b *workbook) stringsVisitor() visitor {
	return visitor{
		start: func(t xml.StartElement) bool {
			return t.Name.Local != "rPh" && len(b.strings)+4*len(b.stringEnds) < maxSharedStrings // rPh is a guide to pronunciation
		},
		text: func(element string, text []byte) {
			if element == "t" {
				b.strings = append(b.strings, text...)
			}
		},
		end: func(element string) {
			if element == "si" {
				b.stringEnds = append(b.stringEnds, uint32(len(b.strings)))
			}
		},
	}
}

func (b *workbook) stylesVisitor() visitor {
	const maxStyles = 1 << 16
	isDateFormat := map[string]bool{"14": true, "15": true, "16": true, "17": true, "22": true}
	return visitor{start: func(t xml.StartElement) bool {
		switch id := xmlAttr(t, "numFmtId"); {
		case t.Name.Local == "numFmt" && len(isDateFormat) < maxStyles:
			isDateFormat[id] = dateFormat.MatchString(formatLiterals.ReplaceAllString(xmlAttr(t, "formatCode"), ""))
		case t.Name.Local == "xf" && len(b.isDate) < maxStyles:
			b.isDate = append(b.isDate, isDateFormat[id])
		}
		return t.Name.Local != "cellStyleXfs" && t.Name.Local != "dxfs"
	}}
}

// sheetVisitor writes a line for each row.
func (b *workbook) sheetVisitor(out *textBuilder) visitor {
	var cellType, style string
	return visitor{
		start: func(t xml.StartElement) bool {
			switch t.Name.Local {
			case "row":
				out.lineBreak()
			case "c":
				out.space()
				cellType, style = xmlAttr(t, "t"), xmlAttr(t, "s")
			}
			return t.Name.Local != "rPh" && t.Name.Local != "extLst"
		},
		text: func(element string, text []byte) {
			switch element {
			case "t":
				out.write(cellEscapes.Replace(string(text)))
			case "v":
				out.write(cellEscapes.Replace(b.value(cellType, style, string(text))))
			}
		},
	}
}

// value returns what a cell shows, near enough to be found by it.
func (b *workbook) value(cellType, style, stored string) string {
	switch cellType {
	case "b", "e": // true or false, or an error such as #REF!
		return ""
	case "s":
		i, err := strconv.Atoi(stored)
		if err != nil || i < 0 || i >= len(b.stringEnds) {
			return ""
		}
		if i == 0 {
			return string(b.strings[:b.stringEnds[0]])
		}
		return string(b.strings[b.stringEnds[i-1]:b.stringEnds[i]])
	case "", "n":
		n, err := strconv.ParseFloat(stored, 64)
		if err != nil {
			return stored
		}
		if i, err := strconv.Atoi(style); err == nil && i >= 0 && i < len(b.isDate) && b.isDate[i] && n >= 1 && n < 1e6 {
			return b.epoch.AddDate(0, 0, int(n)).Format(time.DateOnly)
		}
		return strconv.FormatFloat(n, 'g', 15, 64) // Excel's precision: it stores 0.1 as 0.10000000000000001
	}
	return stored
}
