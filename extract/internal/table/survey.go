package table

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/internal/plural"
	"github.com/sfmove/sfmove/sobject"
)

// survey is what one pass over an object's files has learnt. Only its indexes and matcher change.
type survey struct {
	stamp  string
	schema *sobject.Schema
	sheets []*surveyed
	rows   int64

	// indexes holds, by field name, what other objects' lookups have asked for.
	indexing sync.Mutex
	indexes  map[string]holders

	// lastTest is the matcher of lastIn. Making one walks the values, and each chunk needs it.
	matching sync.Mutex
	lastIn   extract.In
	lastTest func(sobject.Record) bool
}

func (s *survey) matcher(in *extract.In) (_ func(sobject.Record) bool, err error) {
	s.matching.Lock()
	defer s.matching.Unlock()
	if s.lastTest == nil || s.lastIn != *in {
		s.lastIn = *in
		s.lastTest, err = in.Matcher(s.schema)
	}
	return s.lastTest, err
}

type surveyed struct {
	Sheet
	columns []column
	key     int
	// cuts divides the rows into chunks.
	cuts []cut
}

type cut struct {
	from Position
	rows int64
}

// stamp changes when a file's size or time of change does.
func (o *Object) stamp() (string, error) {
	hash := sha256.New()
	for _, part := range o.Parts {
		info, err := os.Stat(part.Path())
		if err != nil {
			return "", err
		}
		if !info.Mode().IsRegular() {
			return "", &Error{File: part.Path(), Problem: "it is not a regular file"}
		}
		_, _ = fmt.Fprintln(hash, info.Size(), info.ModTime().UnixNano()) // a hash does not fail
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil)), nil
}

func (s *Source) survey(ctx context.Context, o *Object, stamp string) (*survey, error) {
	target, err := s.target.Describe(ctx, o.Name)
	if err != nil {
		return nil, err
	}
	n, err := newNames(target, cmp.Or(o.Key, reading.IDField), o.Columns)
	if err != nil {
		return nil, err
	}
	result := &survey{stamp: stamp, indexes: map[string]holders{}, schema: &sobject.Schema{Name: target.Name, Label: target.Label, Queryable: true}}
	unused := map[string]string{}
	for header := range o.Columns {
		unused[fold(header)] = header
	}
	for _, part := range o.Parts {
		sheet := &surveyed{}
		if sheet.Sheet, err = part.Open(n.find); err != nil {
			return nil, err
		}
		if sheet.columns, err = n.columns(ctx, s.target, &sheet.Sheet); err != nil {
			return nil, err
		}
		sheet.key = n.keyAt(sheet.Header.Cells)
		if err := sheet.examine(ctx, &s.opts); err != nil {
			return nil, err
		}
		result.add(sheet)
		for _, c := range sheet.columns {
			delete(unused, fold(c.header))
		}
	}
	for _, header := range unused {
		return nil, fmt.Errorf("the column %q, named in Columns, is in no header", header)
	}
	return result, nil
}

func (s *survey) add(sheet *surveyed) {
	s.sheets = append(s.sheets, sheet)
	for _, c := range sheet.cuts {
		s.rows += c.rows
	}
	known := map[string]bool{}
	for _, f := range s.schema.Fields {
		known[strings.ToLower(f.Name)] = true
	}
	for _, c := range sheet.columns {
		if (c.header != "" || c.filled) && !known[strings.ToLower(c.field.Name)] {
			s.schema.Fields = append(s.schema.Fields, c.field)
		}
	}
}

var totals = regexp.MustCompile(`^(?i)((grand |sub)?totals?|sum|summe|gesamt):?$`)

// examine reads every row, and fails if any is in doubt.
func (s *surveyed) examine(ctx context.Context, o *Options) error {
	size := reading.Setting(o.ChunkRows, reading.ChunkRows)
	s.cuts = []cut{{}}
	lastKey, lastLine := "", 0
	err := s.rows(ctx, Position{}, func(key string, row *Row) error {
		if s.cuts[len(s.cuts)-1].rows >= size && row.Offset > 0 {
			s.cuts = append(s.cuts, cut{from: row.Position})
		}
		s.cuts[len(s.cuts)-1].rows++
		lastKey, lastLine = key, row.Line
		for i := range s.columns {
			text, kind := row.cell(i)
			if err := s.columns[i].observe(&s.Sheet, o, row.Line, text, kind); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if totals.MatchString(lastKey) {
		return s.Fault(lastLine, "", "the last row looks like totals; remove it, or move it up if it is a record")
	}
	var marks way
	for _, c := range s.columns {
		if c.field.Type.IsNumber() {
			marks |= c.seen
		}
	}
	for i := range s.columns {
		if err := s.columns[i].settle(&s.Sheet, o, marks); err != nil {
			return err
		}
	}
	return nil
}

// rows visits the rows that are records. It passes over empty ones, and over the header
// where joined files repeat it.
func (s *surveyed) rows(ctx context.Context, from Position, visit func(key string, row *Row) error) error {
	return s.Scan(from, func(row *Row) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		if row.Line <= s.Header.Line || blank(row.Cells) || slices.Equal(row.Cells, s.Header.Cells) {
			return nil
		}
		text, kind := row.cell(s.key)
		key := keyOf(text)
		// A stray separator shifts every later cell, so even an empty one too many counts.
		switch n, named := len(row.Cells), len(s.columns); {
		case n > named && !blank(row.Cells[named:]):
			return s.Fault(row.Line, "", "the row has a value beyond the header's %s; name its column, or quote a cell that holds the separator", plural.Of(named, "column"))
		case !s.Ragged && n != len(s.Header.Cells) && n != named:
			return s.Fault(row.Line, "Ragged", "the row has %s and the header has %d", plural.Of(n, "cell"), len(s.Header.Cells))
		case key == "" || kind == Broken:
			return s.Fault(row.Line, "", "the row has no key in %q; give it one, or remove it if it is no record", s.columns[s.key].header)
		}
		return visit(key, row)
	})
}

// keyOf spells a key as the lookups that name it are spelt.
func keyOf(text string) string { return strings.TrimSpace(text) }
