package extract

import (
	"context"
	"iter"
	"time"

	"github.com/sfmove/sfmove/sobject"
)

// Source is somewhere that rows come from. It must be safe for concurrent use.
type Source interface {
	// Name is the source's identity, the same in every process. A row is known
	// by this name and its key.
	Name() string
	// Describe returns an object's schema, which the caller must not change.
	// An unknown object is a [*sobject.UnknownError].
	Describe(ctx context.Context, object string) (*sobject.Schema, error)
	// Count returns how many rows the query matches now.
	Count(ctx context.Context, q Query) (int64, error)
	// Chunks cuts the query into parts that together hold each row once.
	Chunks(ctx context.Context, q Query) ([]Chunk, error)
	// Read yields the rows of one chunk of the query, in no set order. The
	// records share one layout, in the order of the query's fields, have their
	// Key set and canonical values, and may be kept. An error ends the
	// sequence. Each walk of the sequence reads the source again.
	Read(ctx context.Context, q Query, c Chunk) iter.Seq2[sobject.Record, error]
}

// Clock is a [Source] that stamps its rows when they change.
type Clock interface {
	// Now returns the time by the clock that [Query.Since] goes by. It may be a
	// little behind, and is never ahead.
	Now(ctx context.Context) (time.Time, error)
}

// Sampler is a [Source] that can pick a few rows without reading them all.
type Sampler interface {
	// Sample returns the keys of n of the query's rows, or of all if there are
	// fewer. They are the same each time while the data is the same.
	Sample(ctx context.Context, q Query, n int) ([]string, error)
}

// Query says which rows and fields of one object to read. Names ignore letter
// case, and an unknown one is a [*sobject.UnknownError].
type Query struct {
	Object string
	// Fields lists the fields to read. Empty means all that are neither
	// compound nor binary; those cannot be read.
	Fields []string
	// Where is a condition in the source's own language, written by the
	// programmer: never build it from other people's text. It is a hard limit,
	// which nothing else in the query or a chunk widens.
	Where string
	// In, if set, narrows the rows further.
	In *In
	// Since, if set, keeps only the rows changed at or after it, by the source's
	// [Clock]. An org goes by SystemModstamp, or else LastModifiedDate or
	// CreatedDate, to the second. A source that cannot tell refuses the query.
	Since time.Time
	// Rows is how many rows the query matches, if the caller has just counted
	// them, and saves counting again. Zero means unknown. A wrong number can
	// cost time, and never changes which rows are read.
	Rows int64
}

// Chunk is a part of a query that can be read alone, more than once, and in
// another process: it survives a round trip through JSON. The zero Chunk is the
// whole query.
type Chunk struct {
	// From is the first position in the chunk, and To the first after it, in
	// terms that only the source knows. An empty one leaves that end open.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Span, if set, narrows the chunk to some values of one field.
	Span Span `json:"span,omitzero"`
	// Rows is about how many rows the chunk held when it was cut.
	Rows int64 `json:"rows,omitempty"`
}

// Span is a range of a field's values, as [NumberRanges] cuts them.
type Span struct {
	Field string `json:"field"`
	// From is the lowest value in the span, and To the first above it. An empty
	// one leaves that end open.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Null makes it the span of the rows with no value, which no other holds.
	Null bool `json:"null,omitempty"`
}
