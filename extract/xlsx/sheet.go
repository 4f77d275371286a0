package xlsx

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sfmove/sfmove/extract/internal/table"
)

// worksheet is a sheet of a workbook.
type worksheet struct {
	path, name string
	// search allows another sheet, if none has the name.
	search bool
}

func (w worksheet) Path() string { return w.path }

func (w worksheet) Open(find table.Finder) (sheet table.Sheet, err error) {
	err = withBook(w.path, func(b *book) error {
		found := 0
		var failure error
		for _, w.name = range w.candidates(b) {
			header, err := find(w.sheet(b))
			if failure = cmp.Or(failure, err); err == nil {
				sheet = w.sheet(nil)
				sheet.Header = header
				found++
			}
		}
		switch {
		case b.texts.failure != nil: // which may have hidden the header of another sheet
			return &Error{File: w.path, Problem: b.texts.failure.Error()}
		case found == 1:
			return nil
		case found == 0 && failure != nil:
			return failure
		}
		return &Error{File: w.path, Option: "Sheet", Problem: fmt.Sprintf("it is not clear which of the sheets %q holds the object", b.GetSheetList())}
	})
	return sheet, err
}

func (w worksheet) candidates(b *book) []string {
	all := b.GetSheetList()
	if i := slices.IndexFunc(all, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), w.name) }); i >= 0 {
		return all[i : i+1]
	}
	return slices.DeleteFunc(all, func(name string) bool {
		visible, err := b.GetSheetVisible(name)
		return !w.search || !visible || err != nil
	})
}

func (w worksheet) label() string { return fmt.Sprintf("%s, sheet %q", w.path, w.name) }

// sheet reads from b or, if that is nil, opens the workbook for each scan.
func (w worksheet) sheet(b *book) table.Sheet {
	return table.Sheet{Name: w.label(), Ragged: true, Scan: func(_ table.Position, visit func(*table.Row) error) error {
		if b != nil {
			return w.scan(b, visit)
		}
		return withBook(w.path, func(b *book) error {
			if err := w.scan(b, visit); err != nil {
				return err
			}
			if err := b.texts.check(); err != nil {
				return &Error{File: w.label(), Problem: err.Error()}
			}
			return nil
		})
	}}
}

func (w worksheet) scan(b *book, visit func(*table.Row) error) error {
	part, err := b.sheetXML(w.name)
	if err != nil {
		return &Error{File: w.label(), Problem: err.Error()}
	}
	defer part.Close()

	var row table.Row
	var stopped error
	r := &cellReader{tags: newTags(part)}
	err = r.each(func() error {
		row.Line = r.row
		if err := b.interpret(&row, r.cells); err != nil {
			return err
		}
		stopped = visit(&row)
		return stopped
	})
	if err != nil && stopped == nil {
		return &Error{File: w.label(), Line: r.row, Problem: err.Error()}
	}
	return stopped
}

// interpret fills a row with what the stored values mean, up to the last that is a value or a formula.
func (b *book) interpret(row *table.Row, cells []cell) (err error) {
	row.Cells, row.Kinds = make([]string, len(cells)), row.Kinds[:0]
	filled := 0
	for i, c := range cells {
		text, kind := c.stored, table.Text
		switch {
		case c.kind == "e", c.formula && text == "" && (!c.value || c.kind != "str"):
			text, kind = cmp.Or(text, "#N/A"), table.Broken
		case text == "":
		case c.kind == "s":
			if text, err = b.texts.get(text); err != nil {
				return err
			}
		case c.kind == "b":
			text = strconv.FormatBool(text == "1" || text == "true")
		case c.kind == "" || c.kind == "n":
			text, kind = b.format(c.style).spell(text, b.date1904), table.Number
		}
		if row.Cells[i], row.Kinds = text, append(row.Kinds, kind); text != "" || c.formula {
			filled = i + 1
		}
	}
	row.Cells, row.Kinds = row.Cells[:filled], row.Kinds[:filled]
	return nil
}
