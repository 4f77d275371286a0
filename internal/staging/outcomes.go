package staging

import (
	"context"
	"iter"

	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/sobject"
)

// Tally accounts for every extracted row of an object.
type Tally struct {
	Extracted int64
	// Added counts the further rows that a mapping made of them.
	Added int64
	// Rows counts the rows that have each outcome. They add up to those two.
	Rows map[load.Outcome]int64
	// Blank counts, by lookup, the rows that arrived without it because the parent
	// was not chosen, or because it may be blank.
	Blank map[string]int64
	// Unfilled counts, by field, the rows that still lack a deferred value.
	Unfilled map[string]int64
	// Replaced counts the rows that have each entry in [load.Result.Replaced].
	Replaced map[string]int64
}

// Tally counts the object's rows, and logs the counts under the run that put them.
func (t *Table) Tally(ctx context.Context) (Tally, error) {
	tally := Tally{Rows: map[load.Outcome]int64{}, Blank: map[string]int64{}, Unfilled: map[string]int64{}, Replaced: map[string]int64{}}
	err := t.db.read(ctx, func(c *conn) (err error) {
		tally.Extracted, err = t.sql(c, "SELECT sum(last - first + 1) FROM units WHERE object = {object} AND kind = 'map'").number()
		if err != nil {
			return err
		}
		if tally.Added, err = t.sql(c, "SELECT count(*) FROM {row} WHERE row >= ?").int(firstPart).number(); err != nil {
			return err
		}
		return t.sql(c, `SELECT outcome, blank, links, replaced FROM {ids} WHERE epoch = ? AND outcome IS NOT NULL
			UNION ALL SELECT outcome, NULL, NULL, NULL FROM {row} WHERE outcome IS NOT NULL`).int(t.epoch).each(tally.add)
	})
	if err != nil {
		return Tally{}, err
	}
	pending := tally.Extracted + tally.Added
	for _, n := range tally.Rows {
		pending -= n
	}
	if pending != 0 {
		tally.Rows[load.Pending] = pending
	}
	return tally, t.logCounts(ctx, tally)
}

func (tally *Tally) add(r *row) error {
	outcome := load.Outcome(r.text())
	if tally.Rows[outcome]++; !outcome.Arrived() {
		return nil
	}
	var result load.Result
	err := readShortfalls(r, &result)
	for _, field := range result.Blank {
		tally.Blank[field]++
	}
	for _, link := range result.Links {
		tally.Unfilled[link.Field]++
	}
	for _, user := range result.Replaced {
		tally.Replaced[user]++
	}
	return err
}

// readShortfalls reads the columns blank, links and replaced.
func readShortfalls(r *row, into *load.Result) (err error) {
	if into.Blank, err = fromJSON[string](r.raw()); err != nil {
		return err
	}
	if into.Links, err = fromJSON[load.Link](r.raw()); err != nil {
		return err
	}
	into.Replaced, err = fromJSON[string](r.raw())
	return err
}

// Unsettled returns the parents of the rows that still need something, by a mapped lookup or, for a row
// that the mapping rejected, by the source field that it comes from.
func (t *Table) Unsettled(ctx context.Context, lookup, origin string) (parents map[string]bool, err error) {
	column := func(table string, layout *sobject.Layout, name string) string {
		if layout.Index(name) < 0 {
			return "NULL"
		}
		return "(SELECT " + quote(name) + t.text(" FROM "+table+")")
	}
	query := "SELECT coalesce(" + column("{tgt} WHERE _row = o._row", t.tgt, lookup) + ", " + column("{src} WHERE _row = o._source_row", t.src, origin) +
		t.text(") FROM {out} o WHERE o.outcome NOT IN ('created', 'updated', 'unchanged', 'deleted', 'filtered') OR o.links IS NOT NULL")
	parents = map[string]bool{}
	return parents, t.db.read(ctx, func(c *conn) error {
		return c.sql(query).each(func(r *row) error { parents[r.text()] = true; return nil })
	})
}

func (t *Table) logCounts(ctx context.Context, tally Tally) error {
	if t.dry || t.PutRun == 0 || t.PutRun < t.GetRun {
		return nil
	}
	return t.db.write(ctx, func(c *conn) error {
		err := t.sql(c, "DELETE FROM log_counts WHERE run = ? AND object = {object}").int(t.PutRun).exec()
		for outcome, n := range tally.Rows {
			if err == nil {
				err = t.sql(c, "INSERT INTO log_counts VALUES (?, {object}, ?, ?)").int(t.PutRun).text(string(outcome)).int(n).exec()
			}
		}
		return err
	})
}

// Results yields what became of each mapped row, in the order of extraction.
func (t *Table) Results(ctx context.Context) iter.Seq2[load.Result, error] {
	return flatten(t.pages(ctx, readPage, "SELECT _row, "+resultColumns+" FROM {out} WHERE _row > ?1 ORDER BY _row", nil, readResult))
}

// Troubled is [Table.Results] for only the rows that went wrong, or that lack a deferred lookup.
func (t *Table) Troubled(ctx context.Context) iter.Seq2[load.Result, error] {
	return flatten(t.pages(ctx, readPage, "SELECT _row, "+resultColumns+` FROM {out} WHERE _row > ?1
		AND (outcome IN ('rejected', 'held', 'conflict', 'failed', 'unknown') OR outcome IN ('created', 'updated', 'unchanged') AND links IS NOT NULL)
		ORDER BY _row`, nil, readResult))
}

// resultColumns are those of the view out_ that readResult reads.
const resultColumns = "key, target_id, outcome, code, reason, blank, links, replaced"

func readResult(r *row) (load.Result, error) {
	result := load.Result{Key: r.text(), ID: sobject.ID(r.text()), Outcome: load.Outcome(r.text()), Code: r.text(), Reason: r.text()}
	if match.Imaginary(result.ID) {
		result.ID = ""
	}
	err := readShortfalls(r, &result)
	if !result.Outcome.Arrived() {
		result.Blank, result.Links, result.Replaced = nil, nil, nil
	}
	return result, err
}
