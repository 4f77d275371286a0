package staging

import (
	"context"
	"iter"

	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/sobject"
)

// Written is an object that a run wrote to.
type Written struct {
	Run    int64
	Object string
	// Undone says that an Undo has been through all its rows, and Spared that it left
	// some, which nobody has yet chosen to go past.
	Undone, Spared bool
}

// Written lists what each run wrote to, or may have: newest run first, and its objects
// in the order in which it began them.
func (db *DB) Written(ctx context.Context) (written []Written, err error) {
	err = db.read(ctx, func(c *conn) error {
		return c.sql(`SELECT run, name, u.run IS NOT NULL, spared FROM (SELECT run, object, min(job) AS first FROM log_jobs
				WHERE purpose IN ('load', 'sweep') AND (applied > 0 OR job IN (SELECT job FROM open_jobs)) GROUP BY 1, 2) w
			JOIN objects USING (object) LEFT JOIN log_undone u USING (run, object) ORDER BY run DESC, first`).each(func(r *row) error {
			written = append(written, Written{Run: r.int(), Object: r.text(), Undone: r.bool(), Spared: r.bool()})
			return nil
		})
	})
	return written, err
}

// Unsettle voids the outcomes of every object, for when rows are about to be taken
// from the target. The next Put compares them all again, and the next Get takes all rows.
func (j *Journal) Unsettle(ctx context.Context) error {
	return j.db.write(ctx, func(c *conn) error {
		if err := c.script("UPDATE objects SET put_run = NULL, watermark = NULL, epoch = epoch + 1"); err != nil {
			return err
		}
		for _, t := range j.tables {
			if err := t.load(c); err != nil {
				return err
			}
		}
		return nil
	})
}

// UndoTally accounts for what a run did to one object.
type UndoTally struct {
	// Fates counts the rows that have each fate.
	Fates map[load.Fate]int64
	// Unanswered counts writes that the org may yet apply, and Lost the rows that the
	// run deleted, which nothing brings back.
	Unanswered, Lost int64
}

// UndoTally counts the fates of a run's rows.
func (t *Table) UndoTally(ctx context.Context, run int64) (tally UndoTally, err error) {
	tally.Fates = map[load.Fate]int64{}
	err = t.db.read(ctx, func(c *conn) error {
		err := t.sql(c, "SELECT fate, count(*) FROM log_undo WHERE run = ? AND object = {object} GROUP BY fate").int(run).each(func(r *row) error {
			fate := load.Fate(r.text())
			tally.Fates[fate] = r.int()
			return nil
		})
		if err != nil {
			return err
		}
		return t.sql(c, `SELECT sum(unanswered), sum(applied) FILTER (WHERE operation IN ('delete', 'hardDelete'))
			FROM log_jobs LEFT JOIN open_jobs USING (job) WHERE run = ? AND object = {object} AND purpose IN ('load', 'sweep')`).int(run).each(func(r *row) error {
			tally.Unanswered, tally.Lost = r.int(), r.int()
			return nil
		})
	})
	return tally, err
}

// FinishUndo notes that an Undo has been through all of a run's rows of the object, and
// so has gone past whatever was spared of later runs.
func (t *Table) FinishUndo(ctx context.Context, run int64, spared bool) error {
	return t.db.write(ctx, func(c *conn) error {
		if err := c.sql("UPDATE log_undone SET spared = NULL WHERE run > ?").int(run).exec(); err != nil {
			return err
		}
		return t.sql(c, "INSERT INTO log_undone VALUES (?, {object}, ?) ON CONFLICT (run, object) DO UPDATE SET spared = excluded.spared").
			int(run).bool(spared).exec()
	})
}

// Fates yields what the last Undo, or dry run of one, decided for a run's rows.
func (t *Table) Fates(ctx context.Context, run int64) iter.Seq2[load.Undone, error] {
	const query = "SELECT slot, slot, key, target_id, fate, reason FROM log_undo WHERE run = ?1 AND object = {object} AND slot > ?2 ORDER BY slot"
	return flatten(t.pages(ctx, readPage, query, []int64{run}, func(r *row) (load.Undone, error) {
		return load.Undone{Slot: r.int(), Key: r.text(), ID: sobject.ID(r.text()), Fate: load.Fate(r.text()), Reason: r.text()}, nil
	}))
}
