package staging

import (
	"context"
	"iter"
	"math"

	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/sobject"
)

const dropDryRun = "DROP VIEW IF EXISTS {dry_counts}; DROP VIEW IF EXISTS {dry_errors}; DROP VIEW IF EXISTS {dry_out}; " +
	"DROP TABLE IF EXISTS {dry_ids}; DROP TABLE IF EXISTS {dry_before}; "

// StartDryRun turns the table to a copy of its ID map, until [Table.EndDryRun]. What a
// load then does with it is written only there, and no job is logged.
func (t *Table) StartDryRun(ctx context.Context) error {
	t.setNames(true)
	return t.db.write(ctx, func(c *conn) error {
		if err := c.script(t.text(dropDryRun) + t.text(objectSQL) + t.text("; INSERT INTO {ids} SELECT * FROM {real_ids}")); err != nil {
			return err
		}
		return t.createTables(c)
	})
}

// UseDryRun turns the table to what a dry run left, if no Map or Put has come since.
func (t *Table) UseDryRun(ctx context.Context) error {
	dry, err := t.HasDryRun(ctx)
	t.setNames(dry)
	return err
}

// HasDryRun reports whether the stage holds a dry run's predictions for the object.
func (t *Table) HasDryRun(ctx context.Context) (dry bool, err error) {
	err = t.db.read(ctx, func(c *conn) error {
		kind, err := c.tx.Kind("dry_ids_" + t.label)
		dry = kind != ""
		return err
	})
	return dry, err
}

// EndDryRun discards any predictions, and turns the table back to its own ID map.
func (t *Table) EndDryRun(ctx context.Context) error {
	t.setNames(false)
	return t.db.write(ctx, func(c *conn) error { return c.script(t.text(dropDryRun)) })
}

// Changes yields the fields that the run which put the object has updated.
func (t *Table) Changes(ctx context.Context) iter.Seq2[load.Change, error] {
	// The inner limit ends each page between rows.
	const query = `SELECT i.slot, i.key, b.target_id, field, value, new_value FROM (
			SELECT slot, key FROM {ids} i WHERE written_in = ?1 AND created_in IS DISTINCT FROM ?1 AND slot > ?2
				AND EXISTS (SELECT 1 FROM {before} b WHERE b.run = ?1 AND b.slot = i.slot) ORDER BY slot LIMIT 100
		) i CROSS JOIN {before} b ON (b.run = ?1 AND b.slot = i.slot) ORDER BY i.slot, field`
	return flatten(t.pages(ctx, math.MaxInt32, query, []int64{t.PutRun}, func(r *row) (load.Change, error) {
		change := load.Change{Key: r.text(), ID: sobject.ID(r.text()), Field: r.text(), From: sobject.Text(r.text()), To: sobject.Text(r.text())}
		if id, err := change.To.ID(); err == nil && t.dry && match.Imaginary(id) {
			change.To = sobject.Value{}
		}
		return change, nil
	}))
}

// ChangeCounts counts, by field, the rows that the run which put the object has updated.
func (t *Table) ChangeCounts(ctx context.Context) (counts map[string]int64, err error) {
	counts = map[string]int64{}
	return counts, t.db.read(ctx, func(c *conn) error {
		return t.sql(c, "SELECT field, count(*) FROM {before} b CROSS JOIN {ids} i ON i.slot = b.slot WHERE run = ?1 AND written_in = ?1 GROUP BY field").
			int(t.PutRun).each(func(r *row) error {
			field := r.text()
			counts[field] = r.int()
			return nil
		})
	})
}

// Reject is a source row of which something was rejected, or refused by the org.
type Reject struct {
	Source sobject.Record
	// Reason has the reason of each such part.
	Reason string
}

// Rejects yields those rows, in the order of extraction.
func (t *Table) Rejects(ctx context.Context) iter.Seq2[Reject, error] {
	at := allOf(t.src)
	query := "SELECT _row, _reason, _key" + t.wideSrc().columns("") + t.text(` FROM (SELECT _row, (SELECT string_agg(reason, '; ' ORDER BY o._row) FROM {out} o
			WHERE (o._row = s._row OR o._row BETWEEN ?1 + s._row * ?2 AND ?1 + s._row * ?2 + ?2 - 1) AND outcome IN ('rejected', 'failed')) AS _reason
		FROM {src} s WHERE _row > ?3) reasons JOIN {src} USING (_row) WHERE _reason IS NOT NULL ORDER BY _row`)
	return flatten(t.db.pages(ctx, 200, query, []int64{firstPart, maxParts}, func(r *row) (Reject, error) {
		return Reject{Reason: r.text(), Source: r.record(t.src, at)}, nil
	}))
}
