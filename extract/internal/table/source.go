package table

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/internal/foreign"
	"github.com/sfmove/sfmove/internal/suggest"
	"github.com/sfmove/sfmove/sobject"
)

// ErrChanged refuses to read a chunk of files that are not as they were when it was cut.
var ErrChanged = errors.New("a file has changed since its reading began; get the object again")

// Source is an [extract.Source] of parts.
type Source struct {
	name    string
	target  Describer
	opts    Options
	objects []*object
	// targetRows is nil if the target can only describe.
	targetRows extract.Source
}

type object struct {
	Object
	// last holds the latest survey, or nil. Whoever takes it out may survey.
	last chan *survey
}

// New checks its arguments, and reads nothing yet.
func New(name string, target Describer, opts Options, objects []Object) (*Source, error) {
	switch {
	case name == "" || target == nil:
		return nil, errors.New("a source of files needs a name and a target to describe")
	case opts.Decimal != 0 && opts.Decimal != '.' && opts.Decimal != ',':
		return nil, errors.New("the decimal mark must be a point or a comma")
	case opts.Dates > MonthFirst:
		return nil, errors.New("the order of dates must be DayFirst or MonthFirst")
	case opts.FirstYear != 0 && (opts.FirstYear < 1700 || opts.FirstYear > 3900):
		return nil, errors.New("the first year must be from 1700 to 3900")
	}
	s := &Source{name: name, target: target, targetRows: rowsOf(target), opts: opts}
	for _, o := range objects {
		if _, err := s.object(o.Name); err == nil {
			return nil, fmt.Errorf("%s is listed twice", o.Name)
		}
		if o.Name == "" || len(o.Parts) == 0 {
			return nil, fmt.Errorf("the object %q needs a name and a file", o.Name)
		}
		last := make(chan *survey, 1)
		last <- nil
		s.objects = append(s.objects, &object{Object: o, last: last})
	}
	return s, nil
}

func (s *Source) object(name string) (*object, error) {
	var names []string
	for _, o := range s.objects {
		if strings.EqualFold(o.Name, name) {
			return o, nil
		}
		names = append(names, o.Name)
	}
	return nil, &sobject.UnknownError{Object: name, Nearest: suggest.Nearest(name, names)}
}

// current returns a survey of the object's files as they are now.
func (s *Source) current(ctx context.Context, name string) (*object, *survey, error) {
	o, err := s.object(name)
	if err != nil {
		return nil, nil, err
	}
	var last *survey
	select {
	case last = <-o.last:
		defer func() { o.last <- last }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	stamp, err := o.stamp()
	if err == nil && (last == nil || last.stamp != stamp) {
		last, err = s.survey(ctx, &o.Object, stamp)
	}
	return o, last, err
}

// Name returns the name that the source was given.
func (s *Source) Name() string { return s.name }

// Describe lists an object's columns. One that matches a field of the target has that
// field's name and type, and any other is text under its own name. The first call for an
// object reads its files through, and fails if anything in them is ambiguous.
func (s *Source) Describe(ctx context.Context, object string) (*sobject.Schema, error) {
	_, found, err := s.current(ctx, object)
	if err != nil {
		return nil, foreign.Vetted(err)
	}
	return found.schema, nil
}

// Count returns how many rows match. Only a query with In reads the files again.
func (s *Source) Count(ctx context.Context, q extract.Query) (n int64, err error) {
	r, err := s.prepare(ctx, q)
	if err == nil && q.In == nil {
		return r.rows, nil
	}
	if err == nil {
		err = r.read(ctx, extract.Chunk{}, func(sobject.Record) error { n++; return nil })
	}
	return n, reading.About(q.Object, err)
}

// Chunks cuts plain UTF-8 files by position. Any other file or sheet is one chunk.
func (s *Source) Chunks(ctx context.Context, q extract.Query) ([]extract.Chunk, error) {
	r, err := s.prepare(ctx, q)
	if err != nil {
		return nil, reading.About(q.Object, err)
	}
	var chunks []extract.Chunk
	for i, sheet := range r.sheets {
		for n, c := range sheet.cuts {
			chunk := extract.Chunk{From: place{r.stamp, i, c.from}.String()}
			if n+1 < len(sheet.cuts) {
				chunk.To = place{r.stamp, i, sheet.cuts[n+1].from}.String()
			}
			if q.In == nil {
				chunk.Rows = c.rows
			}
			chunks = append(chunks, chunk)
		}
	}
	return chunks, nil
}

// Read yields a chunk's rows in the order of the files. A cell that its field's type
// cannot hold is yielded as it is, so that a mapping rejects just that row.
func (s *Source) Read(ctx context.Context, q extract.Query, c extract.Chunk) iter.Seq2[sobject.Record, error] {
	return reading.Stream(func(emit reading.Emitter) error {
		r, err := s.prepare(ctx, q)
		if err == nil {
			err = r.read(ctx, c, emit)
		}
		return reading.About(q.Object, err)
	})
}

func (s *Source) prepare(ctx context.Context, q extract.Query) (r reader, err error) {
	switch {
	case q.Where != "":
		return r, errors.New("files cannot be read with Where; filter the rows in the mapping")
	case !q.Since.IsZero():
		return r, reading.ErrSince
	}
	r.source = s
	if r.object, r.survey, err = s.current(ctx, q.Object); err != nil {
		return r, err
	}
	p, err := reading.Project(r.schema, q.Fields)
	if r.layout, r.wide = p.Layout, p.Layout; err != nil || q.In == nil {
		return r, err
	}
	if r.matches, err = r.matcher(q.In); err == nil && r.layout.Index(q.In.Field) < 0 {
		r.wide, err = sobject.NewLayout(append(slices.Clone(r.layout.Names()), q.In.Field)...)
	}
	return r, err
}
