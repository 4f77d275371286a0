package match

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/sobject"
)

// Snapshot keeps a copy of an object's target rows. It is the method set of
// load.Snapshot, which documents it.
type Snapshot interface {
	Fill(ctx context.Context, rows iter.Seq2[sobject.Record, error], match func(sobject.Record) string) error
	Discard(ctx context.Context) error
	Filled() bool
	ByID(ctx context.Context, layout *sobject.Layout, ids []string) ([]sobject.Record, error)
	ByMatch(ctx context.Context, layout *sobject.Layout, matches []string) ([]sobject.Record, error)
}

// Target reads one object's rows from the target org: by key when few are
// wanted, and from one scan when many are. The records that it returns have the
// layout of Columns, and their target ID as their Key.
type Target struct {
	Org     extract.Source
	Object  string
	Columns *Columns
	Key     Key
	// Snapshot holds the scan. With none, every read goes to the org.
	Snapshot Snapshot
}

const (
	// onePage is how many rows a single request returns.
	onePage = 2000
	// scanFactor is how many rows can be scanned in the time and API calls that
	// it takes to ask for one by key.
	scanFactor = 20
)

// WorthScanning reports whether reading all of some rows is cheaper than asking by
// key for those that are wanted.
func WorthScanning(all, wanted int64) bool { return all <= onePage || all <= wanted*scanFactor }

// Survey gets ready to find the given number of rows, by scanning the object if
// that is the cheaper way. With keyedOnly, the scan passes over rows that have
// no external ID, and so cannot answer [Target.ByID].
func (t *Target) Survey(ctx context.Context, rows int64, keyedOnly bool) error {
	if standard.Of(t.Object).ListedBy != "" {
		return t.Snapshot.Discard(ctx) // a scan would be by key too
	}
	query := t.query(nil)
	if keyedOnly = keyedOnly && !t.Key.OrID; keyedOnly && t.Key.Filled {
		query.Where = t.Key.Fields[0].Name + " != null"
	}
	var count int64
	// With no ID and no key to go by, there is nothing in the target to find.
	if !keyedOnly || t.Key.ByID || len(t.Key.Fields) > 0 {
		var err error
		if count, err = t.count(ctx, query); err != nil {
			return err
		}
	}
	if !WorthScanning(count, rows) {
		return t.Snapshot.Discard(ctx)
	}
	scan := func(func(sobject.Record, error) bool) {}
	if count > 0 {
		query.Rows = count
		scan = t.read(ctx, query)
	}
	return t.Snapshot.Fill(ctx, scan, t.Key.OfTarget)
}

// ByID returns those of the rows that exist.
func (t *Target) ByID(ctx context.Context, ids []string) (map[string]sobject.Record, error) {
	if t.Scanned() {
		return byID(t.Snapshot.ByID(ctx, t.Columns.Layout, ids))
	}
	return t.Live(ctx, ids)
}

// Live is [Target.ByID] that always asks the org.
func (t *Target) Live(ctx context.Context, ids []string) (map[string]sobject.Record, error) {
	return byID(t.Having(ctx, "Id", ids))
}

func byID(rows []sobject.Record, err error) (map[string]sobject.Record, error) {
	found := make(map[string]sobject.Record, len(rows))
	for _, row := range rows {
		found[row.Key] = row
	}
	return found, err
}

// ByKey returns the target rows that share a key with one of the wanted rows,
// by the text that [Key.OfTarget] gives. Lookups in wanted hold target IDs.
func (t *Target) ByKey(ctx context.Context, wanted []sobject.Record) (map[string][]sobject.Record, error) {
	rows, err := t.candidates(ctx, wanted)
	found := make(map[string][]sobject.Record, len(rows))
	for _, row := range rows {
		key := t.Key.OfTarget(row)
		if key != "" && !slices.ContainsFunc(found[key], func(r sobject.Record) bool { return r.Key == row.Key }) {
			found[key] = append(found[key], row)
		}
	}
	return found, err
}

