package folder

import (
	"context"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/sobject"
)

// manifest is a source whose rows name files.
type manifest struct {
	extract.Source

	dir string

	mu    sync.Mutex
	paths map[string]*paths // by lower-case object
}

// listing is an object whose rows name files.
type listing struct {
	schema *sobject.Schema
	// column holds the paths, in the wrapped source.
	column   string
	measures []sobject.Field
}

func holds(fields []sobject.Field, name string) bool {
	return slices.ContainsFunc(fields, func(f sobject.Field) bool { return strings.EqualFold(f.Name, name) })
}

// list leaves column empty if the object names no files.
func (m *manifest) list(ctx context.Context, object string) (listing, error) {
	inner, err := m.Source.Describe(ctx, object)
	fields := fileFields(object)
	if err != nil || fields == nil || !inner.Has(fields[0].Name) {
		return listing{schema: inner}, err
	}
	column, err := inner.Field(fields[0].Name)
	if err != nil || column.Type == sobject.TypeBase64 {
		return listing{schema: inner}, err
	}
	schema := *inner
	schema.Fields = append(slices.DeleteFunc(slices.Clone(inner.Fields), func(f sobject.Field) bool { return holds(fields, f.Name) }), fields...)
	return listing{&schema, column.Name, fields[1:]}, nil
}

// inner turns a query into one for the wrapped source, whose rows hold the path first.
func (l listing) inner(q extract.Query) (extract.Query, reading.Projection, error) {
	if l.column == "" {
		return q, reading.Projection{}, nil
	}
	if q.In != nil && holds(l.measures, q.In.Field) {
		return q, reading.Projection{}, fmt.Errorf("rows cannot be chosen by %s, which is measured on disk", q.In.Field)
	}
	p, err := reading.Project(l.schema, q.Fields)
	q.Fields = []string{l.column}
	for _, f := range p.Fields {
		if !holds(l.measures, f.Name) {
			q.Fields = append(q.Fields, f.Name)
		}
	}
	return q, p, err
}

// ask puts a query that yields no rows to the wrapped source.
func (m *manifest) ask[T any](ctx context.Context, q extract.Query, do func(context.Context, extract.Query) (T, error)) (none T, _ error) {
	l, err := m.list(ctx, q.Object)
	if err == nil {
		q, _, err = l.inner(q)
	}
	if err != nil {
		return none, reading.About(q.Object, err)
	}
	return do(ctx, q)
}

func (m *manifest) Describe(ctx context.Context, object string) (*sobject.Schema, error) {
	l, err := m.list(ctx, object)
	return l.schema, err
}

func (m *manifest) Count(ctx context.Context, q extract.Query) (int64, error) {
	return m.ask(ctx, q, m.Source.Count)
}

func (m *manifest) Chunks(ctx context.Context, q extract.Query) ([]extract.Chunk, error) {
	return m.ask(ctx, q, m.Source.Chunks)
}

func (m *manifest) Read(ctx context.Context, q extract.Query, c extract.Chunk) iter.Seq2[sobject.Record, error] {
	return reading.Stream(func(emit reading.Emitter) error {
		l, err := m.list(ctx, q.Object)
		if err != nil {
			return reading.About(q.Object, err)
		}
		inner, p, err := l.inner(q)
		if err != nil {
			return reading.About(q.Object, err)
		}
		if l.column == "" {
			return reading.DrainSource(m.Source.Read(ctx, q, c), emit)
		}
		root, err := os.OpenRoot(m.dir)
		if err != nil {
			return reading.About(q.Object, err)
		}
		defer root.Close()
		m.forget(q.Object)
		return reading.DrainSource(m.Source.Read(ctx, inner, c), func(r sobject.Record) error {
			name, values := m.locate(r.Values()[0].Text()), make([]sobject.Value, len(p.Fields))
			for i, f := range p.Fields {
				if values[i] = r.Get(f.Name); holds(l.measures, f.Name) {
					values[i] = measure(ctx, root, name, f.Name)
				}
			}
			if ctx.Err() != nil { // the checksum may be cut short
				return ctx.Err()
			}
			return emit(p.Layout.Record(r.Key, values))
		})
	})
}
