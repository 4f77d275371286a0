package sfmove

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sfmove/sfmove/internal/guarded"
	"github.com/sfmove/sfmove/internal/plural"
	"github.com/sfmove/sfmove/internal/staging"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/verify"
)

// Verification is what Verify found. [Migration.Findings] has the details.
type Verification struct {
	// SourceRows is a fresh count of the source, to set beside Extracted.
	SourceRows int64 `json:"sourceRows"`
	// Changed counts the source's rows that have changed since about GotAt, when the Get
	// began. Both are zero for a source that has no clock.
	Changed int64     `json:"changed"`
	GotAt   time.Time `json:"gotAt,omitzero"`
	verify.Report
	// These are the results of [Object.Checks].
	Totals []verify.Totalled `json:"totals,omitzero"`
	Rules  []verify.Ruled    `json:"rules,omitzero"`
	Spots  []Spotted         `json:"spots,omitzero"`

	// delta says that more rows than the changed ones may rightly have been extracted, and
	// reused that a Run loaded rows which an earlier call got.
	delta, reused bool
	// masked keeps source keys, which can be built from names, out of the faults.
	masked bool
}

// takeBaselines is called before a run's first write, so that Verify can tell which rows are new.
func (s *session) takeBaselines(ctx context.Context) error {
	group, ctx := guarded.WithContext(ctx)
	group.SetLimit(planRequests)
	for _, o := range s.chosen {
		group.Go(func() error {
			_, taken, err := o.table.Baseline(ctx, s.run.ID)
			if err != nil || taken {
				return err
			}
			baseline, err := verify.TakeBaseline(ctx, s.target, o.name)
			if err != nil {
				return err
			}
			return o.table.SetBaseline(ctx, s.run.ID, baseline)
		})
	}
	return group.Wait()
}

func (s *session) verify(ctx context.Context, o *object, u staging.Unit) error {
	tally, err := o.table.Tally(ctx)
	if err != nil {
		return err
	}
	var v Verification
	group, both := guarded.WithContext(ctx)
	group.Go(func() error { return s.readBack(both, o, tally, &v) })
	group.Go(func() error {
		if err := s.recount(both, o, &v); err != nil {
			return fmt.Errorf("count %s in the source: %w", o.name, err)
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if err := s.journal.SetNote(ctx, o.name, noteVerified, verified{&v, tally}); err != nil {
		return err
	}
	if tally.Rows[load.Pending] == 0 {
		if err := o.table.FinishVerify(ctx); err != nil {
			return err
		}
	}
	return s.journal.Finish(ctx, u)
}

func (s *session) readBack(ctx context.Context, o *object, tally staging.Tally, v *Verification) (err error) {
	object := verify.Object{
		Name: o.name, Fields: o.shape.Fields(), Key: o.shape.KeyFields(), Created: tally.Rows[load.Created] > 0,
		Rows:   tally.Rows[load.Created] + tally.Rows[load.Updated] + tally.Rows[load.Unchanged],
		Accept: o.checks.Accept,
	}
	writing, err := s.db.Writing(ctx, s.run.ID)
	if err != nil {
		return err
	}
	object.Writing = writing.At
	if object.Baseline, _, err = o.table.Baseline(ctx, o.table.PutRun); err != nil {
		return err
	}
	if err := o.table.StartVerify(ctx); err != nil {
		return err
	}
	balance, err := o.enter(ctx)
	if err != nil {
		return err
	}
	spots, err := o.spotter(ctx)
	if err != nil {
		return err
	}
	const step = 2000 // rows between reports of progress
	var seen int64
	s.meter.expect(o.name, Verifying, object.Rows)
	object.Observe = func(row verify.Row, now sobject.Record, unlike, unsent []string) {
		if seen++; seen%step == 0 {
			s.meter.advance(o.name, Verifying, step)
		}
		spots.observe(row.Key, now, unlike)
		now.Key = row.Key
		balance.Exit(now, unsent...)
	}
	if v.Report, err = verify.ReadBack(ctx, s.target, object, o.table); err != nil {
		return err
	}
	s.meter.advance(o.name, Verifying, seen%step+v.Missing)
	v.Totals, v.Rules, v.Spots = balance.Totals(), balance.Rules(), spots.results()
	return nil
}

// faults lists what Verify found wrong, given how many rows were extracted.
func (v *Verification) faults(extracted int64) (faults []string) {
	if v.reused && v.Changed > 0 {
		faults = append(faults, fmt.Sprintf("%d changed in the source since this run got the rows at %s, so run again", v.Changed, v.GotAt.Format(time.RFC3339)))
	}
	if v.SourceRows != extracted && (!v.delta || v.SourceRows > extracted+v.Changed) {
		faults = append(faults, fmt.Sprintf("%d extracted but %d in the source now", extracted, v.SourceRows))
	}
	rows := map[string]int64{"missing from the target": v.Missing, "duplicated in the target": v.Duplicates, plural.Pick(v.Strays, "stray", "strays") + " in the target": v.Strays}
	return slices.Concat(faults, byField(rows, "%d %s"), byField(v.Different, "%d with a different %s in the target"),
		byField(v.Rewritten, "%d with a %s that the org's automation rewrote"), v.checkFaults())
}
