package staging

import (
	"context"
	"iter"

	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/verify"
)

var _ verify.Ledger = (*Table)(nil)

// SetBaseline notes what the target held before a run wrote to it.
func (t *Table) SetBaseline(ctx context.Context, run int64, b verify.Baseline) error {
	return t.db.write(ctx, func(c *conn) error {
		return t.sql(c, "UPDATE objects SET baseline_run = ?, baseline = ? WHERE object = {object}").int(run).text(toJSON([]verify.Baseline{b})).exec()
	})
}

// Baseline returns that of a run, if it has one.
func (t *Table) Baseline(ctx context.Context, run int64) (b verify.Baseline, ok bool, err error) {
	err = t.db.read(ctx, func(c *conn) error {
		return t.sql(c, "SELECT baseline FROM objects WHERE object = {object} AND baseline_run = ?").int(run).each(func(r *row) error {
			list, err := fromJSON[verify.Baseline](r.raw())
			if ok = len(list) == 1; ok {
				b = list[0]
			}
			return err
		})
	})
	return b, ok, err
}

// StartVerify discards the findings of the run's earlier read-back of the object.
func (t *Table) StartVerify(ctx context.Context) error {
	return t.db.write(ctx, func(c *conn) error {
		return t.sql(c, "DELETE FROM log_findings WHERE run = ? AND object = {object} AND kind != ?").int(t.PutRun).text(string(verify.Orphan)).exec()
	})
}

// FinishVerify notes that every row of the object has been dealt with and read back.
func (t *Table) FinishVerify(ctx context.Context) error {
	return t.db.write(ctx, func(c *conn) error {
		return t.sql(c, "UPDATE objects SET verified = epoch WHERE object = {object}").exec()
	})
}

// Verified reports whether [Table.FinishVerify] holds for the present outcomes.
func (t *Table) Verified(ctx context.Context) (bool, error) {
	n, err := t.count(ctx, "SELECT verified = epoch FROM objects WHERE object = {object}")
	return n > 0, err
}

const ledgerColumns = "slot, key, target_id, created_in, written_in, code, sent_marks, left_marks"

// readLedger reads those columns. A row that was left alone on purpose has only to exist.
func (t *Table) readLedger(r *row) (verify.Row, error) {
	row := verify.Row{Slot: r.int(), Key: r.text(), ID: sobject.ID(r.text()), Created: r.int() == t.PutRun, Written: r.int() == t.PutRun}
	if r.text() != load.CodeLeftAlone {
		row.Sent, row.Left = r.blob(), r.blob()
	}
	return row, nil
}

// Arrived implements [verify.Ledger].
func (t *Table) Arrived(ctx context.Context) iter.Seq2[[]verify.Row, error] {
	const query = "SELECT slot, " + ledgerColumns + " FROM {ids} i WHERE " + isArrived + " AND slot > ?2 ORDER BY slot"
	return t.pages(ctx, readPage, query, []int64{t.epoch}, t.readLedger)
}

// Find implements [verify.Ledger]. What another source loaded counts as an earlier row.
func (t *Table) Find(ctx context.Context, ids []string) (rows []verify.Row, err error) {
	if err := t.index(ctx, idsByTarget); err != nil {
		return nil, err
	}
	rows = make([]verify.Row, 0, len(ids))
	known := make([]bool, len(ids))
	err = t.db.read(ctx, func(c *conn) error {
		const query = "SELECT a.rowid, CASE WHEN " + isArrived + " THEN 1 END, " + ledgerColumns + " FROM array(?2) a CROSS JOIN {ids} i ON i.target_id = a.value"
		return t.sql(c, query).int(t.epoch).texts(ids).each(func(r *row) error {
			known[r.int()-1] = true
			arrived := r.bool()
			row, err := t.readLedger(r)
			row.Earlier = !arrived
			rows = append(rows, row)
			return err
		})
	})
	if err != nil || len(t.journal.others) == 0 {
		return rows, err
	}
	var unknown []string
	for i, id := range ids {
		if !known[i] {
			unknown = append(unknown, id)
		}
	}
	owners, err := t.journal.Owners(ctx, t.name, unknown)
	for _, e := range owners {
		rows = append(rows, verify.Row{ID: e.ID, Earlier: true})
	}
	return rows, err
}

// Note implements [verify.Ledger].
func (t *Table) Note(ctx context.Context, findings []verify.Finding, changed []verify.Row) error {
	if len(findings)+len(changed) == 0 {
		return nil
	}
	return t.db.write(ctx, func(c *conn) error {
		note := t.sql(c, "INSERT INTO log_findings (run, object, kind, key, target_id, field) VALUES (?, ?, ?, ?, ?, ?)")
		for _, f := range findings {
			if err := note.int(t.PutRun).int(t.number).text(string(f.Kind)).text(f.Key).text(string(f.ID)).text(f.Field).add(); err != nil {
				return err
			}
		}
		update := t.sql(c, "UPDATE {ids} SET sent_marks = ?, left_marks = ? WHERE slot = ?")
		for _, row := range changed {
			if err := update.blob(row.Sent).blob(row.Left).int(row.Slot).add(); err != nil {
				return err
			}
		}
		return nil
	})
}

// Findings yields what the last read-back of the object found.
func (t *Table) Findings(ctx context.Context) iter.Seq2[verify.Finding, error] {
	const query = `SELECT finding, kind, key, target_id, field FROM log_findings
		WHERE run = ?1 AND object = {object} AND finding > ?2 ORDER BY finding`
	return flatten(t.pages(ctx, readPage, query, []int64{t.PutRun}, func(r *row) (verify.Finding, error) {
		return verify.Finding{Kind: verify.Kind(r.text()), Key: r.text(), ID: sobject.ID(r.text()), Field: r.text()}, nil
	}))
}
