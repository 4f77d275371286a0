package staging

import (
	"context"
	"iter"
	"slices"

	"github.com/sfmove/sfmove/stage/driver"

	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/sobject"
)

// UndoLog is where the undoing of one run is worked out. It implements
// [load.UndoLog].
type UndoLog struct {
	journal *Journal
	run     int64
}

var _ load.UndoLog = (*UndoLog)(nil)

// undoPage is as many rows as one job takes.
const undoPage = load.MaxJobRows

// UndoLog returns the log for undoing a run.
func (j *Journal) UndoLog(run int64) *UndoLog { return &UndoLog{journal: j, run: run} }

// Reset implements [load.UndoLog]. An Undo that was stopped may have deleted rows
// without logging that; the ID map tells.
func (l *UndoLog) Reset(ctx context.Context, objects []string, unanswered load.Unanswered) error {
	return l.journal.db.write(ctx, func(c *conn) error {
		for _, t := range l.journal.tables {
			err := t.sql(c, `UPDATE log_undo AS u SET fate = 'deleted' WHERE `+doomed+`
				AND (SELECT target_id FROM {ids} WHERE slot = u.slot) IS NULL`).int(l.run).exec()
			if err == nil && slices.Contains(objects, t.name) {
				err = t.sql(c, "DELETE FROM log_undo WHERE run = ? AND object = {object} AND fate IN ('spared', 'failed')").int(l.run).exec()
			}
			if err != nil {
				return err
			}
		}
		err := c.sql(`INSERT INTO cleared SELECT run, child, a.field FROM attached a CROSS JOIN log_undo u ON u.target_id = a.parent
			WHERE fate = 'deleted' OR parent IN (SELECT value FROM array(?) d) OR binding = 1 AND child IN (SELECT value FROM array(?) e)
			ON CONFLICT DO NOTHING`).ids(unanswered.Deletes).ids(unanswered.Updates).exec()
		if err != nil {
			return err
		}
		// A row that may yet be deleted keeps its fate, or its deletion would not be counted.
		err = c.sql("DELETE FROM log_undo WHERE fate IN ('to delete', 'to restore') AND target_id NOT IN (SELECT value FROM array(?) d)").
			ids(unanswered.Deletes).exec()
		if err != nil {
			return err
		}
		return c.script("DELETE FROM attached; DELETE FROM detached")
	})
}

// Touched implements [load.UndoLog].
func (l *UndoLog) Touched(ctx context.Context, object string) (int64, iter.Seq2[[]load.Touched, error], error) {
	t, err := l.journal.Table(object)
	if err != nil {
		return 0, nil, err
	}
	const touched = "target_id IS NOT NULL AND (created_in = ?1 OR EXISTS (SELECT 1 FROM {before} b WHERE b.run = ?1 AND b.slot = {ids}.slot))"
	count, err := t.count(ctx, "SELECT count(*) FROM {ids} WHERE "+touched, l.run)
	query := "SELECT slot, slot, key, " + entryColumns + " FROM {ids} WHERE " + touched + " AND slot > ?2 ORDER BY slot"
	scan := func(r *row) (item load.Touched, err error) {
		item.Entry, err = t.readEntry(r)
		return item, err
	}
	fill := func(c *conn, page []load.Touched) error { return l.addChanges(c, t, page) }
	return count, t.db.filledPages(ctx, undoPage, t.text(query), []int64{l.run}, scan, fill), err
}

