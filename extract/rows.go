package extract

import (
	"context"
	"iter"

	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/internal/foreign"
	"github.com/sfmove/sfmove/sobject"
)

// Rows yields every row of a query, in no set order, reading a few chunks at
// once. Records may be kept. An error ends the sequence, and when the loop ends
// for any reason, all reading has stopped. Each walk reads the source again.
func Rows(ctx context.Context, source Source, q Query) iter.Seq2[sobject.Record, error] {
	if s, ok := source.(*OrgSource); ok && q.In != nil {
		return s.Read(ctx, q, Chunk{}) // which has a few requests running already
	}
	return reading.Stream(func(emit reading.Emitter) error {
		chunks, err := source.Chunks(ctx, q)
		if err != nil {
			return foreign.FromSource(err)
		}
		return reading.Merge(ctx, chunks, emit, func(ctx context.Context, c Chunk, emit reading.Emitter) error {
			return reading.DrainSource(source.Read(ctx, q, c), emit)
		})
	})
}

// Distinct returns the values that the query's rows have in one field, leaving out blanks.
func Distinct(ctx context.Context, source Source, q Query, field string) (*KeySet, error) {
	values := &KeySet{}
	q.Fields = []string{field}
	return values, reading.Drain(Rows(ctx, source, q), func(r sobject.Record) error {
		if text := r.Values()[0].Text(); text != "" {
			values.Add(text)
		}
		return nil
	})
}
