package staging

import (
	"context"
	"errors"
	"iter"

	"github.com/sfmove/sfmove/stage/driver"

	"github.com/sfmove/sfmove/load"
)

// These are conditions on an entry i of the ID map. The epoch is argument 1.
const (
	isSettled = "i.outcome IN ('created', 'updated', 'unchanged', 'deleted') AND i.links IS NULL"
	isArrived = "i.epoch = ?1 AND i.outcome IN ('created', 'updated', 'unchanged')"
	isPending = "(i.epoch IS DISTINCT FROM ?1 OR i.outcome IS NULL)"
)

// StartPut readies the object for a run's Put. Outcomes of another run are void, and so
// are a dry run's.
func (t *Table) StartPut(ctx context.Context, run int64) error {
	return t.restart(ctx, func(c *conn) error {
		if t.PutRun == run {
			return nil
		}
		return t.sql(c, "UPDATE objects SET put_run = ?, epoch = epoch + 1 WHERE object = {object}").int(run).exec()
	})
}

// Reopen makes rows pending again: those that were waiting for something or, with
// all, every one that has not arrived whole. It rejects rows that share a key, and
// returns how many rows are pending.
func (t *Table) Reopen(ctx context.Context, all bool) (pending int64, err error) {
	t.indexed.Clear() // another process may have staged the rows
	if err := t.index(ctx, rowsByKey); err != nil {
		return 0, err
	}
	err = t.db.write(ctx, func(c *conn) error {
		return t.sql(c, `UPDATE {ids} AS i SET outcome = NULL WHERE epoch = ?1 AND outcome IS NOT NULL AND NOT (`+isSettled+`)
			AND (?2 = 1 OR outcome IN ('held', 'unknown') OR `+isArrived+`)`).int(t.epoch).bool(all).exec()
	})
	if err != nil {
		return 0, err
	}
	if err := t.rejectShared(ctx, "key", " source rows have this key"); err != nil {
		return 0, err
	}
	if err := t.rejectShared(ctx, "match", " source rows have this match key, by the target's rules of letter case"); err != nil {
		return 0, err
	}
	return t.count(ctx, `SELECT (SELECT count(*) FROM {row} WHERE outcome IS NULL) - (SELECT count(*) FROM {ids} i WHERE NOT `+isPending+`)`, t.epoch)
}

// rejectShared rejects every pending row whose value in a column another row has.
// Picking one of them would be a guess.
func (t *Table) rejectShared(ctx context.Context, column, reason string) error {
	shared := "(SELECT " + column + ", count(*) AS rows FROM {row} WHERE " + column + " IS NOT NULL GROUP BY 1 HAVING count(*) > 1) shared"
	// There are seldom any, and looking needs no turn at writing.
	if found, err := t.count(ctx, driver.Scan+"SELECT 1 FROM "+shared+" LIMIT 1"); err != nil || found == 0 {
		return err
	}
	return t.db.write(ctx, func(c *conn) error {
		return t.sql(c, driver.Scan+"UPDATE {row} AS r SET outcome = 'rejected', code = ?2, reason = shared.rows || ?3 FROM "+shared+`
			WHERE r.`+column+` = shared.`+column+` AND r.outcome IS NULL
				AND NOT EXISTS (SELECT 1 FROM {ids} i WHERE i.key = r.key AND NOT `+isPending+`)`).
			int(t.epoch).text(load.CodeDuplicateKey).text(reason).exec()
	})
}

// Mapped reports whether the ID map has ever given one of the object's rows an ID.
func (t *Table) Mapped(ctx context.Context) (bool, error) {
	n, err := t.count(ctx, "SELECT EXISTS (SELECT 1 FROM {ids} WHERE target_id IS NOT NULL)")
	return n > 0, err
}

// CutOptions says how [Table.Cut] makes batches.
type CutOptions struct {
	// Pending is what [Table.Reopen] returned.
	Pending int64
	// MaxWaves is as in [load.Shape.MaxWaves].
	MaxWaves int
	// Rows returns the most rows for each batch of a wave of the given size.
	Rows func(wave int64) int
}

// Cut adds [Put] units for the object's pending rows, and finishes the [Cut] unit.
// Parents go in earlier waves than their children. Within a wave, rows that lock
// one parent go in one batch, or in batches of one lane if they are too many.
// It returns how many rows each skewed parent has.
func (t *Table) Cut(ctx context.Context, u Unit, opts CutOptions) (skewed map[string]int64, err error) {
	skewed = map[string]int64{}
	if err := t.db.write(ctx, t.markGone); err != nil {
		return nil, err
	}
	// Sorting is most of the work, and needs only a reader, so the jobs of other objects go on meanwhile.
	return skewed, t.db.sort(ctx, opts.Pending, func(reader *conn) error {
		if err := t.assignWaves(reader, opts.MaxWaves); err != nil {
			return err
		}
		sizes, err := t.waveSizes(reader)
		if err != nil {
			return err
		}
		next, stop := iter.Pull2(t.sortPending(reader))
		defer stop()
		p, err, more := next()
		if err != nil {
			return err
		}
		err = t.db.writeRanked(ctx, t.rank, func(c *conn) error {
			cutter, err := t.newCutter(c, &batcher{kind: Put, sized: opts.Rows, skewed: skewed}, sizes, opts.Pending)
			for err == nil && more {
				if err = cutter.push(p); err == nil {
					p, err, more = next()
				}
			}
			if err != nil {
				return err
			}
			return cutter.finish(u)
		})
		if stop(); err != nil {
			return err
		}
		return reader.script("DROP TABLE waves")
	})
}

