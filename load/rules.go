package load

import (
	"context"
	"maps"
	"slices"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/sobject"
)

// rules is the standard-object table's entry for an object, fitted to its columns.
type rules struct {
	standard.Object
	omissions []omission
	// consulted lists the columns that only the rules read.
	consulted []int
}

type omission struct {
	standard.Omission
	columns []int
	// on is the column of the condition.
	on int
}

// chooseRules adds the read-only fields that the rules go by.
func (s *Shape) chooseRules() {
	r := &s.rules
	if r.Given != nil && !s.schema.Has(r.Given.Flag) {
		r.Given = nil // the org does not have the feature
	}
	if s.object.Operation == anyOperation {
		return
	}
	if r.Given != nil {
		s.fields = match.Union(s.fields, append([]string{r.Given.Flag}, r.Given.By...)...)
	}
	for _, name := range r.Consulted() {
		if column := slices.Index(s.fields, name); column >= 0 {
			r.consulted = append(r.consulted, column)
		}
	}
	for _, o := range r.Omissions(s.fields) {
		fitted := omission{Omission: o, on: slices.Index(s.fields, o.If+o.IfNull)}
		for column, name := range s.fields {
			if fitted.on >= 0 && o.Covers(name) {
				fitted.columns = append(fitted.columns, column)
			}
		}
		if fitted.columns != nil {
			r.omissions = append(r.omissions, fitted)
		}
	}
}

// bar returns why a row is left to the org and never sent, or else "".
func (s *Shape) bar(r sobject.Record) string {
	if s.rules.Screen == nil || !s.object.Operation.Writes() {
		return ""
	}
	return s.rules.Screen(r)
}

// refusal returns why the org would not take a row as a new one, or else "".
func (s *Shape) refusal(r sobject.Record) string {
	if s.rules.Refuses == nil {
		return ""
	}
	return s.rules.Refuses(s.schema, r)
}

// given reports whether a row of either side is one that the org makes by itself.
func (s *Shape) given(r sobject.Record) bool {
	return s.rules.Given != nil && r.Get(s.rules.Given.Flag) == sobject.Bool(true)
}

// screen gives their outcome to the rows that are not for writing, and returns the others.
func (w *Writer) screen(ctx context.Context, tasks []task) ([]task, error) {
	if w.shape.rules.Screen == nil && w.shape.rules.Given == nil {
		return tasks, nil
	}
	var given []task
	var barred []Entry
	rest := tasks[:0]
	for _, t := range tasks {
		t.given = w.shape.given(t.record)
		switch bar := w.shape.bar(t.record); {
		case bar != "":
			t.entry.set(Filtered, CodeMadeByOrg, bar)
			barred = append(barred, *t.entry)
		case t.given && w.shape.rules.Given.By != nil && !w.shape.object.Operation.Deletes():
			given = append(given, t)
		default:
			rest = append(rest, t)
		}
	}
	if err := w.commit(ctx, barred, nil); err != nil {
		return nil, err
	}
	return rest, w.findGiven(ctx, given)
}

// findGiven ties rows that the org makes by itself to the target's own, and leaves those alone.
func (w *Writer) findGiven(ctx context.Context, tasks []task) error {
	if len(tasks) == 0 {
		return nil
	}
	given := w.shape.rules.Given
	lookups := slices.DeleteFunc(slices.Clone(w.shape.lookups), func(l lookup) bool { return !slices.Contains(given.By, l.field.Name) })
	for i := range lookups {
		required := *lookups[i].field
		required.Createable, required.Nillable, required.DefaultedOnCreate = true, false, false
		lookups[i] = lookup{field: &required, column: lookups[i].column}
	}
	if err := w.resolveAll(ctx, lookups, tasks); err != nil {
		return err
	}
	target, err := w.reader(match.Union(given.By, given.Flag))
	if err != nil {
		return err
	}
	target.Key = match.Key{Fields: target.Columns.Fields}
	found, err := target.ByKey(ctx, recordsOf(tasks))
	if err != nil {
		return err
	}
	entries := make([]Entry, len(tasks))
	for i := range tasks {
		t := &tasks[i]
		if rows := found[target.Key.OfTarget(t.record)]; len(rows) == 1 {
			*t.entry = Entry{Key: t.entry.Key, ID: sobject.ID(rows[0].Key), Slot: t.entry.Slot}
			t.entry.set(Unchanged, CodeMadeByOrg, given.Reason)
		} else if t.blocked.Outcome != "" {
			t.entry.set(t.blocked.Outcome, t.blocked.Code, t.blocked.Reason)
		} else {
			w.notGiven(t)
		}
		entries[i] = *t.entry
	}
	return w.commit(ctx, entries, nil)
}

