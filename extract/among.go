package extract

import (
	"context"
	"encoding/hex"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/sobject"
)

// listValues is the most values that [Among] puts in one [In].
const listValues = 10_000

// Among narrows a source to the rows whose field holds one of the values. It is [In] for
// millions: a [Sampler] is asked for 10,000 values at a time, and any other source is read through
// once. The set must no longer change. Two values that the field holds equal can bring a row twice.
func Among(source Source, field string, values *KeySet) Source {
	return &among{Source: source, field: field, values: values}
}

type among struct {
	Source
	field  string
	values *KeySet

	folding sync.Once
	folded  KeySet
}

// asks reports whether the source is given the values. If not, its rows are tested here.
func (a *among) asks(q Query) bool {
	_, indexed := a.Source.(Sampler)
	return q.In == nil && (indexed || a.values.Len() <= listValues)
}

func (a *among) Count(ctx context.Context, q Query) (total int64, err error) {
	if !a.asks(q) {
		schema, err := a.Describe(ctx, q.Object)
		if err != nil {
			return 0, err
		}
		q.Fields = []string{schema.Fields[0].Name} // none would mean all
		err = reading.Drain(Rows(ctx, a, q), func(sobject.Record) error { total++; return nil })
		return total, err
	}
	for q := range a.lists(q, "", "") {
		n, err := a.Source.Count(ctx, q)
		if total += n; err != nil {
			return 0, err
		}
	}
	return total, nil
}

func (a *among) Chunks(ctx context.Context, q Query) (chunks []Chunk, _ error) {
	if q.Rows = 0; !a.asks(q) {
		return a.Source.Chunks(ctx, q)
	}
	for q := range a.lists(q, "", "") {
		span := Span{Field: a.field}
		if chunks != nil {
			span.From = hex.EncodeToString([]byte(q.In.Values[0])) // as JSON keeps only UTF-8
			chunks[len(chunks)-1].Span.To = span.From
		}
		chunks = append(chunks, Chunk{Span: span, Rows: int64(len(q.In.Values))})
	}
	return chunks, nil
}

func (a *among) Read(ctx context.Context, q Query, c Chunk) iter.Seq2[sobject.Record, error] {
	return reading.Stream(func(emit reading.Emitter) error {
		if q.Rows = 0; !a.asks(q) {
			return a.sift(ctx, q, c, emit)
		}
		from, fromErr := hex.DecodeString(c.Span.From)
		to, toErr := hex.DecodeString(c.Span.To)
		if fromErr != nil || toErr != nil || c.From != "" || c.To != "" {
			return reading.About(q.Object, reading.ErrForeignChunk)
		}
		for q := range a.lists(q, string(from), string(to)) {
			if err := reading.Drain(a.Source.Read(ctx, q, Chunk{}), emit); err != nil {
				return err
			}
		}
		return nil
	})
}

// lists yields the query once for each list of the values in a range.
func (a *among) lists(q Query, from, to string) iter.Seq[Query] {
	return func(yield func(Query) bool) {
		var list []string
		ask := func() bool {
			q.In, q.Rows, list = &In{Field: a.field, Values: list}, 0, nil
			return yield(q)
		}
		for value := range a.values.between(from, to) {
			if list = append(list, value); len(list) == listValues && !ask() {
				return
			}
		}
		if list != nil {
			ask()
		}
	}
}

// sift reads all of one of the source's own chunks, and emits the rows that match.
func (a *among) sift(ctx context.Context, q Query, c Chunk, emit reading.Emitter) error {
	schema, err := a.Describe(ctx, q.Object)
	if err != nil {
		return err
	}
	p, err := reading.Project(schema, q.Fields)
	if err != nil {
		return reading.About(q.Object, err)
	}
	by, err := reading.Compare(schema, a.field)
	if err != nil {
		return reading.About(q.Object, err)
	}
	a.folding.Do(func() {
		for value := range by.Wanted(a.values.All()) {
			a.folded.Add(value)
		}
	})
	widened := !strings.EqualFold(a.field, reading.IDField) && p.Layout.Index(a.field) < 0
	if widened {
		q.Fields = append(slices.Clone(q.Fields), a.field)
	}
	return reading.Drain(a.Source.Read(ctx, q, c), func(r sobject.Record) error {
		if !a.folded.Has(by.Of(r)) {
			return nil
		}
		if widened {
			r = r.In(p.Layout)
		}
		return emit(r)
	})
}