func (t *Target) candidates(ctx context.Context, wanted []sobject.Record) ([]sobject.Record, error) {
	if t.Scanned() || t.Key.ByID {
		keys := make([]string, len(wanted))
		for i, r := range wanted {
			keys[i] = t.Key.OfSource(r)
		}
		if t.Scanned() {
			return t.Snapshot.ByMatch(ctx, t.Columns.Layout, keys)
		}
		return t.Having(ctx, "Id", keys)
	}
	// The org is asked by one part of each key, and the rest is matched here.
	parts := t.partsBySpread(wanted)
	values := map[*sobject.Field][]string{}
	for _, r := range wanted {
		for _, f := range parts {
			if v := f.Stored(r.Get(f.Name)); !v.IsBlank() {
				values[f] = append(values[f], v.Text())
				break
			}
		}
	}
	var rows []sobject.Record
	for _, f := range parts {
		more, err := t.Having(ctx, f.Name, values[f])
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return rows, nil
}

// partsBySpread orders the key's fields by how well they tell the rows apart.
func (t *Target) partsBySpread(rows []sobject.Record) []*sobject.Field {
	if len(t.Key.Fields) == 1 {
		return t.Key.Fields
	}
	spread := map[*sobject.Field]int{}
	for _, f := range t.Key.Fields {
		seen := map[sobject.Value]bool{}
		for _, r := range rows {
			seen[r.Get(f.Name)] = true
		}
		spread[f] = len(seen)
	}
	return slices.SortedStableFunc(slices.Values(t.Key.Fields), func(a, b *sobject.Field) int { return spread[b] - spread[a] })
}

// Having asks the org for the rows in which a field has one of the values.
func (t *Target) Having(ctx context.Context, field string, values []string) ([]sobject.Record, error) {
	if len(values) == 0 {
		return nil, nil
	}
	return collect(t.read(ctx, t.query(extract.OneOf(field, values...))))
}

// Count asks the org how many rows the object has.
func (t *Target) Count(ctx context.Context) (int64, error) { return t.count(ctx, t.query(nil)) }

func (t *Target) count(ctx context.Context, query extract.Query) (int64, error) {
	count, err := t.Org.Count(ctx, query)
	if err != nil {
		return 0, fmt.Errorf("count %s in the target: %w", t.Object, err)
	}
	return count, nil
}

// Scan asks the org for all the object's rows, of which there are about so many.
func (t *Target) Scan(ctx context.Context, rows int64) iter.Seq2[sobject.Record, error] {
	query := t.query(nil)
	query.Rows = rows
	return t.read(ctx, query)
}

// Where asks the org for the rows that meet a SOQL condition and have changed since a time. Either may be zero.
func (t *Target) Where(ctx context.Context, condition string, since time.Time) iter.Seq2[sobject.Record, error] {
	query := t.query(nil)
	query.Where, query.Since = condition, since
	return t.read(ctx, query)
}

// Scanned reports whether reads come from a scan, and so may be old.
func (t *Target) Scanned() bool { return t.Snapshot != nil && t.Snapshot.Filled() }

func (t *Target) query(in *extract.In) extract.Query {
	fields := t.Columns.Layout.Names()
	if len(fields) == 0 {
		fields = []string{"Id"}
	}
	return extract.Query{Object: t.Object, Fields: fields, In: in}
}

func (t *Target) read(ctx context.Context, query extract.Query) iter.Seq2[sobject.Record, error] {
	return func(yield func(sobject.Record, error) bool) {
		for row, err := range extract.Rows(ctx, t.Org, query) {
			if err != nil {
				yield(row, fmt.Errorf("read %s in the target: %w", t.Object, err))
				return
			}
			if !yield(t.Columns.Layout.Record(row.Key, row.Values()), nil) {
				return
			}
		}
	}
}

func collect(rows iter.Seq2[sobject.Record, error]) ([]sobject.Record, error) {
	var all []sobject.Record
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