// notGiven deals with a row that the org should have made, and that the target lacks.
func (w *Writer) notGiven(t *task) {
	e, reason := t.entry, w.shape.rules.Given.Reason
	unmade := func(l lookup) bool { return match.Imaginary(sobject.ID(t.record.Values()[l.column].Text())) }
	if !w.opts.DryRun || !slices.ContainsFunc(w.shape.lookups, unmade) {
		e.set(Rejected, CodeNotFound, reason+", and has not made this one")
		return
	}
	e.ID, e.Gone = match.Imagine(w.shape.schema, w.imagined.Add(1)), false
	e.set(Unchanged, CodeMadeByOrg, reason)
}

// omit makes absent the values that the org would refuse beside others, and those that
// only the rules read.
func (w *Writer) omit(tasks []task) {
	for i := range tasks {
		values := tasks[i].record.Values()
		for _, o := range w.shape.rules.omissions {
			if on := values[o.on]; o.If != "" && on.IsBlank() || o.IfNull != "" && !on.IsNull() {
				continue
			}
			for _, column := range o.columns {
				if !o.OnlyEmpty || match.Empty(w.target.Columns.Fields[column], values[column]) {
					values[column] = sobject.Value{}
				}
			}
		}
	}
}

// turns divides a batch into the parts that must be written one after another. Rows that rest on
// each other lock the same parent, and so are in one batch.
func (w *Writer) turns(ctx context.Context, tasks []task) ([][]task, error) {
	first := w.shape.rules.First
	if w.shape.versioned() {
		return w.versionTurns(tasks), nil
	} else if first == nil || w.layout.Index(first.Field) < 0 {
		return [][]task{tasks}, nil
	}
	mark, err := w.firstMark(ctx)
	turns := map[int][]task{}
	for _, t := range tasks {
		if t.record.Get(first.Field) == mark {
			turns[0] = append(turns[0], t)
		} else {
			turns[1] = append(turns[1], t)
		}
	}
	return inOrder(turns), err
}

func inOrder(turns map[int][]task) (ordered [][]task) {
	for _, n := range slices.Sorted(maps.Keys(turns)) {
		ordered = append(ordered, turns[n])
	}
	return ordered
}

// firstMark returns the value that marks the rows which others rest on.
func (w *Writer) firstMark(ctx context.Context) (sobject.Value, error) {
	return w.first.get(func() (sobject.Value, error) {
		mark := sobject.Bool(true)
		field, err := w.shape.schema.Field(w.shape.rules.First.Field)
		if err != nil || !field.IsLookup() {
			return mark, err
		}
		parent := field.ReferenceTo[0]
		query := extract.Query{Object: parent, Fields: []string{"Id"}, Where: standard.Of(parent).Given.Flag + " = true", Rows: 1}
		for row, err := range extract.Rows(ctx, w.reading, query) {
			return sobject.Text(row.Key), err
		}
		return mark, nil
	})
}

func recordsOf(tasks []task) []sobject.Record {
	records := make([]sobject.Record, len(tasks))
	for i := range tasks {
		records[i] = tasks[i].record
	}
	return records
}
