package extract_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/sobject"
)

// counted counts the reads of a source, and those that were given values.
type counted struct {
	extract.Source
	reads, lists atomic.Int64
}

func (w *counted) Read(ctx context.Context, q extract.Query, c extract.Chunk) iter.Seq2[sobject.Record, error] {
	if w.reads.Add(1); q.In != nil && len(q.In.Values) <= 10_000 {
		w.lists.Add(1)
	}
	return w.Source.Read(ctx, q, c)
}

type indexed struct {
	*counted
	extract.Sampler
}

func TestAmongGivesWhatInWould(t *testing.T) {
	records := make([]sobject.Record, 32_000)
	for i := range records {
		records[i] = record(fmt.Sprintf("k\xff%d", i), row{"Name": text(fmt.Sprint("Firm ", i/2)), "Staff": text(fmt.Sprint(i))})
	}
	plain := firms(records...)
	plain.ChunkRows = 20_000
	for _, tc := range []struct {
		field, format string
		values        int
		indexed       bool
		reads, lists  int64
	}{
		{"Id", "k\xff%d", 0, false, 0, 0},
		{"Id", "k\xff%d", 10_000, false, 1, 1},
		{"Id", "k\xff%d", 10_001, false, 2, 0},
		{"Id", "k\xff%d", 20_000, true, 2, 2},
		{"Id", "k\xff%d", 25_000, true, 3, 3},
		{"name", "FIRM %d", 12_000, false, 2, 0},
		{"name", "FIRM %d", 12_000, true, 2, 2},
	} {
		t.Run(fmt.Sprint(tc.field, tc.values, tc.indexed), func(t *testing.T) {
			values := &extract.KeySet{}
			for i := range tc.values {
				values.Add(fmt.Sprintf(tc.format, 3*i/2))
			}
			q := extract.Query{Object: "Firm", Fields: []string{"Staff"}}
			asked := q
			asked.In = &extract.In{Field: tc.field, Values: slices.Collect(values.All())}
			want := collect(t, extract.Rows(t.Context(), plain, asked))

			w := &counted{Source: plain}
			among := extract.Among(w, tc.field, values)
			if tc.indexed {
				among = extract.Among(indexed{counted: w}, tc.field, values)
			}
			chunks, err := among.Chunks(t.Context(), q)
			require.NoError(t, err)
			var got []sobject.Record
			for _, c := range shipped(t, chunks) {
				got = append(got, collect(t, among.Read(t.Context(), q, c))...)
			}
			assert.Equal(t, sortedKeys(want), sortedKeys(got))
			assert.False(t, slices.ContainsFunc(got, func(r sobject.Record) bool {
				return len(r.Values()) != 1 || "k\xff"+r.Get("Staff").Text() != r.Key
			}))
			assert.Equal(t, []int64{tc.reads, tc.lists}, []int64{w.reads.Load(), w.lists.Load()})

			assert.Len(t, collect(t, among.Read(t.Context(), q, extract.Chunk{})), len(want))
			n, err := among.Count(t.Context(), q)
			require.NoError(t, err)
			assert.Len(t, want, int(n))
		})
	}
}

func TestAmongKeepsAQuerysOwnInAndRefusesOthersChunks(t *testing.T) {
	among := extract.Among(numbered(10, 4), "Id", extract.KeySetOf("00001", "00005", "00009"))
	q := extract.Query{Object: "Firm", In: &extract.In{Field: "Id", Values: []string{"00005", "00006"}}}
	assert.Equal(t, []string{"00005"}, sortedKeys(collect(t, extract.Rows(t.Context(), among, q))))

	for _, c := range []extract.Chunk{{From: "4"}, {Span: extract.Span{Field: "Id", To: "no"}}} {
		assert.ErrorContains(t, failure(t, among.Read(t.Context(), extract.Query{Object: "Firm"}, c)), "not one of this source's")
	}
}
