package extract

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// maxDirectory bounds a zip file's list of parts, which is held in memory.
const maxDirectory = 4 << 20

// errFull ends the reading of a file that has given all the text that is kept.
var errFull = errors.New("the text is at its limit")

// An officeFile is an open DOCX, XLSX or PPTX file: a zip of XML parts that name each other.
type officeFile struct {
	parts    map[string]*zip.File // by lower-case name
	inflated int64                // bytes read from all parts

	text     textBuilder
	headings []string
	maxText  int
}

func (e *Extractor) readOffice(ctx context.Context, doc *Document, file *io.SectionReader) error {
	ctx, cancel := withTimeLimit(ctx, e.config.Timeout)
	defer cancel()
	f, err := openOffice(file, e.config.MaxText)
	if err != nil {
		return err
	}
	roots, err := f.relations(ctx, "")
	if err != nil {
		return err
	}
	var kind Kind
	switch main := roots.first("officeDocument"); path.Dir(main) {
	case "word":
		kind, err = DOCX, f.readDOCX(ctx, main)
	case "xl":
		kind, err = XLSX, f.readXLSX(ctx, main)
	case "ppt":
		kind, err = PPTX, f.readPPTX(ctx, main)
	default:
		return fmt.Errorf("%w: a zip file that is no Word, Excel or PowerPoint document", ErrUnsupported)
	}
	if doc.Truncated = errors.Is(err, errFull); err != nil && !doc.Truncated {
		return err
	}
	p := doc.Page
	p.MimeType, p.Body, p.Headings = kind.MediaType(), f.text.String(), f.headings
	if !hasWords(p.Body) {
		return fmt.Errorf("%w: it is blank or holds only pictures", ErrNoText)
	}
	f.text = textBuilder{}
	return f.readProperties(ctx, roots.first("core-properties"), doc)
}

func openOffice(file *io.SectionReader, maxText int) (*officeFile, error) {
	source := &directoryReader{ReaderAt: file, left: maxDirectory}
	archive, err := zip.NewReader(source, file.Size())
	if source.left < 0 {
		return nil, fmt.Errorf("the Office file's list of parts is over the limit of %d MiB", maxDirectory>>20)
	} else if err != nil {
		return nil, fmt.Errorf("the Office file is damaged, needs a password, or is in a format from before 2007: %w", err)
	}
	source.done = true
	f := &officeFile{parts: make(map[string]*zip.File, len(archive.File)), maxText: maxText}
	for _, part := range archive.File {
		f.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	return f, nil
}

// A directoryReader limits what is read until done is set.
type directoryReader struct {
	io.ReaderAt
	left int
	done bool
}

func (r *directoryReader) ReadAt(p []byte, offset int64) (int, error) {
	if !r.done {
		if r.left -= len(p); r.left < 0 {
			return 0, zip.ErrFormat
		}
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func (f *officeFile) readProperties(ctx context.Context, part string, doc *Document) error {
	values := map[string]string{}
	if err := f.walk(ctx, part, visitor{text: func(element string, text []byte) {
		if len(values) < 100 && len(values[element]) < maxDescription {
			values[element] += string(text)
		}
	}}); err != nil {
		return err
	}
	p := doc.Page
	p.Title, p.Tags, p.Language = values["title"], splitList(values["keywords"]), documentLanguage(values["language"])
	if p.Description = values["subject"]; strings.TrimSpace(p.Description) == "" {
		p.Description = values["description"]
	}
	p.Created, p.Updated = timestamp(values["created"]), timestamp(values["modified"])
	return nil
}

// A relation leads from one part to another.
type relation struct{ id, kind, part string }

type relations []relation

// relations returns the parts that a part refers to, or for "" those that the file starts from.
func (f *officeFile) relations(ctx context.Context, part string) (relations, error) {
	dir, name := path.Split(part)
	var all relations
	err := f.walk(ctx, dir+"_rels/"+name+".rels", visitor{start: func(t xml.StartElement) bool {
		target := xmlAttr(t, "Target")
		if !strings.HasPrefix(target, "/") {
			target = dir + target
		}
		// Only parts that exist are kept, and no more than there are, so that this list is bounded too.
		if target = strings.ToLower(path.Clean("/" + target)[1:]); f.parts[target] != nil && len(all) < 2*len(f.parts) {
			all = append(all, relation{xmlAttr(t, "Id"), path.Base(xmlAttr(t, "Type")), target})
		}
		return true
	}})
	return all, err
}

// first returns the first part of a kind, or "".
func (all relations) first(kind string) string {
	for _, r := range all {
		if r.kind == kind {
			return r.part
		}
	}
	return ""
}

func (all relations) byID() map[string]string {
	parts := make(map[string]string, len(all))
	for _, r := range all {
		parts[r.id] = r.part
	}
	return parts
}

// relationID returns an element's r:id, which differs from its id only in having a namespace.
func relationID(t xml.StartElement) string {
	for _, a := range t.Attr {
		if a.Name.Local == "id" && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

// markHeading notes that the text since the offset start is a heading.
func (f *officeFile) markHeading(start int) {
	if f.text.len() > start && len(f.headings) < maxHeadings {
		f.headings = append(f.headings, oneLine(string(f.text.buf[start:]), maxHeading))
	}
}