// addChanges gives the rows that the run created their cleared lookups, and the others their before-images.
func (l *UndoLog) addChanges(c *conn, t *Table, page []load.Touched) error {
	var created, updated []*load.Touched
	var ids []string
	var slots []int64
	for i := range page {
		if item := &page[i]; item.Entry.CreatedIn == l.run {
			created, ids = append(created, item), append(ids, string(item.Entry.ID))
		} else {
			updated, slots = append(updated, item), append(slots, item.Entry.Slot)
		}
	}
	err := c.sql("SELECT a.rowid, field FROM array(?2) a CROSS JOIN cleared c ON (c.run = ?1 AND c.child = a.value)").int(l.run).texts(ids).each(func(r *row) error {
		item := created[r.int()-1]
		item.Cleared = append(item.Cleared, r.text())
		return nil
	})
	if err != nil {
		return err
	}
	return t.sql(c, `SELECT a.rowid, target_id, field, b.value, sent_mark, left_mark
		FROM array(?2) a CROSS JOIN {before} b ON (b.run = ?1 AND b.slot = a.value)`).int(l.run).ints(slots).each(func(r *row) error {
		item := updated[r.int()-1]
		item.Images = append(item.Images, load.Image{
			Slot: item.Entry.Slot, ID: sobject.ID(r.text()), Field: r.text(), Value: sobject.Text(r.text()),
			Sent: uint64(r.int()), Left: uint64(r.int()),
		})
		return nil
	})
}

// Decide implements [load.UndoLog].
func (l *UndoLog) Decide(ctx context.Context, object string, rows []load.Undone) error {
	t, err := l.journal.Table(object)
	if err != nil {
		return err
	}
	return t.db.write(ctx, func(c *conn) error {
		save := t.sql(c, `INSERT INTO log_undo (run, object, slot, key, target_id, fate, reason) VALUES (?, {object}, ?, ?, ?, ?, ?)
			ON CONFLICT (run, object, slot) DO UPDATE SET fate = excluded.fate, reason = excluded.reason`)
		for _, u := range rows {
			if err := save.int(l.run).int(u.Slot).text(u.Key).text(string(u.ID)).text(string(u.Fate)).text(u.Reason).add(); err != nil {
				return err
			}
		}
		return nil
	})
}

// doomed is a condition on a row u of log_undo. The run is argument 1.
const doomed = "u.run = ?1 AND u.object = {object} AND u.fate = 'to delete'"

// Doomed implements [load.UndoLog].
func (l *UndoLog) Doomed(ctx context.Context, object string) (int64, iter.Seq2[[]string, error], error) {
	t, err := l.journal.Table(object)
	if err != nil {
		return 0, nil, err
	}
	count, err := t.count(ctx, "SELECT count(*) FROM log_undo u WHERE "+doomed, l.run)
	const query = "SELECT slot, target_id FROM log_undo u WHERE " + doomed + " AND slot > ?2 ORDER BY slot"
	return count, t.pages(ctx, undoPage, query, []int64{l.run}, func(r *row) (string, error) { return r.text(), nil }), err
}

// StillDoomed implements [load.UndoLog].
func (l *UndoLog) StillDoomed(ctx context.Context, object string, entries []load.Entry) (left []load.Entry, err error) {
	t, err := l.journal.Table(object)
	if err != nil {
		return nil, err
	}
	slots := make([]int64, len(entries))
	for i := range entries {
		slots[i] = entries[i].Slot
	}
	left = make([]load.Entry, 0, len(entries))
	err = t.db.read(ctx, func(c *conn) error {
		query := t.sql(c, "SELECT a.rowid FROM array(?2) a CROSS JOIN log_undo u ON (u.slot = a.value AND "+doomed+") ORDER BY 1")
		return query.int(l.run).ints(slots).each(func(r *row) error {
			left = append(left, entries[r.int()-1])
			return nil
		})
	})
	return left, err
}

// Attach implements [load.UndoLog].
func (l *UndoLog) Attach(ctx context.Context, attachments []load.Attachment) (added int64, err error) {
	err = l.journal.db.write(ctx, func(c *conn) error {
		// A condition in the INSERT would make SQLite journal the pages of each row apart.
		holding, err := holding(c, attachments)
		if err != nil {
			return err
		}
		save := c.sql("INSERT INTO attached (object, field, child, parent, binding) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING")
		for _, a := range holding {
			if err := save.text(a.Object).text(a.Field).text(string(a.Child)).text(string(a.Parent)).bool(a.Binding).add(); err != nil {
				return err
			}
		}
		added, err = c.flush()
		return err
	})
	return added, err
}

