// Package reading is what every source needs: checking a query against a schema,
// and streaming rows.
package reading

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sfmove/sfmove/internal/foreign"
	"github.com/sfmove/sfmove/sobject"
)

const (
	// IDField is the field by which In selects a row's Key.
	IDField = "Id"
	// ChunkRows is the default size of a chunk, and the largest that Salesforce
	// itself cuts.
	ChunkRows = 250_000
)

var (
	// ErrForeignChunk refuses a chunk that the source cannot have cut.
	ErrForeignChunk = errors.New("the chunk is not one of this source's")
	// ErrSince refuses a query with Since.
	ErrSince = errors.New("the source does not know when its rows changed, so it cannot be read with Since")
)

// Projection is a query's fields, checked against a schema.
type Projection struct {
	Fields []*sobject.Field
	Layout *sobject.Layout
}

// Project checks the names of a query's fields. None means all that can be read.
func Project(schema *sobject.Schema, names []string) (Projection, error) {
	var p Projection
	for _, name := range names {
		f, err := schema.Field(name)
		if err != nil {
			return p, err
		}
		if !readable(f) {
			return p, fmt.Errorf("%s is of type %s, which cannot be read as one value", f.Name, f.Type)
		}
		p.Fields = append(p.Fields, f)
	}
	if len(names) == 0 {
		for i := range schema.Fields {
			p.Fields = append(p.Fields, &schema.Fields[i])
		}
		p.Fields = slices.DeleteFunc(p.Fields, func(f *sobject.Field) bool { return !readable(f) })
	}
	spelt := make([]string, len(p.Fields))
	for i, f := range p.Fields {
		spelt[i] = f.Name
	}
	var err error
	p.Layout, err = sobject.NewLayout(spelt...)
	return p, err
}

func readable(f *sobject.Field) bool { return !f.Type.IsCompound() && f.Type != sobject.TypeBase64 }

// LongID returns the 18-character form of an ID, and any other key as it is.
func LongID(key string) string {
	if id, err := sobject.ParseID(key); err == nil {
		return string(id)
	}
	return key
}

// IsBlank reports whether an org would store text as null.
func IsBlank(text string) bool { return new(sobject.Field).Stored(sobject.Text(text)).IsBlank() }

// About names the object in an error, if there is one. Any part that others worded must have had [foreign.Mark].
func About(object string, err error) error {
	if err == nil {
		return nil
	}
	return foreign.Vetted(fmt.Errorf("reading %s: %w", object, err))
}

// Setting returns a size that the user chose, or else the default.
func Setting(chosen int, fallback int64) int64 {
	if chosen > 0 {
		return int64(chosen)
	}
	return fallback
}
