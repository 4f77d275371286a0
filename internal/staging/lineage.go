package staging

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/sfmove/sfmove/internal/fold"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// Trace is one row as it was got and mapped, with its outcome.
type Trace struct {
	load.Result
	// Source is unmasked. Mapped has no Key if the row did not pass Map.
	Source, Mapped sobject.Record
}

// Traces yields each row that was mapped and is meant to be in the target, with those of the given fields that it has.
func (t *Table) Traces(ctx context.Context, sourceFields, mappedFields []string) iter.Seq2[Trace, error] {
	const query = selectTrace + "outcome NOT IN ('filtered', 'deleted') AND _row > ? ORDER BY _row"
	src, tgt := narrowed(t.src, sourceFields), narrowed(t.tgt, mappedFields)
	return func(yield func(Trace, error) bool) {
		for found, err := range flatten(t.db.filledPages(ctx, readPage, t.text(query), nil, readTrace, t.recordsOf(src, tgt))) {
			if !yield(found.Trace, err) {
				return
			}
		}
	}
}

const selectTrace = "SELECT _row, _row, _source_row, " + resultColumns + " FROM {out} WHERE "

// tracedRow is a trace, with where its records are.
type tracedRow struct {
	Trace
	row, sourceRow int64
}

// readTrace reads a row of selectTrace after its first column.
func readTrace(r *row) (found tracedRow, err error) {
	found.row, found.sourceRow = r.int(), r.int()
	found.Result, err = readResult(r)
	return found, err
}

// recordsOf returns a function that gives traces their records. One query for both could have too many columns.
func (t *Table) recordsOf(src, tgt *sobject.Layout) func(*conn, []tracedRow) error {
	return func(c *conn, traces []tracedRow) error {
		rows, sourceRows := make([]int64, len(traces)), make([]int64, len(traces))
		for i := range traces {
			rows[i], sourceRows[i] = traces[i].row, traces[i].sourceRow
		}
		err := wide{t.wideSrc().name, src.Names()}.read(c, sourceRows, src, allOf(src), func(i int, r sobject.Record) { traces[i].Source = r })
		if err != nil {
			return err
		}
		return wide{t.wideTgt().name, tgt.Names()}.read(c, rows, tgt, allOf(tgt), func(i int, r sobject.Record) { traces[i].Mapped = r })
	}
}

// narrowed returns the fields of a layout that are among the given ones.
func narrowed(layout *sobject.Layout, fields []string) *sobject.Layout {
	names := slices.DeleteFunc(slices.Clone(layout.Names()), func(name string) bool {
		return !fold.Contains(fields, name)
	})
	narrow, _ := sobject.NewLayout(names...) // they were distinct already
	return narrow
}

// Lineage returns the rows that have a source key or a target ID, and those that were made of a row which has that key.
func (t *Table) Lineage(ctx context.Context, keyOrID string) (found []load.Lineage, err error) {
	id, _ := sobject.ParseID(keyOrID) // which is empty, and finds nothing, for any other text
	err = t.db.read(ctx, func(c *conn) error {
		const named = "(key IN (?1, ?2) OR key > ?1 || '#' AND key < ?1 || '$')"
		var keys []string
		err := t.sql(c, "SELECT key FROM {ids} WHERE "+named+" OR target_id = ?2 UNION SELECT key FROM {row} WHERE "+named+" ORDER BY 1").
			text(keyOrID).text(string(id)).each(func(r *row) error { keys = append(keys, r.text()); return nil })
		for i := 0; err == nil && i < len(keys); i++ {
			found, err = t.follow(c, keys[i], found)
		}
		return err
	})
	return found, err
}

// follow adds the lineage of each row that has a key.
func (t *Table) follow(c *conn, key string, found []load.Lineage) ([]load.Lineage, error) {
	l := load.Lineage{Object: t.name, Key: key}
	err := t.sql(c, `SELECT i.target_id, i.created_in, i.written_in, j.job, j.run, j.api, j.operation, j.remote_id, j.sent, j.ended
		FROM {ids} i LEFT JOIN log_jobs j ON j.job = CASE WHEN i.outcome = 'failed' THEN i.failed_by ELSE i.job END
		WHERE i.key = ?`).text(key).each(func(r *row) error {
		l.ID, l.CreatedIn, l.WrittenIn = sobject.ID(r.text()), r.int(), r.int()
		l.Job = load.Job{
			Number: r.int(), Run: r.int(), API: load.API(r.text()), Object: t.name, Operation: org.Operation(r.text()),
			Remote: r.text(), Sent: r.time(), Ended: r.time(),
		}
		return nil
	})
	var traces []tracedRow
	if err == nil && t.MapPrint != "" {
		err = t.sql(c, selectTrace+"key = ?").text(key).each(func(r *row) error {
			r.int()
			trace, err := readTrace(r)
			traces = append(traces, trace)
			return err
		})
	}
	if err != nil || traces == nil {
		return append(found, l), err
	}
	slices.SortFunc(traces, func(a, b tracedRow) int { return cmp.Compare(a.row, b.row) })
	err = t.recordsOf(t.src, t.tgt)(c, traces)
	for _, trace := range traces {
		trace.ID = l.ID
		l.Result, l.Source, l.Mapped, l.Run = trace.Result, trace.Source, trace.Mapped, t.PutRun
		found = append(found, l)
	}
	return found, err
}
