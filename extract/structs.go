package extract

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync/atomic"

	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/internal/foreign"
	"github.com/sfmove/sfmove/internal/structs"
	"github.com/sfmove/sfmove/sobject"
)

// StructTable is the rows of one object, for [Structs]. [Slice] and [Seq] make one.
type StructTable struct {
	schema *sobject.Schema
	walk   func(context.Context, reading.Emitter) error
	err    error
}

// Slice returns a table of structs, which must not change while it is read.
func Slice[T any](object string, rows []T) StructTable {
	return Seq(object, func(context.Context) iter.Seq2[T, error] {
		return func(yield func(T, error) bool) {
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
		}
	})
}

// Seq returns a table of the structs that a sequence yields, and holds one at a
// time. A migration counts, reads and counts again, so open is called several
// times, maybe at once, and must start from the first row each time.
func Seq[T any](object string, open func(context.Context) iter.Seq2[T, error]) StructTable {
	codec, err := structs.For[T]()
	if err != nil {
		return StructTable{err: fmt.Errorf("%s: %w", object, err)}
	}
	schema, err := keyedSchema(object, codec.Fields(), codec.Key())
	var hadRows atomic.Bool
	return StructTable{schema: schema, err: err, walk: func(ctx context.Context, emit reading.Emitter) error {
		n, expected := 0, hadRows.Load()
		for row, err := range open(ctx) {
			n++
			hadRows.Store(true)
			if err != nil {
				return fmt.Errorf("row %d: %w", n, foreign.Mark(err))
			}
			r, err := codec.Record(&row)
			if err != nil {
				return fmt.Errorf("row %d: %w", n, err)
			}
			if err := errors.Join(ctx.Err(), emit(r)); err != nil {
				return err
			}
		}
		if n == 0 && expected && ctx.Err() == nil {
			return errors.New("the sequence had rows and now has none; it must start again each time that it is opened")
		}
		return ctx.Err()
	}}
}

// keyedSchema returns a schema in which the field Id is the key.
func keyedSchema(object string, fields []sobject.Field, key string) (*sobject.Schema, error) {
	schema := &sobject.Schema{Name: object, Queryable: true, Fields: fields}
	switch {
	case key == "":
		return nil, fmt.Errorf(`%s has no key: name a field Id, or tag one sf:",key"`, object)
	case !schema.Has(reading.IDField):
		schema.Fields = append(schema.Fields, sobject.Field{Name: reading.IDField, Type: sobject.TypeString})
	case !strings.EqualFold(key, reading.IDField):
		return nil, fmt.Errorf("%s: the field Id stands for the key, %s, so give the other a new name", object, key)
	}
	return schema, nil
}

// StructSource is a [Source] of Go structs.
type StructSource struct {
	// schemas has no rows. It finds objects and refuses queries.
	schemas *RecordSource
	walks   map[*sobject.Schema]func(context.Context, reading.Emitter) error
}

// Structs returns a source of slices and sequences of structs. It refuses a query
// with Where or Since.
//
// Each exported field is read, as are those of embedded structs. A tag names it and
// gives options:
//
//	Number  int       `sf:",key"`            // identifies the row; the default is the field Id
//	Surname string    `sf:"LastName"`
//	Company *int      `sf:"AccountId"`       // a lookup holds its parent's key
//	Born    time.Time `sf:"Birthdate,date"`  // the day in the time's own zone
//	Phone   string    `sf:",omitempty"`      // absent when zero, so a load leaves it alone
//	Secret  string    `sf:"-"`               // not read
//
// A field can be a string, bool, integer, float, [time.Time], apd.Decimal,
// [sobject.Value] or encoding.TextMarshaler, or a pointer to or [database/sql.Null]
// of one. Nil, the empty string and the zero time are null. A row whose key is null
// has an empty Key, and a migration rejects it.
func Structs(name string, tables ...StructTable) (*StructSource, error) {
	s := &StructSource{schemas: Records(name), walks: map[*sobject.Schema]func(context.Context, reading.Emitter) error{}}
	for _, t := range tables {
		if t.err != nil {
			return nil, t.err
		}
		s.schemas.tables, s.walks[t.schema] = append(s.schemas.tables, Table{Schema: t.schema}), t.walk
	}
	return s, nil
}

// Name returns the name given to [Structs].
func (s *StructSource) Name() string { return s.schemas.Name() }

// Describe returns the struct's fields, and the field Id for its key.
func (s *StructSource) Describe(ctx context.Context, object string) (*sobject.Schema, error) {
	return s.schemas.Describe(ctx, object)
}

// Count walks the rows, and returns how many match.
func (s *StructSource) Count(ctx context.Context, q Query) (n int64, err error) {
	err = reading.Drain(s.Read(ctx, q, Chunk{}), func(sobject.Record) error {
		n++
		return nil
	})
	return n, err
}

// Chunks returns one chunk, since a sequence has only one place to start.
func (s *StructSource) Chunks(ctx context.Context, q Query) ([]Chunk, error) {
	if _, err := s.schemas.Count(ctx, q); err != nil {
		return nil, err
	}
	return []Chunk{{Rows: q.Rows}}, nil
}

// Read yields a record for each struct that matches, in order.
func (s *StructSource) Read(ctx context.Context, q Query, c Chunk) iter.Seq2[sobject.Record, error] {
	return reading.Stream(func(emit reading.Emitter) error {
		if _, err := s.schemas.Count(ctx, q); err != nil {
			return err
		}
		if c != (Chunk{Rows: c.Rows}) {
			return reading.About(q.Object, reading.ErrForeignChunk)
		}
		return reading.About(q.Object, s.scan(ctx, q, emit))
	})
}

func (s *StructSource) scan(ctx context.Context, q Query, emit reading.Emitter) error {
	schema, err := s.Describe(ctx, q.Object)
	if err != nil {
		return err
	}
	p, err := reading.Project(schema, q.Fields)
	if err != nil {
		return err
	}
	matches, err := q.In.Matcher(schema)
	if err != nil {
		return err
	}
	id := p.Layout.Index(reading.IDField)
	return s.walks[schema](ctx, func(r sobject.Record) error {
		if !matches(r) {
			return nil
		}
		if r = r.In(p.Layout); id >= 0 {
			r.Values()[id] = sobject.Text(r.Key)
		}
		return emit(r)
	})
}
