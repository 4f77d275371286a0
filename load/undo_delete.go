package load

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// deleteAll deletes the rows that are to go. Those that would go with their parent are left to the
// last, since the org lets some of them go no other way.
func (u *undoer) deleteAll(ctx context.Context) error {
	var first, last []*Writer
	for _, w := range u.writers {
		if err := u.deactivate(ctx, w); err != nil {
			return fmt.Errorf("undo %s: %w", w.name(), err)
		}
		if w.shape.rules.MadeByOrg {
			last = append(last, w)
		} else {
			first = append(first, w)
		}
	}
	if err := u.deleteInRounds(ctx, first); err != nil {
		return err
	}
	return u.deleteInRounds(ctx, last)
}

// deleteInRounds takes, in each round, the rows that nothing left depends on.
func (u *undoer) deleteInRounds(ctx context.Context, writers []*Writer) error {
	for {
		progress, err := eachBackwards(ctx, writers, u.deleteLeaves)
		if err == nil && !progress {
			progress, err = eachBackwards(ctx, writers, u.untie)
		}
		if err != nil || !progress {
			return err
		}
	}
}

func eachBackwards(ctx context.Context, writers []*Writer, do func(context.Context, *Writer) (bool, error)) (progress bool, err error) {
	for _, w := range slices.Backward(writers) {
		moved, err := do(ctx, w)
		if err != nil {
			return false, fmt.Errorf("undo %s: %w", w.name(), err)
		}
		progress = progress || moved
	}
	return progress, nil
}

func (u *undoer) deleteLeaves(ctx context.Context, w *Writer) (bool, error) {
	var found, stuck atomic.Bool
	leaves := func(ctx context.Context) iter.Seq2[[]Entry, error] { return u.log.Leaves(ctx, w.name()) }
	err := w.eachPage(ctx, leaves, func(ctx context.Context, entries []Entry) error {
		found.Store(true)
		entries, err := u.recheck(ctx, w, entries)
		if err != nil {
			return err
		}
		fates := make([]Undone, len(entries))
		for i := range entries {
			fates[i] = fate(&entries[i], Removed, "")
		}
		if err := w.remove(ctx, entries); err != nil {
			return err
		}
		for i := range entries {
			if e := &entries[i]; e.Outcome != Deleted {
				fates[i].Fate, fates[i].Reason = Stuck, e.Code+": "+e.Reason
				stuck.Store(true)
			}
		}
		return u.log.Decide(ctx, w.name(), fates)
	})
	if err == nil && stuck.Load() {
		err = u.log.Spare(ctx) // deleting their parents could take them after all
	}
	return found.Load(), err
}

// untie clears the lookups by which rows that are to be deleted block each other.
func (u *undoer) untie(ctx context.Context, w *Writer) (progress bool, err error) {
	_, doomed, err := u.log.Doomed(ctx, w.name())
	if err != nil {
		return false, err
	}
	for ids, err := range doomed {
		var knots []Attachment
		if err == nil {
			knots, err = u.log.Knots(ctx, ids)
		}
		if err != nil {
			return false, err
		}
		knots = slices.DeleteFunc(knots, func(a Attachment) bool {
			column := w.layout.Index(a.Field)
			return column < 0 || !w.target.Columns.Fields[column].Deferrable()
		})
		if err := w.set(ctx, knots, sobject.Null()); err != nil {
			return false, err
		}
		// One that could not be cleared shows when its parent cannot be deleted.
		if err := u.log.Detach(ctx, knots); err != nil {
			return false, err
		}
		progress = progress || len(knots) > 0
	}
	return progress, nil
}

// set gives a value to the Field of each Child, with one write for each row.
func (w *Writer) set(ctx context.Context, lookups []Attachment, to sobject.Value) error {
	ids := make([]string, len(lookups))
	for i, a := range lookups {
		ids[i] = string(a.Child)
	}
	owners, err := w.journal.Owners(ctx, w.name(), ids)
	if err != nil {
		return err
	}
	var writes outbox
	updates, history := map[sobject.ID]*write{}, w.target.Columns.History()
	for _, a := range lookups {
		if updates[a.Child] == nil {
			updates[a.Child] = w.newUpdate(new(owners[string(a.Child)]))
			writes.add(updates[a.Child])
		}
		update := updates[a.Child]
		update.record.Set(a.Field, to)
		history.Load(update.Entry.Sent, update.Entry.Left)
		history.Record(w.layout.Index(a.Field), to)
		update.Entry.Sent, update.Entry.Left = history.Save()
	}
	return w.sendAll(ctx, writes)
}

// recheck spares the rows of a page that someone has edited, or attached a row to,
// since Undo began. It returns the others.
func (u *undoer) recheck(ctx context.Context, w *Writer, entries []Entry) ([]Entry, error) {
	u.rechecking.Lock()
	defer u.rechecking.Unlock()
	edited, err := u.editedLately(ctx, w, entries)
	if err != nil {
		return nil, err
	}
	attached, err := u.attachedLately(ctx, w, entries)
	if err != nil {
		return nil, err
	}
	toTwins, err := u.attachedToTwinsLately(ctx, w, entries)
	if err == nil && (attached || toTwins || len(edited) > 0) {
		err = errors.Join(u.log.Decide(ctx, w.name(), edited), u.log.Spare(ctx))
	}
	if err != nil {
		return nil, err
	}
	return u.log.StillDoomed(ctx, w.name(), entries)
}

// editedLately goes by who last changed a row, since deleting its children changes it too.
func (u *undoer) editedLately(ctx context.Context, w *Writer, entries []Entry) ([]Undone, error) {
	if !w.shape.schema.Has(match.StampedAt) || !w.shape.schema.Has(match.ModifiedBy) {
		return nil, nil
	}
	page := make(map[string]*Entry, len(entries))
	for i := range entries {
		page[string(entries[i].ID)] = &entries[i]
	}
	var edited []Undone
	history := w.target.Columns.History()
	for row, err := range w.target.Where(ctx, match.ModifiedBy+" != "+org.Quote(string(w.conn.Info().UserID)), u.began) {
		if err != nil {
			return nil, err
		}
		if e := page[row.Key]; e != nil {
			history.Load(e.Sent, e.Left)
			if fields := history.EditedFields(row); fields != nil {
				edited = append(edited, fate(e, Spared, "edited since: "+strings.Join(fields, ", ")))
			}
		}
	}
	return edited, nil
}
