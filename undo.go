package sfmove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/sfmove/sfmove/internal/staging"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/load"
)

// ErrNothingToUndo says that no run has written anything that is not yet undone.
var ErrNothingToUndo = errors.New("there is nothing to undo")

// UndoOptions says what [Migration.Undo] takes back. The zero value takes back the
// newest run that wrote anything and is not yet wholly undone.
type UndoOptions struct {
	// Run names the run, so that calling Undo twice cannot take back two. It fails if
	// a newer run is not undone. It is needed to go past a run with spared rows, which
	// Undo otherwise judges again.
	Run int64
	// Objects limits the Undo to some of the run's objects. Rows that the other
	// objects point at are then spared.
	Objects []string
	// DryRun says what would happen, and changes nothing in the org.
	DryRun bool
}

// Undo takes back a run: it restores the fields that the run updated, and deletes
// the rows that it created, children first, into the recycle bin. It spares what
// someone has edited or attached since, and every row that a spared row points at.
// [Migration.Fates] has each row's reason.
//
// It needs only the stage and the target. If the migration lists objects, it keeps to
// those. If any row is spared or could not be taken back, the result comes with an
// [*IncompleteError]. After any other error, calling Undo again resumes.
func (m *Migration) Undo(ctx context.Context, opts UndoOptions) (result *UndoResult, err error) {
	if m.target == nil {
		return nil, errNoTarget
	}
	u := &undoing{session: &session{Migration: m}, opts: opts}
	err = u.hold(ctx, func() error {
		if err := u.choose(ctx); err != nil {
			return err
		}
		result, err = u.undo(ctx)
		return err
	})
	return result, err
}

// Fates yields what the last Undo of a run, or dry run of one, decided for each row
// of an object.
func (m *Migration) Fates(ctx context.Context, run int64, object string) iter.Seq2[load.Undone, error] {
	source := func() (string, error) {
		r, err := m.findRun(ctx, run)
		return r.Source, err
	}
	return m.fromTable(ctx, source, object, func(t *staging.Table, ctx context.Context) iter.Seq2[load.Undone, error] { return t.Fates(ctx, run) })
}

func (m *Migration) findRun(ctx context.Context, id int64) (staging.Run, error) {
	runs, err := m.db.Runs(ctx)
	if i := slices.IndexFunc(runs, func(r staging.Run) bool { return r.ID == id }); i >= 0 {
		return runs[i], nil
	}
	return staging.Run{}, cmp.Or(err, fmt.Errorf("the stage has no run %d", id))
}

// undoing is one call of [Migration.Undo].
type undoing struct {
	*session
	opts UndoOptions
	// objects lists those to undo, parents first, and left those of the run that the
	// migration does not list.
	objects, left []string
}

// choose finds the run and the objects to undo.
func (u *undoing) choose(ctx context.Context) error {
	written, err := u.db.Written(ctx)
	if err != nil {
		return err
	}
	id, named := u.opts.Run, u.opts.Run != 0
	if i := slices.IndexFunc(written, func(w staging.Written) bool { return !w.Undone || w.Spared && !named }); i >= 0 {
		if id = cmp.Or(id, written[i].Run); written[i].Run > id {
			return fmt.Errorf("run %d cannot be undone before run %d, which came after it", id, written[i].Run)
		}
	}
	if written = slices.DeleteFunc(written, func(w staging.Written) bool { return w.Run != id }); len(written) == 0 {
		return ErrNothingToUndo
	}
	if u.run, err = u.findRun(ctx, id); err != nil {
		return err
	}
	switch {
	case u.run.State == staging.Purged:
		return fmt.Errorf("run %d cannot be undone, because the stage has been purged since", id)
	case u.source != nil && u.source.Name() != u.run.Source:
		return fmt.Errorf("run %d comes first, and is from another source, %s", id, u.run.Source)
	}
	return u.chooseObjects(written)
}

func (u *undoing) chooseObjects(written []staging.Written) error {
	for _, w := range written {
		is := func(name string) bool {
			return strings.EqualFold(name, w.Object) || standard.Of(name).Writes(w.Object)
		}
		switch {
		case w.Undone && !w.Spared && u.opts.Run == 0, len(u.opts.Objects) > 0 && !slices.ContainsFunc(u.opts.Objects, is):
		case len(u.config.Objects) > 0 && !slices.ContainsFunc(u.config.Objects, func(o Object) bool { return is(o.Name) }):
			u.left = append(u.left, w.Object)
		default:
			u.objects = append(u.objects, w.Object)
		}
	}
	if u.objects == nil {
		return fmt.Errorf("%w among these objects in run %d, which comes first", ErrNothingToUndo, u.run.ID)
	}
	return nil
}

func (u *undoing) undo(ctx context.Context) (result *UndoResult, err error) {
	if u.journal, err = u.db.Journal(ctx, u.run.Source, u.objects); err != nil {
		return nil, err
	}
	options := load.UndoOptions{Objects: u.objects, DryRun: u.opts.DryRun}
	writing, err := u.db.Writing(ctx, u.run.ID)
	if options.Writing = writing.At; err != nil {
		return nil, err
	}
	if !u.opts.DryRun {
		if err := errors.Join(u.saveRun(ctx, staging.Undoing), u.journal.Unsettle(ctx)); err != nil {
			return nil, err
		}
	}
	log := meteredUndo{u.journal.UndoLog(u.run.ID), u.meter, u.opts.DryRun}
	if err := u.newLoader(false).Undo(ctx, log, options); err != nil {
		return nil, err
	}
	if result, err = u.tally(ctx); err != nil || u.opts.DryRun {
		return result, err
	}
	if err := u.finish(ctx, result); err != nil {
		return result, err
	}
	return result, result.check(u.left)
}

// finish marks the objects of which nothing is left to try, and the run once that is
// all of them. A row may be spared only for the sake of another that failed, or that
// was not part of this Undo.
func (u *undoing) finish(ctx context.Context, result *UndoResult) error {
	whole := len(u.opts.Objects)+len(u.left) == 0 && !slices.ContainsFunc(result.Objects, func(r UndoneObject) bool { return r.Failed+r.Unknown > 0 })
	for _, r := range result.Objects {
		table, err := u.journal.Table(r.Name)
		if err == nil && (whole || r.Spared+r.Failed+r.Unknown == 0) {
			err = table.FinishUndo(ctx, u.run.ID, r.Spared > 0)
		}
		if err != nil {
			return err
		}
	}
	written, err := u.db.Written(ctx)
	if err != nil || slices.ContainsFunc(written, func(w staging.Written) bool { return w.Run == u.run.ID && !w.Undone }) {
		return err
	}
	u.run.Ended = time.Now()
	return u.saveRun(ctx, staging.Undone)
}
