package load

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/sobject"
)

// stream is one call of [Loader.Load].
type stream struct {
	*Writer
	// seen holds the source keys and match keys of earlier windows.
	seen map[string]bool
}

func (s *stream) open(ctx context.Context) error {
	s.lazy = true
	if _, err := s.Settle(ctx); err != nil || !s.shape.key.Filled {
		return err
	}
	keyed, err := s.reading.Count(ctx, extract.Query{Object: s.name(), Where: s.shape.key.Fields[0].Name + " != null"})
	s.fresh = keyed == 0
	return err
}

// placed is a row of a window.
type placed struct {
	Row
	Placement
	wave int
}

// load puts one window, and returns its rows with their outcomes.
func (s *stream) load(ctx context.Context, window []sobject.Record) ([]Row, error) {
	entries, err := s.journal.Entries(ctx, s.name(), keysOf(window))
	if err != nil {
		return nil, err
	}
	rows := make([]*placed, len(window))
	for i, r := range window {
		rows[i] = &placed{Record: r, Entry: entries[i], Placement: s.shape.Place(r)}
		rows[i].Entry.Outcome = Pending
	}
	done, rows := s.screen(rows)
	assignWaves(rows, s.shape.MaxWaves())
	slices.SortStableFunc(rows, func(a, b *placed) int { return cmp.Or(a.wave-b.wave, strings.Compare(a.Lock, b.Lock)) })
	for len(rows) > 0 {
		n := slices.IndexFunc(rows, func(r *placed) bool { return r.wave != rows[0].wave })
		if n < 0 {
			n = len(rows)
		}
		wave, err := s.putWave(ctx, rows[:n])
		if err != nil {
			return nil, err
		}
		done, rows = append(done, wave...), rows[n:]
	}
	return done, nil
}

// screen rejects the rows that have a field which cannot be written, or that
// cannot be told from another.
func (s *stream) screen(rows []*placed) (rejected []Row, rest []*placed) {
	count := map[string]int{}
	for _, r := range rows {
		count["key "+r.Record.Key]++
		count["match "+r.Match]++
	}
	for _, r := range rows {
		key, match := "key "+r.Record.Key, "match "+r.Match
		switch stray := s.strayField(r.Record); {
		case r.Record.Key == "":
			r.Entry.set(Rejected, CodeInvalidRow, "the row has no source key")
		case stray != "":
			r.Entry.set(Rejected, CodeInvalidRow, stray+" is not a field that is being written")
		case count[key] > 1 || s.seen[key] || r.Match != "" && (count[match] > 1 || s.seen[match]):
			r.Entry.set(Rejected, CodeDuplicateKey, "another source row has the same key")
		default:
			rest = append(rest, r)
			continue
		}
		rejected = append(rejected, r.Row)
	}
	for key := range count {
		s.seen[key] = true
	}
	return rejected, rest
}

func (s *stream) strayField(r sobject.Record) string {
	for name := range r.All() {
		if s.layout.Index(name) < 0 {
			return name
		}
	}
	return ""
}

func (s *stream) putWave(ctx context.Context, wave []*placed) ([]Row, error) {
	rows := make([]Row, len(wave))
	for i, r := range wave {
		rows[i] = Row{Record: s.own(r.Record), Entry: r.Entry}
	}
	if err := s.putRows(ctx, rows); err != nil {
		return nil, err
	}
	if err := s.putUnknown(ctx, wave, rows); err != nil {
		return nil, err
	}
	linked := deferred{writer: s.Writer}
	for i := range rows {
		if e := rows[i].Entry; e.Outcome.Arrived() && len(e.Links) > 0 {
			linked.entries = append(linked.entries, e)
		}
	}
	if linked.entries != nil {
		s.postpone(linked)
	}
	return rows, nil
}

// putUnknown asks the org about the rows of a wave that it left unanswered, and
// puts them again.
func (s *stream) putUnknown(ctx context.Context, wave []*placed, rows []Row) error {
	var again []Row
	var at []int
	for i := range rows {
		if rows[i].Entry.Outcome == Unknown {
			again, at = append(again, Row{Record: s.own(wave[i].Record)}), append(at, i)
		}
	}
	if again == nil {
		return nil
	}
	if _, err := s.Settle(ctx); err != nil {
		return err
	}
	for i := range again {
		entries, err := s.journal.Entries(ctx, s.name(), []string{again[i].Record.Key})
		if err != nil {
			return err
		}
		again[i].Entry = entries[0]
	}
	err := s.putRows(ctx, again)
	for n, i := range at {
		rows[i] = again[n]
	}
	return err
}

// own returns a copy of a caller's record that [Writer.Put] may change.
func (s *stream) own(r sobject.Record) sobject.Record {
	r = r.In(s.layout) // a copy, as no caller has this layout
	r.Set("Id", sobject.Value{})
	return r
}

// assignWaves puts each row in a later wave than its parents in the window. Rows
// in or under a loop, or deeper than most, share the last.
func assignWaves(rows []*placed, most int) {
	children := map[string][]*placed{}
	for _, r := range rows {
		children[r.Record.Key] = nil
	}
	waiting := map[*placed]int{}
	var ready []*placed
	for _, r := range rows {
		for _, parent := range r.Parents {
			if _, here := children[parent]; here {
				children[parent] = append(children[parent], r)
				waiting[r]++
			}
		}
		if r.wave = len(rows); waiting[r] == 0 {
			ready = append(ready, r)
		}
	}
	for wave := 0; ready != nil && (most == 0 || wave < most); wave++ {
		var next []*placed
		for _, r := range ready {
			r.wave = wave
			for _, child := range children[r.Record.Key] {
				if waiting[child]--; waiting[child] == 0 {
					next = append(next, child)
				}
			}
		}
		ready = next
	}
}