// holding returns the attachments that are not detached, and that point at another row which is to be deleted.
func holding(c *conn, attachments []load.Attachment) ([]load.Attachment, error) {
	children, parents := make([]string, len(attachments)), make([]string, len(attachments))
	for i, a := range attachments {
		children[i], parents[i] = string(a.Child), string(a.Parent)
	}
	slices.Sort(parents)
	doomed := map[sobject.ID]bool{}
	err := c.sql("SELECT target_id FROM array(?) a CROSS JOIN log_undo u ON u.target_id = a.value WHERE fate = 'to delete'").
		texts(slices.Compact(parents)).each(func(r *row) error {
		doomed[sobject.ID(r.text())] = true
		return nil
	})
	if err != nil {
		return nil, err
	}
	detached := map[load.Attachment]bool{}
	err = c.sql("SELECT child, field FROM array(?) a CROSS JOIN detached d ON d.child = a.value").texts(children).each(func(r *row) error {
		detached[load.Attachment{Child: sobject.ID(r.text()), Field: r.text()}] = true
		return nil
	})
	return slices.DeleteFunc(slices.Clone(attachments), func(a load.Attachment) bool {
		return a.Child == a.Parent || !doomed[a.Parent] || detached[load.Attachment{Child: a.Child, Field: a.Field}]
	}), err
}

// Detach implements [load.UndoLog].
func (l *UndoLog) Detach(ctx context.Context, attachments []load.Attachment) error {
	return l.journal.db.write(ctx, func(c *conn) error {
		for _, sql := range []string{"INSERT INTO detached VALUES (?, ?) ON CONFLICT DO NOTHING", "DELETE FROM attached WHERE child = ? AND field = ?"} {
			change := c.sql(sql)
			for _, a := range attachments {
				if err := change.text(string(a.Child)).text(a.Field).add(); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Spare implements [load.UndoLog].
func (l *UndoLog) Spare(ctx context.Context) error {
	return l.journal.db.write(ctx, func(c *conn) error {
		return c.sql(driver.Scan + `WITH RECURSIVE needed (id, reason) AS (
				SELECT parent, object || ' ' || child || ' stays, and points at it by ' || field FROM attached a
				WHERE NOT EXISTS (SELECT 1 FROM log_undo WHERE target_id = a.child AND fate IN ('to delete', 'deleted'))
				UNION
				SELECT parent, object || ' ' || child || ' stays, and points at it by ' || field FROM needed JOIN attached ON child = id
			)
			UPDATE log_undo SET fate = 'spared', reason = n.reason FROM (SELECT id, min(reason) AS reason FROM needed GROUP BY id) n
			WHERE target_id = n.id AND fate = 'to delete'`).exec()
	})
}

// Leaves implements [load.UndoLog].
func (l *UndoLog) Leaves(ctx context.Context, object string) iter.Seq2[[]load.Entry, error] {
	t := l.journal.table(object)
	// A child that an earlier page failed to delete holds its parent as well.
	query := "SELECT u.slot, i.slot, i.key, " + entryOf("i") + ` FROM log_undo u CROSS JOIN {ids} i ON i.slot = u.slot
		WHERE ` + doomed + ` AND u.slot > ?2 AND NOT EXISTS (
			SELECT 1 FROM attached a CROSS JOIN log_undo c ON c.target_id = a.child
			WHERE a.parent = u.target_id AND a.binding = 1 AND c.fate IN ('to delete', 'failed')) ORDER BY u.slot`
	return t.pages(ctx, undoPage, query, []int64{l.run}, t.readEntry)
}

// Knots implements [load.UndoLog].
func (l *UndoLog) Knots(ctx context.Context, children []string) (knots []load.Attachment, err error) {
	err = l.journal.db.read(ctx, func(c *conn) error {
		const query = "SELECT object, field, child, parent FROM array(?) c CROSS JOIN attached a ON a.child = c.value WHERE binding = 1 ORDER BY link"
		return c.sql(query).texts(children).each(func(r *row) error {
			knots = append(knots, load.Attachment{Object: r.text(), Field: r.text(), Child: sobject.ID(r.text()), Parent: sobject.ID(r.text()), Binding: true})
			return nil
		})
	})
	return knots, err
}
