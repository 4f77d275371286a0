package verify

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// Object says what to read back.
type Object struct {
	Name string
	// Fields lists the fields that were loaded.
	Fields []string
	// Key lists the fields by which rows are told apart, if any.
	Key []string
	// Rows is how many rows the ledger will give, which decides how to read them.
	Rows int64
	// Created says that the load inserted rows. Their other fields are then read
	// too, so that any later edit to them can be seen.
	Created bool
	// Baseline was taken before the load. Without one, no stray is found, and a duplicate only by its key.
	Baseline Baseline
	// Writing reports whether the load had a job under way at a time on the org's
	// clock. What the load's own user changed then, its automation changed.
	Writing func(time.Time) bool
	Accept  Accept
	// Observe, unless nil, is shown each row that is found, one at a time: as the target has
	// it, the fields in which that is not as it was loaded, and those of Fields for which the load had no value.
	Observe func(row Row, now sobject.Record, unlike, unsent []string)
}

// Row is one row of a ledger.
type Row struct {
	Key string
	ID  sobject.ID
	// Slot is the ledger's own handle on the row. Slots should be close together.
	Slot int64
	// Earlier says that it is no part of this load, and only explains why the target has it.
	Earlier bool
	// Created and Written say whether the load inserted it, and wrote it at all.
	Created, Written bool
	// Sent and Left are hashes of its fields, as they were meant to be and as they
	// were left. A row that has none need only exist.
	Sent, Left []byte
}

// Ledger is the record of one object's load.
type Ledger interface {
	// Track adds fields to those that the rows' hashes cover, and returns them all.
	Track(ctx context.Context, fields []string) ([]string, error)
	// Arrived yields the rows that should be in the target, a page at a time.
	Arrived(ctx context.Context) iter.Seq2[[]Row, error]
	// Find returns every row that has one of the target IDs.
	Find(ctx context.Context, ids []string) ([]Row, error)
	// Note stores findings, and the new Left of rows that automation changed.
	Note(ctx context.Context, findings []Finding, changed []Row) error

	// These keep the rows that may be duplicates, as in load.Snapshot.
	match.Snapshot
}

// ReadBack compares the target with a ledger. It writes nothing to the org.
func ReadBack(ctx context.Context, conn *org.Conn, object Object, ledger Ledger) (Report, error) {
	r, err := newReading(ctx, conn, object, ledger)
	if err == nil {
		err = r.run(ctx)
	}
	if err != nil {
		return Report{}, fmt.Errorf("verify %s: %w", object.Name, err)
	}
	return r.report, nil
}

// reading is one call of [ReadBack].
type reading struct {
	Object
	ledger  Ledger
	target  *match.Target
	history *match.History
	marks   []match.Mark // of the row being compared
	user    sobject.ID
	known   standard.Object
	// scans says that the whole object is read, and not just the rows that are wanted.
	scans bool

	report Report
	// seen has a bit for the slot of each row that was found, and found counts them.
	seen  map[int64]uint64
	found int64
	// suspects counts the target rows that may be duplicates.
	suspects int64
	// findings and changed are not yet in the ledger.
	findings []Finding
	changed  []Row
}

func newReading(ctx context.Context, conn *org.Conn, object Object, ledger Ledger) (*reading, error) {
	schema, err := conn.Describe(ctx, object.Name)
	if err != nil {
		return nil, err
	}
	fields := object.Fields
	if object.Created {
		fields = match.Union(fields, match.Editable(schema)...)
	}
	tracked, err := ledger.Track(ctx, fields)
	if err != nil {
		return nil, err
	}
	audit := append(match.LastChange(schema), match.Existing(schema, createdBy, createdAt)...)
	columns, err := match.NewColumns(schema, match.Union(fields, audit...), tracked)
	if err != nil {
		return nil, err
	}
	key, err := match.NewKey(schema, "", object.Key)
	if err != nil {
		return nil, err
	}
	if key.Unique() {
		key = match.Key{} // the org allows no duplicates
	}
	return &reading{
		Object: object, ledger: ledger, history: columns.History(), user: conn.Info().UserID, known: standard.Of(schema.Name),
		target: &match.Target{Org: extract.Org(conn), Object: schema.Name, Columns: columns, Key: key},
		report: Report{Rows: object.Rows}, seen: map[int64]uint64{},
	}, nil
}

// run compares rows as they stream by, and keeps only the suspects. If there are any, a
// second reading finds the rows that they duplicate.
func (r *reading) run(ctx context.Context) (err error) {
	if r.known.ListedBy == "" { // or else the org refuses a query for all rows
		if r.report.TargetRows, err = r.target.Count(ctx); err != nil {
			return err
		}
		r.scans = r.Rows > 0 && match.WorthScanning(r.report.TargetRows, r.Rows)
	}
	if err := r.ledger.Fill(ctx, r.sift(ctx), filedUnder); err != nil {
		return err
	}
	if r.found != r.Rows {
		if err := r.noteMissing(ctx); err != nil {
			return err
		}
	}
	if r.suspects > 0 {
		if err := r.noteDuplicates(ctx); err != nil {
			return err
		}
	}
	return r.ledger.Discard(ctx)
}

func (r *reading) flush(ctx context.Context) error {
	findings, changed := r.findings, r.changed
	r.findings, r.changed = nil, nil
	return r.ledger.Note(ctx, findings, changed)
}
