package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/internal/fold"
	"github.com/sfmove/sfmove/internal/suggest"
	"github.com/sfmove/sfmove/sobject"
)

// Table is the rows of one object, for [Records].
type Table struct {
	Schema *sobject.Schema
	// Records may differ in layout, but have only fields of the schema. Each
	// needs a Key, or else an Id to serve as one.
	Records []sobject.Record
}

// RecordSource is a [Source] of records held in memory.
type RecordSource struct {
	// ChunkRows is the most records in a chunk. Zero means 250,000.
	ChunkRows int

	name   string
	tables []Table
}

// Records returns a source of the tables, which must not change while it is
// read. It refuses a query with Where or Since. [In] on the field Id selects by Key,
// whether or not the schema has that field. A value that its field's type cannot
// hold is yielded as it is, so that a mapping rejects just that row.
func Records(name string, tables ...Table) *RecordSource {
	return &RecordSource{name: name, tables: tables}
}

// Name returns the name given to [Records].
func (s *RecordSource) Name() string { return s.name }

// Describe returns the schema of the object's table.
func (s *RecordSource) Describe(_ context.Context, object string) (*sobject.Schema, error) {
	t, err := s.table(object)
	return t.Schema, err
}

// Count returns how many records match.
func (s *RecordSource) Count(ctx context.Context, q Query) (int64, error) {
	var n int64
	err := s.scan(ctx, q, Chunk{}, func(reading.Projection, sobject.Record) error {
		n++
		return nil
	})
	return n, reading.About(q.Object, err)
}

// Chunks cuts the table by position. A query with [In] is not cut.
func (s *RecordSource) Chunks(ctx context.Context, q Query) ([]Chunk, error) {
	matching, err := s.Count(ctx, q)
	if err != nil {
		return nil, err
	}
	if q.In != nil {
		return []Chunk{{Rows: matching}}, nil
	}
	size := reading.Setting(s.ChunkRows, reading.ChunkRows)
	chunks := []Chunk{{Rows: min(size, matching)}}
	for at := size; at < matching; at += size {
		position := strconv.FormatInt(at, 10)
		chunks[len(chunks)-1].To = position
		chunks = append(chunks, Chunk{From: position, Rows: min(size, matching-at)})
	}
	return chunks, nil
}

// Read yields copies of a chunk's records, in the table's order.
func (s *RecordSource) Read(ctx context.Context, q Query, c Chunk) iter.Seq2[sobject.Record, error] {
	return reading.Stream(func(emit reading.Emitter) error {
		return reading.About(q.Object, s.scan(ctx, q, c, func(p reading.Projection, r sobject.Record) error {
			values := make([]sobject.Value, len(p.Fields))
			for i, f := range p.Fields {
				values[i] = r.Get(f.Name)
				if v, err := f.Canonical(values[i]); err == nil {
					values[i] = v
				}
			}
			return emit(p.Layout.Record(r.Key, values))
		}))
	})
}

func (s *RecordSource) table(object string) (Table, error) {
	var names []string
	for _, t := range s.tables {
		if t.Schema == nil {
			return Table{}, errors.New("a table has no schema")
		}
		if fold.Contains(names, t.Schema.Name) {
			return Table{}, fmt.Errorf("two tables are named %s", t.Schema.Name)
		}
		names = append(names, t.Schema.Name)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, object) }); i >= 0 {
		return s.tables[i], nil
	}
	return Table{}, &sobject.UnknownError{Object: object, Nearest: suggest.Nearest(object, names)}
}

// scan visits the matching records of a chunk, each with its Key set.
func (s *RecordSource) scan(ctx context.Context, q Query, c Chunk, visit func(reading.Projection, sobject.Record) error) error {
	if q.Where != "" {
		return errors.New("records in memory cannot be read with Where; filter them in the mapping")
	}
	if !q.Since.IsZero() {
		return reading.ErrSince
	}
	t, err := s.table(q.Object)
	if err != nil {
		return err
	}
	p, err := reading.Project(t.Schema, q.Fields)
	if err != nil {
		return err
	}
	matches, err := q.In.Matcher(t.Schema)
	if err != nil {
		return err
	}
	from, to, err := t.bounds(c)
	if err != nil {
		return err
	}
	checked := map[*sobject.Layout]bool{}
	for i := from; i < to && ctx.Err() == nil; i++ {
		r, err := t.record(i, checked)
		if err != nil {
			return fmt.Errorf("record %d: %w", i+1, err)
		}
		if !matches(r) {
			continue
		}
		if err := visit(p, r); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (t Table) bounds(c Chunk) (from, to int, err error) {
	from, fromErr := strconv.Atoi(cmp.Or(c.From, "0"))
	to, toErr := strconv.Atoi(cmp.Or(c.To, strconv.Itoa(len(t.Records))))
	if c.Span != (Span{}) || fromErr != nil || toErr != nil || from < 0 || from > to || to > len(t.Records) {
		return 0, 0, reading.ErrForeignChunk
	}
	return from, to, nil
}

// record returns a record with its Key set. A field outside the schema is an
// error, because no query could read it.
func (t Table) record(i int, checked map[*sobject.Layout]bool) (sobject.Record, error) {
	r := t.Records[i]
	if r.Key == "" {
		r.Key = reading.LongID(r.Get(reading.IDField).Text())
	}
	if r.Key == "" {
		return r, errors.New("it has neither a Key nor an Id")
	}
	if checked[r.Layout()] {
		return r, nil
	}
	for _, name := range r.Layout().Names() {
		if _, err := t.Schema.Field(name); err != nil && !strings.EqualFold(name, reading.IDField) {
			return r, err
		}
	}
	checked[r.Layout()] = true
	return r, nil
}
