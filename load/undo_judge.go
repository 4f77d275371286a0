package load

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/internal/page"
	"github.com/sfmove/sfmove/sobject"
)

// These bound how much of a page is read from the target at a time.
const (
	leastJudged, mostJudged = 100, 2000
	judgedBytes             = 2 << 20
)

// judge reads the rows that the run wrote, decides the fate of each, and restores
// those that it updated.
func (u *undoer) judge(ctx context.Context, w *Writer) error {
	count, pages, err := u.log.Touched(ctx, w.name())
	if err != nil || count == 0 {
		return err
	}
	target, err := w.reader(match.Union(w.shape.fields, match.LastChange(w.shape.schema)...))
	if err != nil {
		return err
	}
	target.Snapshot = w.target.Snapshot
	if err := target.Survey(ctx, count, false); err != nil {
		return err
	}
	err = w.eachPage(ctx, func(context.Context) iter.Seq2[[]Touched, error] { return pages }, func(ctx context.Context, rows []Touched) error {
		j := judgement{undoer: u, Writer: w, history: target.Columns.History()}
		return j.page(ctx, target, rows)
	})
	if err != nil {
		return err
	}
	return target.Snapshot.Discard(ctx)
}

// judgement is the judging of one page of rows.
type judgement struct {
	*undoer
	*Writer
	history *match.History

	fates []Undone
	// settled holds the entries that change with no write.
	settled []Entry
	writes  outbox
	// restoring holds, for each write, the position of its fate.
	restoring map[*write]int
	// released lists the lookups that restoring takes away from their parent.
	released []Attachment
}

func (j *judgement) page(ctx context.Context, target *match.Target, rows []Touched) error {
	j.restoring = map[*write]int{}
	// A page is cut by its entries, which say nothing of how long the rows are in the target.
	for n := leastJudged; len(rows) > 0; {
		n = min(n, len(rows))
		bytes, err := j.some(ctx, target, rows[:n])
		if err != nil {
			return err
		}
		rows, n = rows[n:], min(max(judgedBytes/(bytes/n+1), leastJudged), mostJudged)
	}
	var err error
	if j.DryRun {
		err = j.log.Detach(ctx, j.released)
	} else {
		err = j.restore(ctx)
	}
	if err != nil {
		return err
	}
	return j.log.Decide(ctx, j.name(), j.fates)
}

// some judges rows, and returns the size of what it read of them.
func (j *judgement) some(ctx context.Context, target *match.Target, rows []Touched) (bytes int, err error) {
	ids := make([]string, len(rows))
	for i := range rows {
		ids[i] = string(rows[i].Entry.ID)
	}
	byID, err := target.ByID(ctx, ids)
	if err != nil {
		return 0, err
	}
	for i := range rows {
		e, now := &rows[i].Entry, byID[ids[i]]
		bytes += page.Size(now)
		if j.history.Load(e.Sent, e.Left); e.CreatedIn == j.opts.Run {
			j.created(e, now, rows[i].Cleared)
		} else {
			j.updated(e, rows[i].Images, now)
		}
	}
	return bytes, nil
}

func (j *judgement) created(e *Entry, now sobject.Record, cleared []string) {
	if now.Key == "" {
		j.fates = append(j.fates, fate(e, Removed, "it was gone already"))
		j.settled = append(j.settled, e.forgotten())
		return
	}
	// A field that was never sent or read back may have been filled by the org, but
	// only while the run was writing.
	untouched := j.history.Untouched(now, j.conn.Info().UserID, j.Writing)
	var edited []string
	for i, f := range j.target.Columns.Fields {
		v := now.Values()[i]
		switch {
		case v.IsNull() && slices.Contains(cleared, f.Name):
		case slices.Contains(j.shape.rules.Derived, f.Name) && now.Get(match.ModifiedBy) == j.conn.Info().UserID.Value():
		case j.history.Edited(i, v), j.history.Get(i).Left == match.Unmarked && !untouched && !match.Empty(f, v):
			edited = append(edited, f.Name)
		}
	}
	switch {
	case edited != nil:
		j.fates = append(j.fates, fate(e, Spared, "edited since: "+strings.Join(edited, ", ")))
	case j.drafts.active(now) && j.drafts.Final:
		j.fates = append(j.fates, fate(e, Spared, "it is activated, and the org neither deletes such a row nor returns it to draft"))
	default:
		j.fates = append(j.fates, fate(e, ToDelete, ""))
	}
}

func (j *judgement) updated(e *Entry, images []Image, now sobject.Record) {
	if now.Key == "" || images[0].ID != e.ID {
		if e.WrittenIn >= j.opts.Run {
			j.fates = append(j.fates, fate(e, Spared, "deleted since"))
		}
		return
	}
	update, changed := j.newUpdate(e), false
	var edited []string
	for _, image := range images {
		i := j.layout.Index(image.Field)
		switch {
		case i < 0:
			edited = append(edited, image.Field+" (no longer writable)")
			continue
		case j.target.Columns.Fields[i].Equal(now.Values()[i], image.Value):
		case j.drafts.active(now) && image.Field == j.drafts.Field && j.drafts.Final:
			edited = append(edited, image.Field+" (activation cannot be taken back)")
			continue
		case j.history.Edited(i, now.Values()[i]) || j.history.Get(i).Left == match.Unmarked:
			edited = append(edited, image.Field)
			continue
		default:
			update.record.Values()[i], changed = image.Value, true
			j.released = append(j.released, Attachment{Child: e.ID, Field: image.Field})
		}
		j.history.Set(i, match.Marks{Sent: match.Mark(image.Sent), Left: match.Mark(image.Left)})
	}
	if !changed && e.WrittenIn < j.opts.Run {
		return // the update was journalled, and never applied
	}
	update.Entry.Sent, update.Entry.Left = j.history.Save()
	verdict := fate(e, Restored, "")
	if changed {
		verdict.Fate = ToRestore
		j.restoring[update] = len(j.fates)
		j.writes.add(update)
	} else {
		j.settled = append(j.settled, update.Entry)
	}
	if edited != nil {
		verdict.Fate, verdict.Reason = Spared, "edited since: "+strings.Join(edited, ", ")
	}
	j.fates = append(j.fates, verdict)
}

func (j *judgement) restore(ctx context.Context) error {
	if err := j.commit(ctx, j.settled, nil); err != nil {
		return err
	}
	if err := j.sendAll(ctx, j.writes); err != nil {
		return err
	}
	for update, n := range j.restoring {
		if e, verdict := update.entry, &j.fates[n]; !e.Outcome.Arrived() {
			verdict.Fate, verdict.Reason = Stuck, e.Code+": "+e.Reason
		} else if verdict.Fate == ToRestore {
			verdict.Fate = Restored
		}
	}
	return nil
}
