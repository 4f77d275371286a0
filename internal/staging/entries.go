package staging

import (
	"context"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/sobject"
)

const (
	entryColumns = `target_id, gone, epoch, outcome, blank, links, replaced, code, reason,
		created_in, written_in, job, failed_by, tried_in, blocked, remade, sent_marks, left_marks`
	entryValues = "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
)

// entryOf returns entryColumns as those of a table in a join.
func entryOf(table string) string {
	return table + "." + strings.Join(strings.Fields(entryColumns), " "+table+".")
}

// scanEntry returns a function that reads slot, key and entryColumns into e. What an
// earlier epoch made of the row is not its outcome now.
func (t *Table) scanEntry(e *load.Entry) func(*row) error {
	return func(r *row) (err error) {
		e.Slot, e.Key, e.ID, e.Gone = r.int(), r.text(), sobject.ID(r.text()), r.bool()
		epoch := r.int()
		if e.Outcome = load.Pending; epoch == 0 {
			return nil // only a slot has been given out
		}
		if outcome := r.text(); epoch == t.epoch && outcome != "" {
			e.Outcome = load.Outcome(outcome)
		}
		err = readShortfalls(r, &e.Result)
		e.Code, e.Reason = r.text(), r.text()
		e.CreatedIn, e.WrittenIn, e.Job, e.FailedBy, e.TriedIn = r.int(), r.int(), r.int(), r.int(), r.int()
		e.Blocked, e.Remade, e.Sent, e.Left = r.bool(), r.bool(), r.blob(), r.blob()
		return err
	}
}

func (t *Table) readEntry(r *row) (e load.Entry, err error) {
	err = t.scanEntry(&e)(r)
	return e, err
}

func (t *Table) saveEntries(c *conn, entries []load.Entry) error {
	bySlot := t.sql(c, "UPDATE {ids} SET ("+entryColumns+") = ("+entryValues+") WHERE slot = ?")
	byKey := t.sql(c, "INSERT INTO {ids} ("+entryColumns+", key, slot) VALUES ("+entryValues+
		", ?, (SELECT coalesce(max(slot), 0) + 1 FROM {ids})) ON CONFLICT (key) DO UPDATE SET ("+entryColumns+") = ("+entryOf("excluded")+")")
	last := make(map[int64]int, len(entries))
	for i := range entries {
		last[entries[i].Slot] = i
	}
	for i := range entries {
		e, save := &entries[i], bySlot
		if e.Key == "" || e.Slot != 0 && last[e.Slot] != i {
			continue
		} else if e.Slot == 0 {
			save = byKey
		}
		outcome := string(e.Outcome)
		if e.Outcome == load.Pending {
			outcome = ""
		}
		save.text(string(e.ID)).bool(e.Gone).int(t.epoch).text(outcome).text(toJSON(e.Blank)).text(toJSON(e.Links)).text(toJSON(e.Replaced))
		save.text(e.Code).text(e.Reason).id(e.CreatedIn).id(e.WrittenIn).id(e.Job).id(e.FailedBy).id(e.TriedIn)
		save.bool(e.Blocked).bool(e.Remade).blob(e.Sent).blob(e.Left)
		if e.Slot == 0 {
			save.text(e.Key)
		} else {
			save.int(e.Slot)
		}
		if err := save.add(); err != nil {
			return err
		}
	}
	return nil
}

// Entries implements [load.Journal].
func (j *Journal) Entries(ctx context.Context, object string, keys []string) ([]load.Entry, error) {
	entries := make([]load.Entry, len(keys))
	for i, key := range keys {
		entries[i].Key = key
	}
	t := j.table(object)
	if t == nil || len(keys) == 0 {
		return entries, nil
	}
	return entries, t.findEntries(ctx, "key", keys, entries)
}

// Owners implements [load.Journal].
func (j *Journal) Owners(ctx context.Context, object string, ids []string) (map[string]load.Entry, error) {
	owners := map[string]load.Entry{}
	for _, source := range append(slices.Clip(j.others), j) {
		t := source.table(object)
		if t == nil || len(ids) == 0 {
			continue
		}
		if err := t.index(ctx, idsByTarget); err != nil {
			return nil, err
		}
		entries := make([]load.Entry, len(ids))
		if err := t.findEntries(ctx, "target_id", ids, entries); err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.Slot != 0 && source == j {
				owners[string(e.ID)] = e
			} else if e.Slot != 0 {
				owners[string(e.ID)] = load.Entry{ID: e.ID, Source: source.source}
			}
		}
	}
	return owners, nil
}

// findEntries reads the entry in which a column has each value, with the outcome
// that its row has in the present run. Of several, it takes one that is in the run.
func (t *Table) findEntries(ctx context.Context, column string, values []string, into []load.Entry) error {
	if err := t.index(ctx, rowsByKey); err != nil {
		return err
	}
	return t.db.read(ctx, func(c *conn) error {
		query := "SELECT a.rowid, r.row, r.outcome, i.slot, i.key, " + entryOf("i") +
			" FROM array(?) a CROSS JOIN {ids} i ON i." + column + " = a.value LEFT JOIN {row} r ON r.key = i.key ORDER BY 1, 4, 2"
		err := t.sql(c, query).texts(values).each(func(r *row) error {
			e, staged, stopped := &into[r.int()-1], r.bool(), load.Outcome(r.text())
			var found load.Entry
			err := t.scanEntry(&found)(r)
			if e.Outcome == "" || e.Slot == found.Slot {
				*e = found
				t.placeInRun(e, staged, stopped)
			}
			return err
		})
		var unslotted []*load.Entry
		var keys []string
		for i := range into {
			if e := &into[i]; e.Slot == 0 && e.Key != "" {
				unslotted, keys = append(unslotted, e), append(keys, e.Key)
			}
		}
		if err != nil || keys == nil {
			return err
		}
		return t.sql(c, "SELECT a.rowid, outcome FROM array(?) a CROSS JOIN {row} r ON r.key = a.value").texts(keys).each(func(r *row) error {
			e := unslotted[r.int()-1]
			e.Outcome = load.Pending
			t.placeInRun(e, true, load.Outcome(r.text()))
			return nil
		})
	})
}

// placeInRun corrects the outcome of an entry whose row is not staged in the present run,
// or was stopped before its Put.
func (t *Table) placeInRun(e *load.Entry, staged bool, stopped load.Outcome) {
	if e.Earlier = staged && !t.inRun; !staged || e.Earlier {
		e.Outcome = ""
	} else if stopped != "" {
		e.Outcome = stopped
	}
}

// Track adds fields to those that the object's histories hold, and returns them all.
func (t *Table) Track(ctx context.Context, fields []string) (tracked []string, err error) {
	err = t.db.write(ctx, func(c *conn) error {
		err := t.sql(c, "SELECT tracked FROM objects WHERE object = {object}").each(func(r *row) (err error) {
			tracked, err = fromJSON[string](r.raw())
			return err
		})
		if err != nil {
			return err
		}
		tracked = match.Union(tracked, fields...)
		return t.sql(c, "UPDATE objects SET tracked = ? WHERE object = {object}").text(toJSON(tracked)).exec()
	})
	return tracked, err
}
