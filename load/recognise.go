package load

import (
	"context"
	"slices"
	"time"

	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/internal/page"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// recognise looks for the rows of unanswered inserts that have no key. Such a row
// is new since its job began, is not in the ID map, and has the values that were
// sent; where several do, they are interchangeable. It returns, for each job, the
// new rows that match no write, since automation may have changed them.
func (w *Writer) recognise(ctx context.Context, jobs []*Job, answers []*answer) (map[*Job][]string, error) {
	first := slices.IndexFunc(jobs, func(job *Job) bool { return job.Operation == org.Insert })
	if first < 0 {
		return nil, nil
	}
	strays, columns, err := w.strays(ctx, jobs[first].Sent.Add(-match.ClockSlack))
	if err != nil {
		return nil, err
	}
	for n, job := range jobs {
		if job.Operation == org.Insert {
			if strays, err = w.claim(ctx, job, answers[n], columns.History(), strays); err != nil {
				return nil, err
			}
		}
	}
	unexplained := map[*Job][]string{}
	for _, job := range jobs {
		for _, s := range strays {
			if job.Operation == org.Insert && !w.opts.ResendUnknown && w.couldBeFrom(job, s.row) {
				unexplained[job] = append(unexplained[job], s.row.Key)
			}
		}
	}
	return unexplained, nil
}

// stray is a recent target row that is not in the ID map.
type stray struct {
	row   sobject.Record
	marks []match.Mark
}

// claim answers each write whose values a stray has, and returns the other strays.
func (w *Writer) claim(ctx context.Context, job *Job, a *answer, history *match.History, strays []*stray) ([]*stray, error) {
	for i := range job.Writes {
		history.Load(job.Writes[i].Entry.Sent, nil)
		for n, s := range strays {
			if !history.WasSent(s.marks) {
				continue
			}
			id := sobject.ID(s.row.Key)
			if other, err := w.holdsOtherFile(ctx, id, job.Writes[i].Entry.Key); err != nil {
				return nil, err
			} else if !other {
				a.replies[i] = reply{ID: id, Created: true, state: answered}
				strays = slices.Delete(strays, n, n+1)
				break
			}
		}
	}
	return strays, nil
}

func (w *Writer) strays(ctx context.Context, since time.Time) ([]*stray, *match.Columns, error) {
	audit := match.Existing(w.shape.schema, "CreatedById", "CreatedDate")
	reader, err := w.reader(match.Union(w.tracked.Columns.Layout.Names(), audit...))
	if err != nil {
		return nil, nil, err
	}
	var changed time.Time
	if w.shape.schema.Has(match.StampedAt) {
		changed = since
	}
	var strays []*stray
	for rows, err := range page.Records(reader.Where(ctx, "", changed), MaxJobRows, MaxJobBytes) {
		if err != nil {
			return nil, nil, err
		}
		owners, err := w.journal.Owners(ctx, w.name(), keysOf(rows))
		if err != nil {
			return nil, nil, err
		}
		for _, row := range rows {
			if _, owned := owners[row.Key]; !owned && w.madeByUs(row, since) {
				strays = append(strays, &stray{row: row, marks: reader.Columns.Marks(nil, row)})
			}
		}
	}
	return strays, reader.Columns, nil
}

// madeByUs rules out rows that another user made, or that are older than since.
// It cannot where the load sets the audit fields itself.
func (w *Writer) madeByUs(row sobject.Record, since time.Time) bool {
	by := w.audit(row, "CreatedById")
	at, err := w.audit(row, "CreatedDate").DateTime()
	return (by.IsBlank() || by == w.conn.Info().UserID.Value()) && (err != nil || !at.Before(since))
}

func (w *Writer) couldBeFrom(job *Job, row sobject.Record) bool {
	at, err := w.audit(row, "CreatedDate").DateTime()
	return err != nil || !at.Before(job.Sent.Add(-match.ClockSlack)) && !at.After(job.Until.Add(match.ClockSlack))
}

// audit returns the value of an audit field, if it is the org that set it.
func (w *Writer) audit(row sobject.Record, field string) sobject.Value {
	if w.tracked.Columns.Layout.Index(field) >= 0 {
		return sobject.Value{}
	}
	return row.Get(field)
}

func strayReason(ids []string) string {
	return "the org did not answer the insert, and this user has since made " + match.Several(ids) +
		" that differ from what was sent; delete them if they are these rows, or else set ResendUnknown"
}
