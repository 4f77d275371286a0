package staging

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/sfmove/sfmove/internal/guarded"
	"github.com/sfmove/sfmove/internal/plural"
	"github.com/sfmove/sfmove/stage/driver"

	"github.com/sfmove/sfmove/sobject"
)

// StartGet discards the object's rows, and adds the [Split] unit that begins
// getting the given fields anew. The ID map stays. At is the time now and since the
// earliest change that is taken, by the source's clock; either can be zero.
func (t *Table) StartGet(ctx context.Context, run int64, fingerprint string, fields []string, at, since time.Time) error {
	return t.restart(ctx, func(c *conn) error {
		if err := t.dropMapped(c); err != nil {
			return err
		}
		if err := (wide{"src_" + t.label, fields}).replace(c); err != nil {
			return err
		}
		err := c.script(t.text("DELETE FROM units WHERE object = {object}"))
		if err != nil {
			return err
		}
		err = t.sql(c, "UPDATE objects SET get_run = ?, get_print = ?, src_fields = ?, got_at = ?, since = ? WHERE object = {object}").
			int(run).text(fingerprint).text(toJSON(fields)).time(at).time(since).exec()
		if err != nil {
			return err
		}
		return addUnit(c, t.number, Task{Kind: Split})
	})
}

// ResumeGet discards the pages of chunks that were not got to their end, so that
// each can be got again from its start.
func (t *Table) ResumeGet(ctx context.Context) error { return t.dropPages(ctx, 0) }

// RestartGet is [Table.ResumeGet] for one [Get] unit. Whoever is mapping one of its pages loses the lease.
func (t *Table) RestartGet(ctx context.Context, get Unit) error { return t.dropPages(ctx, get.ID) }

func (t *Table) dropPages(ctx context.Context, get int64) error {
	const partial = `FROM units WHERE object = {object}
		AND parent IN (SELECT unit FROM units WHERE object = {object} AND done IS NULL AND ?1 IN (0, unit))`
	return t.db.write(ctx, func(c *conn) error {
		tables := t.wideSrc().parts(c)
		if t.MapPrint != "" && t.origins == nil {
			tables = append(tables, t.wideTgt().parts(c)...)
		}
		deletes := []string{t.text("DELETE FROM {row} WHERE row"), t.text("DELETE FROM {tree} WHERE row")}
		for _, w := range tables {
			deletes = append(deletes, "DELETE FROM "+w.table()+" WHERE _row")
		}
		if err := t.sql(c, "UPDATE leases SET token = token + 1 WHERE unit IN (SELECT unit "+partial+")").int(get).exec(); err != nil {
			return err
		}
		var pages [][2]int64
		err := t.sql(c, "DELETE "+partial+" RETURNING first, last").int(get).each(func(r *row) error {
			pages = append(pages, [2]int64{r.int(), r.int()})
			return nil
		})
		for _, statement := range deletes {
			remove := c.sql(statement + " BETWEEN ? AND ?")
			for _, p := range pages {
				err = cmp.Or(err, remove.int(p[0]).int(p[1]).add(), remove.int(partsOf(p[0])).int(partsOf(p[1]+1)-1).add())
			}
		}
		return err
	})
}

// Got is some records that a [Get] unit has read, which have the fields given to [Table.StartGet], in that order.
type Got struct {
	Records []sobject.Record
	// Mapped, unless nil, is what [Table.SaveMapped] would be given for them.
	Mapped []Mapped
}

// PageSize returns the most rows and bytes of a page, which is stored in one transaction and mapped as one unit.
func (db *DB) PageSize() (rows, bytes int) {
	const rowBytes = 2 << 10
	return db.traits.PageRows, db.traits.PageRows * rowBytes
}

