package xlsx

import (
	"errors"
	"io"
	"strconv"

	"github.com/xuri/excelize/v2"
)

// cell is a value as it is stored, and what the sheet says about it. The streaming reader of
// excelize gives values alone, in which the number 1.234, the text "1.234" and a date all look
// alike, and it takes a damaged sheet for a short one. So the sheet's tags are read here.
type cell struct {
	// stored is the number of a shared text, if kind is "s".
	stored, kind   string
	style          int
	formula, value bool
}

// cellReader reads a sheet, row by row.
type cellReader struct {
	*tags
	row   int
	cells []cell
	// ended says that the rows are over. Tags of the same names may follow, in other parts of the sheet.
	inRow, inCell, ended bool
}

// each calls visit for every row that has cells. A chart sheet has none.
func (r *cellReader) each(visit func() error) error {
	for {
		at, err := r.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case r.ended:
			r.part.size, r.text = 0, r.text[:0]
		case !at.end:
			err = r.start(at)
		case at.is("sheetData"):
			r.ended = true
		case at.is("c") && r.inCell:
			r.cells[len(r.cells)-1].stored, r.inCell = r.take(), false
		case at.is("row"):
			if r.inRow = false; len(r.cells) > 0 {
				err = visit()
			}
		}
		if err != nil {
			return err
		}
	}
}

func (r *cellReader) start(at tag) error {
	switch {
	case at.is("row"):
		return r.startRow(at)
	case at.is("c"):
		return r.startCell(at)
	case r.inCell:
		c := &r.cells[len(r.cells)-1]
		c.formula, c.value = c.formula || at.is("f"), c.value || at.is("v")
		if at.is("v") || at.is("is") { // some writers give both
			r.text = r.text[:0]
		}
	}
	return nil
}

func (r *cellReader) startRow(at tag) error {
	row := r.row + 1
	err := at.each(func(name, value []byte) {
		if string(name) == "r" && len(value) > 0 {
			row, _ = strconv.Atoi(string(value)) // one that is no number is out of range
		}
	})
	if err != nil || r.inRow || r.inCell || row <= r.row || row > excelize.TotalRows {
		return errDamaged
	}
	r.row, r.part.size, r.cells, r.inRow = row, 0, r.cells[:0], true
	return nil
}

func (r *cellReader) startCell(at tag) error {
	var c cell
	column := len(r.cells) + 1
	err := at.each(func(name, value []byte) {
		switch string(name) {
		case "r":
			if len(value) > 0 {
				column, _, _ = excelize.CellNameToCoordinates(string(value)) // likewise
			}
		case "s":
			c.style, _ = strconv.Atoi(string(value)) // one that is no number is none
		case "t":
			c.kind = string(value)
		}
	})
	if err != nil || !r.inRow || r.inCell || column <= len(r.cells) || column > excelize.MaxColumns {
		return errDamaged
	}
	r.cells = append(append(r.cells, make([]cell, column-1-len(r.cells))...), c)
	r.text, r.inCell = r.text[:0], true
	return nil
}
