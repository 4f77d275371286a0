package sfmove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/staging"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/verify"
)

// Delta makes a run take only the rows that have changed since the last run that left
// nothing of their object to look at. The source must be an [extract.Clock]. An object's
// first run takes all its rows, as does one after its config or schema has changed, or
// after an Undo or a Delete. A change to the code of a function is not seen.
type Delta struct {
	// Overlap is how far before that run to start, for changes that were stamped before
	// it and committed after. The default is 15 minutes.
	Overlap time.Duration
	// ApplyDeletions deletes the target rows whose source rows are gone, with whatever
	// cascades from them. By default they are only reported. Undo cannot bring them back.
	ApplyDeletions bool
}

// Sweep counts the rows that were loaded earlier and that the source no longer has.
type Sweep struct {
	// Deleted counts those that the run deleted, and Orphans those that are still in the
	// target, which [Migration.Findings] lists.
	Deleted, Orphans int64
	// Refused says why there are orphans, although deletions were to be applied.
	Refused string
}

// markPrint changes whenever rows that have not changed could arrive differently.
func (o *object) markPrint() string {
	return fingerprint(o.query.Fields, []string{o.query.Where, o.mapPrint()})
}

// since returns the earliest change that a Get would take now, or zero for all rows.
func (m *Migration) since(ctx context.Context, o *object) (time.Time, error) {
	if !o.delta {
		return time.Time{}, nil
	}
	if _, ok := m.source.(extract.Clock); !ok {
		return time.Time{}, fmt.Errorf("a delta needs a source that knows when rows changed, and %s does not", m.source.Name())
	}
	if o.surveys() {
		return time.Time{}, fmt.Errorf("%s has a mask that deals from a whole column, such as a shuffle, and a delta takes only some rows", o.name)
	}
	journal, err := m.db.Journal(ctx, m.source.Name(), nil)
	if err != nil {
		return time.Time{}, err
	}
	if table, _ := journal.Table(o.name); table != nil && !table.Watermark.IsZero() && table.MarkPrint == o.markPrint() {
		return table.Watermark.Add(-cmp.Or(m.config.Delta.Overlap, 15*time.Minute)), nil
	}
	return time.Time{}, nil
}

// advanceWatermarks moves on those of objects whose every row has arrived. The others stay,
// so that the next delta takes the rows that failed again.
func (s *session) advanceWatermarks(ctx context.Context, result *Result) error {
	for i, o := range s.chosen {
		r := result.Objects[i]
		// What the read-back and the sweep find, no Get would mend.
		if r.Verified, r.Swept = nil, (Sweep{}); !o.scope.Partial() && r.problems(stepPut) == nil {
			if err := o.table.SetWatermark(ctx, o.markPrint()); err != nil {
				return err
			}
		}
	}
	return nil
}

// recount counts the source afresh, and the rows that have changed since the Get began.
func (s *session) recount(ctx context.Context, o *object, v *Verification) (err error) {
	v.GotAt = o.table.GotAt
	if v.SourceRows, err = s.countSource(ctx, o.query); err != nil || v.GotAt.IsZero() {
		return err
	}
	if _, fromOrg := sourceOrg(s.source); fromOrg && !o.source.Has("SystemModstamp") {
		return nil
	}
	// The clock may have been a second behind, and stamps are whole seconds.
	changed := o.query
	changed.Since = v.GotAt.Truncate(time.Second).Add(2 * time.Second)
	v.Changed, err = s.countSource(ctx, changed)
	return err
}

// sweeps reports whether a run looks for an object's rows that the source has deleted. A subset cannot
// tell, and a file that lacks a row may only be the next of several.
func (s *session) sweeps(o *object) bool {
	_, live := s.source.(extract.Clock)
	return live && o.mapped && !o.scope.Partial() && o.load.Operation.Writes()
}

// sweep compares the source's keys with the ID map. That costs a pass over the keys, and
// unlike the recycle bin it misses no deletion, however old or hard.
func (s *session) sweep(ctx context.Context, o *object, u staging.Unit) error {
	if left, err := o.table.LeftOut(ctx); err != nil {
		return err
	} else if !left {
		return s.journal.Finish(ctx, u)
	}
	keys := extract.Query{Object: o.query.Object, Fields: []string{o.source.Fields[0].Name}, Where: o.query.Where}
	orphans, err := o.table.Orphans(ctx, extract.Rows(ctx, s.source, keys), o.mapper.Expands())
	if err != nil {
		return err
	}
	// A source that has lost most of its rows is more likely one that this user no longer sees.
	const few = 100
	var refusal string
	var swept Sweep
	if orphans.Lacking > few && 2*orphans.Lacking > orphans.Mapped {
		refusal = "they are most of its rows; use Delete if that is right"
	}
	if !o.schema.Deletable {
		refusal = "the org does not delete rows of this object"
	}
	for entries, err := range orphans.Gone {
		if err == nil && keys.Where != "" {
			entries, err = s.deletedOnly(ctx, keys, entries)
		}
		if err == nil {
			err = s.sweepPage(ctx, o, entries, refusal, &swept)
		}
		if err != nil {
			return err
		}
	}
	for entries, err := range orphans.Doubtful {
		if err == nil {
			err = s.sweepPage(ctx, o, entries, "the rows that some were made from are still there; use Delete if that is right", &swept)
		}
		if err != nil {
			return err
		}
	}
	if err := errors.Join(o.table.Discard(ctx), s.journal.SetNote(ctx, o.name, noteSwept, swept)); err != nil {
		return err
	}
	return s.journal.Finish(ctx, u)
}

// deletedOnly leaves out the rows whose source rows still exist, and only no longer meet the condition.
func (s *session) deletedOnly(ctx context.Context, query extract.Query, entries []load.Entry) ([]load.Entry, error) {
	query.Where, query.In = "", extract.OneOf("Id")
	for _, e := range entries {
		for _, key := range sourceKeys(e.Key) {
			query.In.Values.Add(key)
		}
	}
	exists := map[string]bool{}
	for row, err := range extract.Rows(ctx, s.source, query) {
		if err != nil {
			return nil, err
		}
		exists[row.Key] = true
	}
	return slices.DeleteFunc(entries, func(e load.Entry) bool {
		return slices.ContainsFunc(sourceKeys(e.Key), func(key string) bool { return exists[key] })
	}), nil
}

// sourceKeys returns the keys of the source rows that a row could have been made from, whole or as a part.
func sourceKeys(key string) []string {
	if whole, _, found := strings.CutLast(key, "#"); found && whole != "" {
		return []string{key, whole}
	}
	return []string{key}
}

// sweepPage deletes orphans if that was asked for and there is no refusal, and notes those that stay.
func (s *session) sweepPage(ctx context.Context, o *object, entries []load.Entry, refusal string, swept *Sweep) error {
	apply := o.delta && s.config.Delta.ApplyDeletions
	if apply && refusal == "" {
		if err := s.loader.Sweep(ctx, o.name, entries); err != nil {
			return err
		}
	}
	var orphans []verify.Finding
	for _, e := range entries {
		switch {
		case !e.Mapped(): // deleted just now, or with its parent
			swept.Deleted++
			continue
		case apply && refusal != "":
			swept.Refused = refusal
		case apply:
			swept.Refused = "some were edited there or the org refused (" + e.Code + ")"
		}
		orphans = append(orphans, verify.Finding{Kind: verify.Orphan, Key: e.Key, ID: e.ID})
	}
	swept.Orphans += int64(len(orphans))
	return o.table.Note(ctx, orphans, nil)
}
