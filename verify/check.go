package verify

import (
	"context"
	"iter"

	"github.com/sfmove/sfmove/internal/fold"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/sobject"
)

// sift compares the rows that should be in the target, and yields the filings of the others.
func (r *reading) sift(ctx context.Context) iter.Seq2[sobject.Record, error] {
	return func(yield func(sobject.Record, error) bool) {
		for records, err := range r.pages(ctx, true) {
			var filings []sobject.Record
			if err == nil {
				filings, err = r.siftPage(ctx, records)
			}
			if err != nil {
				yield(sobject.Record{}, err)
				return
			}
			for _, filing := range filings {
				if r.suspects++; !yield(filing, nil) {
					return
				}
			}
		}
	}
}

func (r *reading) siftPage(ctx context.Context, records []sobject.Record) (filings []sobject.Record, err error) {
	err = r.pair(ctx, records, func(now sobject.Record, rows []Row) {
		loaded := false
		for _, row := range rows {
			if loaded = loaded || !row.Earlier; !row.Earlier && !r.hasSeen(row) {
				r.compare(row, now)
			}
		}
		if !loaded {
			filings = r.suspect(filings, now, len(rows) == 0)
		}
	})
	if err != nil {
		return nil, err
	}
	return filings, r.flush(ctx)
}

func (r *reading) hasSeen(row Row) bool { return r.seen[row.Slot/64]>>(row.Slot%64)&1 != 0 }

func (r *reading) compare(row Row, now sobject.Record) {
	r.seen[row.Slot/64] |= 1 << (row.Slot % 64)
	if r.found++; len(row.Sent) == 0 {
		r.report.LeftAlone++
	}
	r.history.Load(row.Sent, row.Left)
	r.marks = r.target.Columns.Marks(r.marks[:0], now)
	if row.Written && r.history.Untouched(now, r.user, r.Writing) && r.history.Adopt(r.marks, row.Created) {
		row.Sent, row.Left = r.history.Save()
		r.changed = append(r.changed, row)
	}
	var unlike []string
	for column := range r.history.Unlike(r.marks) {
		if column >= len(r.Fields) {
			break // an earlier load sent it
		}
		field := r.target.Columns.Fields[column].Name
		kind, counts := Different, &r.report.Different
		if !r.history.Edited(column, now.Values()[column]) {
			kind, counts = Rewritten, &r.report.Rewritten
		}
		if fold.Contains(r.Accept.Fields, field) {
			counts = &r.report.Accepted
		} else {
			r.findings = append(r.findings, Finding{Kind: kind, Key: row.Key, ID: row.ID, Field: field})
		}
		countField(counts, field)
		unlike = append(unlike, field)
	}
	if r.Observe != nil {
		r.Observe(row, now, unlike, r.unsent(row))
	}
}

// unsent names the fields that the load left to the org. Read-only and audit fields can have
// a value in the source without being sent.
func (r *reading) unsent(row Row) (fields []string) {
	if len(row.Sent) == 0 {
		return nil // it was left alone
	}
	for column, f := range r.target.Columns.Fields[:len(r.Fields)] {
		if r.history.Get(column).Sent == match.Unmarked && f.Writable() && standard.AuditOf(f.Name) == standard.NotAudit {
			fields = append(fields, f.Name)
		}
	}
	return fields
}

func (r *reading) noteMissing(ctx context.Context) error {
	for rows, err := range r.ledger.Arrived(ctx) {
		if err != nil {
			return err
		}
		for _, row := range rows {
			if !r.hasSeen(row) {
				r.report.Missing++
				r.findings = append(r.findings, Finding{Kind: Missing, Key: row.Key, ID: row.ID})
			}
		}
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
	return nil
}