// AddPages stores each page with its [Map] unit, and then calls added. It reads a page while the one before is
// stored, so that an object which is loaded early never loses its turn to one that can wait. It
// reads none while the one before waits for its turn, which would only take memory.
func (t *Table) AddPages(ctx context.Context, get Unit, read func(context.Context) iter.Seq2[Got, error], added func(Got)) error {
	group, ctx := guarded.WithContext(ctx)
	group.Go(func() error {
		for page, err := range read(ctx) {
			if err != nil {
				return err
			}
			for i := 0; t.origins != nil && i < len(page.Mapped); i++ {
				page.Mapped[i].Record = sobject.Record{} // which is not stored, and the turn can be long in coming
			}
			turn, storing := t.db.turns.join(t.rank), make(chan struct{})
			group.Go(func() error {
				err := t.db.writeInTurn(ctx, turn, func(c *conn) error { close(storing); return t.addPage(c, get, page) })
				if err == nil {
					added(page)
				}
				return err
			})
			select {
			case <-storing:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		return nil
	})
	return group.Wait()
}

func (t *Table) addPage(c *conn, get Unit, page Got) error {
	first, err := t.sql(c, `INSERT INTO units (object, kind, parent, first, last, done)
		SELECT {object}, 'map', ?, coalesce(max(last), 0) + 1, coalesce(max(last), 0) + ?, ? FROM units WHERE object = {object} AND kind = 'map'
		RETURNING first`).int(get.ID).int(int64(len(page.Records))).bool(page.Mapped != nil).number()
	if err != nil {
		return err
	}
	insert := t.wideSrc().inserter(c)
	for i, r := range page.Records {
		if r.Layout().Len() != t.src.Len() {
			return fmt.Errorf("the source gave %s of %s, and was asked for %d", plural.Of(r.Layout().Len(), "field"), t.name, t.src.Len())
		}
		if err := insert(first+int64(i), r); err != nil {
			return err
		}
	}
	return t.saveMapped(c, first, page.Mapped)
}

// Pages counts the rows that have been got, and those of them that are still to be mapped.
func (t *Table) Pages(ctx context.Context) (got, unmapped int64, err error) {
	err = t.db.read(ctx, func(c *conn) error {
		return t.sql(c, `SELECT sum(last - first + 1), sum(last - first + 1) FILTER (WHERE done IS NULL)
			FROM units WHERE object = {object} AND kind = 'map'`).each(func(r *row) error { got, unmapped = r.int(), r.int(); return nil })
	})
	return got, unmapped, err
}

// Rows yields the rows that were got.
func (t *Table) Rows(ctx context.Context) iter.Seq2[sobject.Record, error] {
	at := allOf(t.src)
	query := "SELECT _row, _key" + t.wideSrc().columns("") + t.text(" FROM {src} WHERE _row > ? ORDER BY _row")
	return flatten(t.db.pages(ctx, 200, query, nil, func(r *row) (sobject.Record, error) { return r.record(t.src, at), nil }))
}

// allOf returns every position of a layout.
func allOf(layout *sobject.Layout) []int {
	at := make([]int, layout.Len())
	for i := range at {
		at[i] = i
	}
	return at
}

// TakeWanted returns up to the given number of keys that [Journal.Want] noted for
// the object, and forgets them.
func (t *Table) TakeWanted(ctx context.Context, most int) (keys []string, err error) {
	err = t.db.write(ctx, func(c *conn) error {
		return t.sql(c, `DELETE FROM wanted WHERE object = {object}
			AND key IN (SELECT key FROM wanted WHERE object = {object} LIMIT ?) RETURNING key`).int(int64(most)).each(func(r *row) error {
			keys = append(keys, r.text())
			return nil
		})
	})
	return keys, err
}

// Staged counts those of some keys that an extracted row has.
func (t *Table) Staged(ctx context.Context, keys []string) (n int64, err error) {
	err = t.db.read(ctx, func(c *conn) error {
		n, err = t.sql(c, driver.Scan+"SELECT count(DISTINCT _key) FROM {src} WHERE _key IN (SELECT value FROM array(?) a)").texts(keys).number()
		return err
	})
	return n, err
}
