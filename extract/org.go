package extract

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// defaultBulkRows is about where Bulk's higher rate has paid for the seconds
// that even the smallest job takes.
const defaultBulkRows = 20_000

// OrgSource is a [Source] that reads an org. Set its fields before first use.
type OrgSource struct {
	// BulkRows is the size from which a chunk is read by Bulk API 2.0 rather
	// than REST. Zero means 20,000.
	BulkRows int
	// ChunkRows is the most rows that a chunk holds when it is cut. Zero means
	// 250,000.
	ChunkRows int
	// Chunkers says how to cut particular objects, by name. The rest are cut into
	// [IDRanges].
	Chunkers map[string]Chunker

	conn *org.Conn
}

// Org returns a source that reads through conn. Its [Query.Where] is a SOQL
// condition.
func Org(conn *org.Conn) *OrgSource { return &OrgSource{conn: conn} }

// Conn returns the connection given to [Org].
func (s *OrgSource) Conn() *org.Conn { return s.conn }

// Name returns the org's ID.
func (s *OrgSource) Name() string { return string(s.conn.Info().ID) }

// Describe returns the object's schema as the connected user sees it.
func (s *OrgSource) Describe(ctx context.Context, object string) (*sobject.Schema, error) {
	return s.conn.Describe(ctx, object)
}

// Now asks the org for its time, by a request that spends no quota.
func (s *OrgSource) Now(ctx context.Context) (time.Time, error) {
	if err := s.conn.Do(ctx, org.Request{Path: "/services/data/"}); err != nil {
		return time.Time{}, err
	}
	return s.conn.Now(), nil
}

// Sample returns the query's n lowest IDs, in order.
func (s *OrgSource) Sample(ctx context.Context, q Query, n int) ([]string, error) {
	sel, err := s.selection(ctx, q, Chunk{})
	if err != nil || n <= 0 {
		return nil, reading.About(q.Object, err)
	}
	var keys []string
	err = s.eachSplit(ctx, sel.keys().ordered(idField, ascending, n), func(parts []selection) error {
		for _, part := range parts {
			rows := part.rest(ctx)
			if part.room() < 0 {
				rows = part.bulk(ctx)
			}
			for r, err := range rows {
				if err != nil {
					return err
				}
				keys = append(keys, strings.Clone(r.Key)) // and let go of its page
			}
			slices.Sort(keys)
			keys = keys[:min(n, len(keys))]
		}
		return nil
	})
	return keys, reading.About(q.Object, err)
}

// Count asks the org how many rows match, whatever [Query.Rows] says.
func (s *OrgSource) Count(ctx context.Context, q Query) (int64, error) {
	sel, err := s.selection(ctx, q, Chunk{})
	if err != nil {
		return 0, reading.About(q.Object, err)
	}
	var total atomic.Int64
	err = s.eachSplit(ctx, sel.keys(), func(parts []selection) error {
		return reading.Each(ctx, parts, func(ctx context.Context, _ int, part selection) error {
			n, err := part.count(ctx)
			total.Add(n)
			return err
		})
	})
	if err != nil {
		return 0, reading.About(q.Object, err)
	}
	return total.Load(), nil
}

// Chunks cuts the query by the object's [Chunker]. There is always at least one
// chunk, and the outer ones are open-ended. A query that fits in one costs a
// count, or nothing if it has [Query.Rows]; a larger one costs a few small
// requests per chunk. A query with [In] is cut only into ranges of up to 50,000 IDs, and
// one with a Where too long for a URL not at all.
func (s *OrgSource) Chunks(ctx context.Context, q Query) (chunks []Chunk, err error) {
	defer func() { err = reading.About(q.Object, err) }()
	sel, err := s.selection(ctx, q, Chunk{})
	if err != nil {
		return nil, err
	}
	chunker, err := s.chunker(ctx, sel.schema.Name)
	if err != nil {
		return nil, err
	}
	rows, size := max(q.Rows, 0), reading.Setting(s.ChunkRows, reading.ChunkRows)
	switch sel = sel.keys(); {
	case sel.listedBy() != "" || !sel.cuttable():
		return []Chunk{{Rows: rows}}, nil
	case sel.in != nil:
		return sel.in.chunks(rows, min(size, chunkIDs)), nil
	}
	if rows == 0 {
		if rows, err = sel.count(ctx); err != nil {
			return nil, err
		}
	}
	return chunker.chunks(ctx, sel, rows, size)
}

// Read yields the rows of a chunk. Key is the 18-character Id, whether or not
// the query lists that field. A chunk that times out is read in parts.
func (s *OrgSource) Read(ctx context.Context, q Query, c Chunk) iter.Seq2[sobject.Record, error] {
	if c == (Chunk{}) {
		c.Rows = q.Rows
	}
	return reading.Stream(func(emit reading.Emitter) error {
		sel, err := s.selection(ctx, q, c)
		if err != nil {
			return reading.About(q.Object, err)
		}
		large := q.In == nil && sel.listedBy() == "" && c.Rows >= reading.Setting(s.BulkRows, defaultBulkRows)
		return reading.About(q.Object, s.eachSplit(ctx, sel, func(parts []selection) error {
			return reading.Merge(ctx, parts, emit, func(ctx context.Context, part selection, emit reading.Emitter) error {
				return part.read(ctx, large, emit)
			})
		}))
	})
}