// pendingRow is a row to put. It has a key only if it has no slot yet.
type pendingRow struct {
	member
	wave      int
	lock, key string
}

func (t *Table) sortPending(c *conn) iter.Seq2[pendingRow, error] {
	return func(yield func(pendingRow, error) bool) {
		err := t.sql(c, driver.Scan+`SELECT coalesce(w.wave, 0), r.lock, r.row, r.size, i.slot, CASE WHEN i.slot IS NULL THEN r.key END
			FROM {row} r LEFT JOIN {ids} i USING (key) LEFT JOIN waves w USING (row)
			WHERE r.outcome IS NULL AND `+isPending+` ORDER BY 1, 2 NULLS FIRST, 3`).int(t.epoch).each(func(r *row) error {
			p := pendingRow{wave: int(r.int()), lock: r.text(), row: r.int(), size: int(r.int()), slot: r.int(), key: r.text()}
			if !yield(p, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(pendingRow{}, err)
		}
	}
}

var errStopped = errors.New("the caller stopped reading")

// cutter gives sorted rows their slots and their units.
type cutter struct {
	*batcher
	table    *Table
	conn     *conn
	sizes    map[int]int64
	lastSlot int64
	newSlot  *statement
}

func (t *Table) newCutter(c *conn, b *batcher, sizes map[int]int64, pending int64) (*cutter, error) {
	b.add = func(task Task) error { return addUnit(c, t.number, task) }
	lastSlot, err := t.sql(c, "SELECT max(slot) FROM {ids}").number()
	if err == nil && pending > max(manyRows, lastSlot/2) {
		if err = t.unindex(c, idsByTarget); err == nil && lastSlot == 0 {
			err = t.unindex(c, idsByKey)
		}
	}
	return &cutter{batcher: b, table: t, conn: c, sizes: sizes, lastSlot: lastSlot, newSlot: t.sql(c, "INSERT INTO {ids} (slot, key) VALUES (?, ?)")}, err
}

func (k *cutter) push(p pendingRow) error {
	if p.slot == 0 {
		k.lastSlot++
		p.slot = k.lastSlot
		if err := k.newSlot.int(p.slot).text(p.key).add(); err != nil {
			return err
		}
	}
	if p.wave != k.wave || k.rows == 0 {
		if err := k.startWave(p.wave, k.sizes[p.wave]); err != nil {
			return err
		}
	}
	return k.batcher.push(p.member, p.lock)
}

func (k *cutter) finish(u Unit) error {
	if err := k.flush(len(k.members)); err != nil {
		return err
	}
	if err := k.table.reindex(k.conn, idsByKey); err != nil {
		return err
	}
	return u.finish(k.conn)
}

// CutLinks adds [Link] units for the rows that have deferred lookups, and finishes
// the [Relink] unit, whose wave they take. Rows is as in [CutOptions]. It returns how many there are.
func (t *Table) CutLinks(ctx context.Context, u Unit, rows func(total int64) int) (total int64, err error) {
	const linked = " FROM {ids} i WHERE links IS NOT NULL AND " + isArrived
	// Verify needs this index, and now it can be built while the org is busy with other objects.
	if err := t.index(ctx, idsByTarget); err != nil {
		return 0, err
	}
	if total, err = t.count(ctx, "SELECT count(*)"+linked, t.epoch); err != nil {
		return 0, err
	}
	err = t.db.write(ctx, func(c *conn) error {
		b := batcher{kind: Link, rows: rows(total), among: total, wave: u.Wave, add: func(task Task) error {
			return addUnit(c, t.number, task)
		}}
		slots := t.sql(c, "SELECT slot"+linked+" AND slot > ?2 ORDER BY slot LIMIT ?3")
		for last, left := int64(0), total; left > 0; left -= readPage {
			var page []member
			err := slots.int(t.epoch).int(last).int(readPage).each(func(r *row) error {
				last = r.int()
				page = append(page, member{slot: last})
				return nil
			})
			for i := 0; err == nil && i < len(page); i++ {
				err = b.push(page[i], "")
			}
			if err != nil {
				return err
			}
		}
		if err := b.flush(len(b.members)); err != nil {
			return err
		}
		return u.finish(c)
	})
	return total, err
}
