package load

import (
	"context"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/sfmove/sfmove/internal/guarded"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/sobject"
)

// Fate is what Undo does, or has done, with a row that a run wrote.
type Fate string

// The fates. A dry run gives the first three.
const (
	// ToDelete is a row that the run created, and that nobody has touched.
	ToDelete Fate = "to delete"
	// ToRestore is a row that the run updated.
	ToRestore Fate = "to restore"
	// Spared is a row that is left because of what someone has done since, or because the org
	// would not let it go. Of an updated row, only the fields in question are left.
	Spared Fate = "spared"
	// Removed is a created row that is no longer in the target.
	Removed Fate = "deleted"
	// Restored is an updated row that has its earlier values again.
	Restored Fate = "restored"
	// Stuck is a row that the org would not delete or restore.
	Stuck Fate = "failed"
)

// Undone is the fate of one row.
type Undone struct {
	Key string
	ID  sobject.ID
	// Slot is that of the row's [Entry].
	Slot   int64
	Fate   Fate
	Reason string
}

// Touched is a row that a run created, or the images of one that it updated.
type Touched struct {
	Entry  Entry
	Images []Image
	// Cleared lists the lookups that the org cleared when an earlier Undo deleted
	// their parent, or that one of its unanswered calls may have cleared.
	Cleared []string
}

// Attachment is a lookup in the target that points at a row which Undo may delete.
type Attachment struct {
	Object, Field string
	Child, Parent sobject.ID
	// Binding says that deleting the parent would take the child with it, or be
	// blocked by it. Otherwise the org clears the lookup.
	Binding bool
}

// Unanswered lists the rows that an earlier Undo's calls may still delete or update.
type Unanswered struct{ Deletes, Updates []sobject.ID }

// UndoLog is the record of one run, and the place where the undoing of it is
// worked out. A migration keeps one in its stage.
type UndoLog interface {
	// Reset discards what an earlier Undo planned and did not carry out. The lookups
	// that its deletions cleared, or that its unanswered writes may yet, become Cleared.
	Reset(ctx context.Context, objects []string, unanswered Unanswered) error
	// Touched counts and yields the rows of an object that the run wrote.
	Touched(ctx context.Context, object string) (int64, iter.Seq2[[]Touched, error], error)
	// Decide records fates, replacing any that the rows had.
	Decide(ctx context.Context, object string, rows []Undone) error
	// Doomed counts and yields the IDs of an object's rows that are [ToDelete].
	Doomed(ctx context.Context, object string) (int64, iter.Seq2[[]string, error], error)
	// StillDoomed returns those of an object's entries whose rows are [ToDelete].
	StillDoomed(ctx context.Context, object string, entries []Entry) ([]Entry, error)
	// Attach records those of the attachments whose parent is [ToDelete], and returns
	// how many are new.
	Attach(ctx context.Context, attachments []Attachment) (int64, error)
	// Detach forgets attachments, by their Child and Field, now and from now on.
	Detach(ctx context.Context, attachments []Attachment) error
	// Spare spares every row that is [ToDelete] and that a row which stays points
	// at, directly or through others.
	Spare(ctx context.Context) error
	// Leaves yields the entries of an object's rows that are [ToDelete] and have no
	// binding attachment from another such row.
	Leaves(ctx context.Context, object string) iter.Seq2[[]Entry, error]
	// Knots returns the binding attachments of some children.
	Knots(ctx context.Context, children []string) ([]Attachment, error)
}

// UndoOptions says what [Loader.Undo] takes back.
type UndoOptions struct {
	// Objects lists the objects, parents first.
	Objects []string
	// DryRun decides every row's fate and changes nothing in the org.
	DryRun bool
	// Writing reports whether the run had a job under way at a time on the org's clock.
	Writing func(time.Time) bool
}

// Undo takes back the run given in [Options.Run], which needs a [Journal]. It
// restores the fields that the run updated, and then deletes the rows that it
// created, children first. It spares whatever someone has edited or attached since,
// and every row that such a row points at. The fates are in the log.
//
// Undo judges every row afresh, so after any interruption it can be called again.
func (l *Loader) Undo(ctx context.Context, log UndoLog, opts UndoOptions) error {
	u := undoer{log: log, UndoOptions: opts, began: l.conn.Now().Add(-match.ClockSlack)}
	for _, name := range opts.Objects {
		schema, err := l.conn.Describe(ctx, name)
		if err != nil {
			return err
		}
		w, err := l.Writer(ctx, Object{Name: name, Fields: append([]string{}, match.Editable(schema)...), MatchBy: []string{"Id"}, Operation: anyOperation})
		if err != nil {
			return err
		}
		w.purpose = forUndo
		if _, err := w.Settle(ctx); err != nil {
			return err
		}
		u.writers = append(u.writers, w)
	}
	if err := u.reset(ctx); err != nil {
		return err
	}
	for _, phase := range []func(context.Context, *Writer) error{u.judge, u.findAttached, u.findAttachedToTwins, u.findResting, u.findFreezing} {
		for _, w := range u.writers {
			if err := phase(ctx, w); err != nil {
				return fmt.Errorf("undo %s: %w", w.name(), err)
			}
		}
	}
	if err := log.Spare(ctx); err != nil || opts.DryRun {
		return err
	}
	return u.deleteAll(ctx)
}

type undoer struct {
	UndoOptions
	log     UndoLog
	writers []*Writer
	// began is a time on the org's clock before anything was read.
	began time.Time
	// rechecking keeps a page from going on while another's findings are half logged.
	rechecking sync.Mutex
}

func (u *undoer) reset(ctx context.Context) error {
	var unanswered Unanswered
	for _, w := range u.writers {
		jobs, err := w.journal.Jobs(ctx, w.name())
		if err != nil {
			return err
		}
		for _, job := range jobs {
			if job.Purpose != forUndo {
				continue
			}
			ids := &unanswered.Updates
			if deletes(job) {
				ids = &unanswered.Deletes
			}
			for _, write := range job.Writes {
				*ids = append(*ids, write.Entry.ID)
			}
		}
	}
	return u.log.Reset(ctx, u.Objects, unanswered)
}

// eachPage runs do on a few pages at once, and on fewer of a wide object, whose entries have marks for each field.
func (w *Writer) eachPage[T any](ctx context.Context, pages func(context.Context) iter.Seq2[[]T, error], do func(context.Context, []T) error) error {
	group, ctx := guarded.WithContext(ctx)
	const fieldsAtOnce = 1000
	group.SetLimit(min(max(fieldsAtOnce/w.layout.Len(), 2), 6))
	for page, err := range pages(ctx) {
		group.Go(func() error {
			if err != nil {
				return err
			}
			return do(ctx, page)
		})
	}
	return group.Wait()
}

func fate(e *Entry, fate Fate, reason string) Undone {
	return Undone{Key: e.Key, ID: e.ID, Slot: e.Slot, Fate: fate, Reason: reason}
}
