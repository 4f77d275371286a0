package load

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// Settle asks the org what became of every job that the journal has open for the
// object, waiting for those that still run, and commits what it learns. Call it
// before putting rows, and when no other call is writing the object.
//
// It returns how many rows it learnt of and left [Pending], to be put again. A
// row stays in doubt only if a call that nobody answered could still apply it.
func (w *Writer) Settle(ctx context.Context) (int, error) {
	learnt, err := w.settle(ctx)
	if err != nil {
		return 0, fmt.Errorf("settle the open jobs of %s: %w", w.name(), err)
	}
	return learnt, nil
}

func (w *Writer) settle(ctx context.Context) (learnt int, err error) {
	jobs, err := w.journal.Jobs(ctx, w.name())
	if err != nil {
		return 0, err
	}
	// Jobs that the org still has are collected first. Rows that they made must be
	// in the ID map before any is taken for the work of an unanswered insert.
	for _, job := range jobs {
		if !job.Until.IsZero() {
			continue
		}
		a, err := w.courierOf(job.API).collect(ctx, job)
		if err != nil {
			return 0, err
		}
		job.Ended = earlier(w.conn.Now(), job.Sent.Add(w.opts.CallTimeout))
		n, err := w.record(ctx, job, a)
		if err != nil {
			return 0, err
		}
		learnt += n
	}
	jobs = slices.DeleteFunc(jobs, func(job *Job) bool { return len(job.Writes) == 0 })
	n, err := w.inquire(ctx, jobs)
	w.overtaking = w.overtaken(jobs)
	return learnt + n, err
}

// inquire looks in the target for the work of writes that have no answer.
func (w *Writer) inquire(ctx context.Context, jobs []*Job) (learnt int, err error) {
	// The time comes first: a job that was over by then shows in what is read.
	now := w.conn.Now()
	answers := make([]*answer, len(jobs))
	for i, job := range jobs {
		answers[i] = uniform(job, inDoubt)
		if err := w.ask(ctx, job, answers[i]); err != nil {
			return 0, err
		}
	}
	unexplained, err := w.recognise(ctx, jobs, answers)
	if err != nil {
		return 0, err
	}
	// Where a write was sent twice, the target cannot say which was applied. Crediting
	// the later leaves the earlier open.
	for i, job := range slices.Backward(jobs) {
		a := answers[i]
		if a.unexplained = unexplained[job]; a.unexplained == nil && !now.Before(job.Until) {
			for n := range a.replies {
				if a.replies[n].state == inDoubt {
					a.replies[n].state = unsent
				}
			}
		}
		n, err := w.record(ctx, job, a)
		if err != nil {
			return 0, err
		}
		learnt += n
	}
	return learnt, nil
}

// record commits an answer that came late. The rows may have been mapped again
// since, so none is given an outcome: each is left to be compared afresh.
func (w *Writer) record(ctx context.Context, job *Job, a *answer) (learnt int, err error) {
	keys := make([]string, len(job.Writes))
	for i := range job.Writes {
		keys[i] = job.Writes[i].Entry.Key
	}
	entries, err := w.journal.Entries(ctx, w.name(), keys)
	if err != nil {
		return 0, err
	}
	for i := range entries {
		switch e, r := &entries[i], &a.replies[i]; {
		case e.Job > job.Number && overwrites(job) && w.conn.Now().Before(job.Until):
			r.state = inDoubt // it was sent again, but may yet be applied on top
		case e.Job > job.Number || inserts(job) && e.Mapped():
			r.state = unsent // a later write has dealt with the row
		case r.state == inDoubt:
			w.doubt(job, e)
			if a.unexplained != nil {
				e.Reason = strayReason(a.unexplained)
			}
		case r.applied(job):
			*e = succeeded(job, job.Writes[i].Entry, e, r.Result)
			e.set(Pending, "", "")
			learnt++
		default:
			if e.TriedIn, e.Blocked = 0, false; e.Outcome == Unknown {
				e.set(Pending, "", "")
				learnt++
			}
		}
	}
	keepDoubts(job, a)
	return learnt, w.journal.Commit(ctx, w.name(), entries, job)
}

// ask answers those of a job's writes that are in doubt, that have an ID or an
// external ID to be found by, and that the target shows to have been applied.
func (w *Writer) ask(ctx context.Context, job *Job, a *answer) error {
	var keys []string
	for i, r := range a.replies {
		if r.state == inDoubt && job.Operation != org.Insert {
			keys = append(keys, job.Writes[i].key(job).Text())
		}
	}
	if keys == nil {
		return nil
	}
	field, err := w.keyField(job)
	if err != nil {
		return err
	}
	rows, err := w.tracked.Having(ctx, field.Name, keys)
	if err != nil {
		return err
	}
	found := make(map[string]sobject.Record, len(rows))
	for _, row := range rows {
		key := sobject.Text(row.Key)
		if job.Operation == org.Upsert {
			key = row.Get(field.Name)
		}
		found[field.Fold(key)] = row
	}
	for i := range a.replies {
		row, exists := found[field.Fold(job.Writes[i].key(job))]
		if a.replies[i].state == inDoubt && w.applied(job, job.Writes[i], row, exists) {
			a.replies[i] = reply{ID: sobject.ID(row.Key), Created: inserts(job), state: answered}
		}
	}
	return nil
}

// keyField returns the field by which the org finds the rows of a job.
func (w *Writer) keyField(job *Job) (*sobject.Field, error) {
	if job.Operation == org.Upsert {
		return w.shape.schema.Field(job.ExternalID)
	}
	return w.shape.schema.Field("Id")
}

// applied reports whether the target is as a write would have left it.
func (w *Writer) applied(job *Job, write *Write, row sobject.Record, exists bool) bool {
	if deletes(job) {
		return !exists
	}
	if !exists || job.Operation == org.Upsert {
		return exists // no row had the key when the upsert was decided on
	}
	history := w.tracked.Columns.History()
	history.Load(write.Sets, nil)
	return history.WasSent(w.tracked.Columns.Marks(nil, row))
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
