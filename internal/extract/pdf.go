package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// maxNotice is the most text that a file can have and still be only a notice to use another reader.
const maxNotice = 1500

var (
	readerNotice = regexp.MustCompile(`(?i)if this message is not eventually replaced|trying to load requires adobe reader|open this pdf portfolio in`)
	pdfDate      = regexp.MustCompile(`^(?:D:)?(\d{8}(?:\d{6})?)(?:([+-]\d\d)'?(\d\d))?`)
)

func (e *Extractor) readPDF(ctx context.Context, doc *Document, file *io.SectionReader) error {
	// go-pdfium keeps the reader of a killed instance for ever, so that reader must not keep the file.
	source := &struct{ io.ReadSeeker }{file}
	defer func() { source.ReadSeeker = nil }()

	return e.pdf.run(ctx, e.config.Timeout, func(engine pdfium.Pdfium) error {
		opened, err := engine.OpenDocument(&requests.OpenDocument{FileReader: source, FileReaderSize: file.Size()})
		if err == nil {
			r := &pdfReader{engine: engine, file: opened.Document}
			err = r.read(doc, 2*e.config.MaxText) // with room for the white space that will go
		}
		switch {
		case err == nil, errors.Is(err, ErrNoText), errors.Is(err, errNoPages):
			return err
		case errors.Is(err, pdferrors.ErrPassword), errors.Is(err, pdferrors.ErrSecurity):
			return errors.New("the PDF needs a password or a certificate to open")
		case errors.Is(err, pdferrors.ErrFormat), errors.Is(err, pdferrors.ErrFile):
			return errors.New("the PDF is damaged or incomplete")
		}
		// PDFium aborts alike on either, and what follows the first line is its stack.
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("the PDF is damaged, or needs more than the limit of %s of memory (%s)", humanize.IBytes(uint64(e.config.PDFMemory)), cause)
	})
}

var errNoPages = errors.New("the PDF is damaged: none of its pages can be read")

type pdfReader struct {
	engine pdfium.Pdfium
	file   references.FPDF_DOCUMENT
	form   enums.FPDF_FORMTYPE
}

func (r *pdfReader) read(doc *Document, maxText int) error {
	p := doc.Page
	p.Title, p.Description, p.Tags = r.property("Title"), r.property("Subject"), splitList(r.property("Keywords"))
	p.Created, p.Updated = r.date("CreationDate"), r.date("ModDate")
	if declared, err := r.engine.FPDFCatalog_GetLanguage(&requests.FPDFCatalog_GetLanguage{Document: r.file}); err == nil {
		p.Language = documentLanguage(declared.Language)
	}
	count, err := r.engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: r.file})
	if err != nil {
		return err
	}
	form, err := r.engine.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: r.file})
	if err != nil {
		return err
	}
	r.form = form.FormType
	var text strings.Builder
	readable := 0
	for i := range count.PageCount {
		if doc.Truncated = text.Len() > maxText; doc.Truncated {
			break
		}
		page, heading, err := r.page(i, maxText, text.Len() == 0)
		if errors.Is(err, pdferrors.ErrPage) {
			continue // the other pages may be sound
		} else if err != nil {
			return err
		}
		readable++
		if heading != "" {
			p.Headings = []string{heading}
		}
		if strings.TrimSpace(page) != "" {
			text.WriteString(page + "\n\n")
		}
	}
	p.Body = joinLines(mendHyphens(text.String()))
	switch {
	case len(p.Body) < maxNotice && (r.form == enums.FPDF_FORMTYPE_XFA_FULL || readerNotice.MatchString(p.Body)):
		doc.Placeholder, p.Body, p.Headings = true, "", nil
	case readable == 0:
		return errNoPages
	case !hasWords(p.Body):
		return fmt.Errorf("%w: its pages are scanned images, drawings or blank", ErrNoText)
	}
	return nil
}

// page returns up to about maxText bytes of a page's text and, if asked, its most prominent line.
func (r *pdfReader) page(index, maxText int, wantHeading bool) (text, heading string, err error) {
	if r.form != enums.FPDF_FORMTYPE_NONE {
		if err := r.flatten(index); err != nil {
			return "", "", err
		}
	}
	// A page loaded by index is closed when the next one is loaded.
	loaded, err := r.engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{
		Page: requests.Page{ByIndex: &requests.PageByIndex{Document: r.file, Index: index}},
	})
	if err != nil {
		return "", "", err
	}
	defer func() {
		if _, closeErr := r.engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}); err == nil {
			err = closeErr
		}
	}()
	chars, err := r.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil || chars.Count <= 0 {
		return "", "", err
	}
	got, err := r.engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: min(chars.Count, maxText+1)})
	if err != nil {
		return "", "", err
	}
	if !wantHeading {
		return got.Text, "", nil
	}
	lines, err := r.firstLines(loaded.TextPage, chars.Count)
	return got.Text, cmp.Or(subjectLine(got.Text), largestLines(lines)), err
}

// flatten makes what a form's fields show part of the page's text, from the next time the page is loaded.
func (r *pdfReader) flatten(index int) error {
	loaded, err := r.engine.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: r.file, Index: index})
	if err != nil {
		return err
	}
	_, err = r.engine.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: requests.Page{ByReference: &loaded.Page}})
	if err == nil {
		_, err = r.engine.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: loaded.Page})
	}
	return err
}

// property returns "" for one that cannot be read: a broken engine shows in the calls that follow.
func (r *pdfReader) property(name string) string {
	got, err := r.engine.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: r.file, Tag: name})
	if err != nil {
		return ""
	}
	return got.Value
}

// date reads a property such as D:20240131093000-05'00'.
func (r *pdfReader) date(name string) *timestamppb.Timestamp {
	value := r.property(name)
	if m := pdfDate.FindStringSubmatch(value); m != nil {
		value = m[1] + m[2] + m[3]
	}
	return timestamp(value)
}
