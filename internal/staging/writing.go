package staging

import (
	"context"
	"slices"
	"time"

	"github.com/sfmove/sfmove/internal/match"
)

// Writing is the times at which a run had a job under way, by the org's clock.
type Writing struct{ spans []span }

type span struct{ from, to time.Time }

// Writing returns when a run was writing. Both ends of a job get slack: a row's stamp is cut
// to the second, and our reading of the org's clock runs behind it.
func (db *DB) Writing(ctx context.Context, run int64) (w Writing, err error) {
	err = db.read(ctx, func(c *conn) error {
		return c.sql("SELECT sent, ended FROM log_jobs WHERE run = ? AND purpose = 'load' AND ended IS NOT NULL ORDER BY sent").int(run).each(func(r *row) error {
			s := span{from: r.time().Add(-match.ClockSlack), to: r.time().Add(match.ClockSlack)}
			if n := len(w.spans) - 1; n < 0 || s.from.After(w.spans[n].to) {
				w.spans = append(w.spans, s)
			} else if s.to.After(w.spans[n].to) {
				w.spans[n].to = s.to
			}
			return nil
		})
	})
	return w, err
}

// At reports whether a job was under way at a time.
func (w Writing) At(at time.Time) bool {
	i, _ := slices.BinarySearchFunc(w.spans, at, func(s span, at time.Time) int { return s.to.Compare(at) })
	return i < len(w.spans) && !at.Before(w.spans[i].from)
}
