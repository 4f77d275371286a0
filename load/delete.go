package load

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/internal/page"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// Deletion chooses target rows to delete by a query. It must have either a Where
// or All, so that a condition left empty by mistake deletes nothing.
type Deletion struct {
	Object string
	// Where is a SOQL condition on the target.
	Where string
	// All asks for every row of the object.
	All bool
	// Hard skips the recycle bin.
	Hard bool
}

// Check reports what is wrong with a deletion, without asking an org.
func (d Deletion) Check() error {
	if (strings.TrimSpace(d.Where) == "") != d.All {
		return fmt.Errorf("deleting from %s takes either a condition or All, and not both", d.Object)
	}
	return nil
}

// Delete deletes the target rows that a query finds, whoever made them, and yields
// a result for each. A result has a Key only if the ID map knew the row, which it
// then forgets, so that a later load makes the row anew. If any row could not be
// deleted, the sequence ends with [ErrUnfinished].
func (l *Loader) Delete(ctx context.Context, d Deletion) iter.Seq2[Result, error] {
	return results(func(yield func(*Entry) bool) error {
		if err := l.delete(ctx, d, yield); err != nil && !errors.Is(err, errBreak) {
			return fmt.Errorf("delete from %s: %w", d.Object, err)
		}
		return nil
	}, func(e *Entry) bool { return e.Outcome == Deleted })
}

var errBreak = errors.New("the caller left the loop")

func (l *Loader) delete(ctx context.Context, d Deletion, yield func(*Entry) bool) error {
	if err := d.Check(); err != nil {
		return err
	}
	object := Object{Name: d.Object, Fields: []string{}, MatchBy: []string{"Id"}, Operation: Delete}
	if d.Hard {
		object.Operation = HardDelete
	}
	w, err := l.Writer(ctx, object)
	if err != nil {
		return err
	}
	if _, err := w.Settle(ctx); err != nil {
		return err
	}
	w.purpose = forDeletion
	rows := extract.Rows(ctx, l.reading, extract.Query{Object: w.name(), Fields: []string{"Id"}, Where: d.Where})
	for records, err := range page.Records(rows, windowRows, windowBytes) {
		if err != nil {
			return err
		}
		ids := keysOf(records)
		entries, err := w.deleteByID(ctx, ids)
		if err != nil {
			return err
		}
		for i := range entries {
			if entries[i].ID = sobject.ID(ids[i]); !yield(&entries[i]) {
				return errBreak
			}
		}
	}
	return nil
}

// Sweep deletes the target rows of entries whose source rows are gone, and gives each entry
// its outcome. A row that was edited in the target is a conflict, as in any load.
func (l *Loader) Sweep(ctx context.Context, object string, entries []Entry) error {
	w, err := l.Writer(ctx, Object{Name: object, Fields: []string{}, MatchBy: []string{"Id"}, Operation: Delete})
	if err != nil {
		return err
	}
	// Only the ID map may say which row a key stands for.
	w.purpose, w.shape.key, w.target.Snapshot = forSweep, match.Key{}, nil
	rows := make([]Row, len(entries))
	for i, e := range entries {
		rows[i] = Row{Record: sobject.Record{Key: e.Key}, Entry: e}
	}
	err = w.putRows(ctx, rows)
	for i := range rows {
		entries[i] = rows[i].Entry
	}
	return err
}

// deleteByID deletes target rows, and returns their entries in order.
func (w *Writer) deleteByID(ctx context.Context, ids []string) ([]Entry, error) {
	owners, err := w.journal.Owners(ctx, w.name(), ids)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(ids))
	var writes outbox
	for i, id := range ids {
		if owners[id].Source == "" {
			entries[i] = owners[id]
		}
		entries[i].ID = sobject.ID(id)
		writes.add(w.removal(&entries[i], w.shape.object.Operation.deletion()))
	}
	return entries, w.sendAll(ctx, writes)
}

// removal returns the write that deletes an entry's row.
func (w *Writer) removal(e *Entry, operation org.Operation) *write {
	record := idLayout.Record(e.Key, []sobject.Value{e.ID.Value()})
	after := Entry{Key: e.Key, ID: e.ID, Slot: e.Slot, Remade: true}
	if w.purpose == forLoad {
		after.WrittenIn = w.opts.Run
	}
	return &write{operation: operation, record: record, entry: e, Entry: after}
}

var idLayout = sobject.RecordOf(map[string]sobject.Value{"Id": sobject.Null()}).Layout()

func deletes(job *Job) bool { return job.Operation == org.Delete || job.Operation == org.HardDelete }
