package staging

import (
	"cmp"
	"context"
	"iter"

	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/verify"
)

// SetWatermark notes that every change before the present Get has reached the target,
// under the config that has the given fingerprint.
func (t *Table) SetWatermark(ctx context.Context, fingerprint string) error {
	return t.db.write(ctx, func(c *conn) error {
		return t.sql(c, "UPDATE objects SET watermark = got_at, mark_print = ? WHERE object = {object}").text(fingerprint).exec()
	})
}

// Orphans is the rows of the ID map that the source no longer gives. A target row that another key has
// come to stand for is not among them.
type Orphans struct {
	// Mapped counts the rows of the ID map, and Lacking those in Gone.
	Mapped, Lacking int64
	// Gone yields those whose source row is missing, whether the key is that row's or is "<key>#<part>".
	// Doubtful yields those that may have one still, as a part that its row no longer gives does.
	Gone, Doubtful iter.Seq2[[]load.Entry, error]
}

// Orphans compares the ID map with the keys that the source has now. Parts says that the mapping expands
// rows. It discards the run's earlier [verify.Orphan] findings.
func (t *Table) Orphans(ctx context.Context, source iter.Seq2[sobject.Record, error], parts bool) (o Orphans, err error) {
	err = cmp.Or(t.Fill(ctx, source, func(sobject.Record) string { return "" }), t.index(ctx, rowsByKey), t.index(ctx, idsByTarget))
	if err != nil {
		return o, err
	}
	t.snapshot.Store(noSnapshot) // it is not a copy of the target
	const (
		stem   = "substr(i.key, 1, coalesce(nullif(length(rtrim(i.key, replace(i.key, '#', ''))), 0), 1) - 1)" // before the last #
		mapped = "{ids} i WHERE i.target_id IS NOT NULL AND i.gone IS NULL"
		unused = mapped + ` AND NOT EXISTS (SELECT 1 FROM {ids} other WHERE other.target_id = i.target_id AND other.slot != i.slot
			AND (other.slot > i.slot OR EXISTS (SELECT 1 FROM {row} r WHERE r.key = other.key) OR EXISTS (SELECT 1 FROM {now} WHERE id = other.key)))`
		hasKey  = "EXISTS (SELECT 1 FROM {now} WHERE id = i.key)"
		hasStem = "EXISTS (SELECT 1 FROM {now} WHERE id = " + stem + ")"
		gone    = unused + " AND NOT " + hasKey + " AND NOT " + hasStem
	)
	doubtful := unused + " AND NOT " + hasKey + " AND " + hasStem
	if parts { // of which only a row that was got again can tell
		if err := t.db.write(ctx, func(c *conn) error {
			return c.script(t.text("CREATE INDEX IF NOT EXISTS {key_of_src} ON ") + t.wideSrc().parts(c)[0].table() + " (_key)")
		}); err != nil {
			return o, err
		}
		doubtful = unused + " AND (" + hasKey + " OR " + hasStem + `)
			AND EXISTS (SELECT 1 FROM {src} WHERE _key = CASE WHEN ` + hasKey + " THEN i.key ELSE " + stem + ` END)
			AND NOT EXISTS (SELECT 1 FROM {row} r WHERE r.key = i.key)
			AND NOT EXISTS (SELECT 1 FROM {row} r WHERE r.key = ` + stem + " AND r.outcome = 'rejected')"
	}
	entries := func(rows string) iter.Seq2[[]load.Entry, error] {
		return t.pages(ctx, load.MaxJobRows, "SELECT slot, slot, key, "+entryColumns+" FROM "+rows+" AND slot > ? ORDER BY slot", nil, t.readEntry)
	}
	o.Gone, o.Doubtful = entries(gone), entries(doubtful)
	err = t.db.write(ctx, func(c *conn) (err error) {
		if o.Mapped, err = t.sql(c, "SELECT count(*) FROM "+mapped).number(); err != nil {
			return err
		}
		if o.Lacking, err = t.sql(c, "SELECT count(*) FROM "+gone).number(); err != nil {
			return err
		}
		return t.sql(c, "DELETE FROM log_findings WHERE run = ? AND object = {object} AND kind = ?").int(t.PutRun).text(string(verify.Orphan)).exec()
	})
	return o, err
}

// LeftOut reports whether the ID map has a row that the present Put has not dealt with.
func (t *Table) LeftOut(ctx context.Context) (bool, error) {
	n, err := t.count(ctx, "SELECT EXISTS (SELECT 1 FROM {ids} i WHERE target_id IS NOT NULL AND gone IS NULL AND "+isPending+")", t.epoch)
	return n > 0, err
}
