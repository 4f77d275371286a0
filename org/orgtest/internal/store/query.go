package store

import (
	"iter"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/org/orgtest/internal/soql"
)

const maxOffset = 2000

func malformed(message string) *Error { return &Error{Code: "MALFORMED_QUERY", Message: message} }

// Parse reads a SOQL statement.
func Parse(text string) (*soql.Query, *Error) {
	statement, err := soql.Parse(text)
	if err != nil {
		return nil, malformed(err.Error() + " (the statement is wrong, or uses SOQL that the fake org does not support)")
	}
	return statement, nil
}

// Query runs a statement. With all, it sees deleted and archived rows too.
func (s *Store) Query(statement *soql.Query, all bool) (*Result, *Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.query(statement, all)
}

// Select runs a statement that gives rows, which COUNT() does not.
func (s *Store) Select(text string) (*Result, *Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.selectRows(text)
}

func (s *Store) selectRows(text string) (*Result, *Error) {
	statement, err := Parse(text)
	if err != nil {
		return nil, err
	}
	result, err := s.query(statement, false)
	if err == nil && result.Outputs == nil {
		return nil, malformed("COUNT() gives no rows; select COUNT(Id)")
	}
	return result, err
}

func (s *Store) query(q *soql.Query, all bool) (*Result, *Error) {
	t, err := s.table(q.From)
	if err != nil {
		return nil, err
	}
	if !t.Queryable {
		return nil, Errorf("INVALID_TYPE_FOR_OPERATION", "entity type %s does not support query", t.Name)
	}
	page, err := windowOf(q)
	if err != nil {
		return nil, err
	}
	order, err := s.ordering(t, q.OrderBy)
	if err != nil {
		return nil, err
	}
	f := &filter{store: s, table: t}
	if Aggregates(q) {
		return f.aggregate(q, all, order, page)
	}
	result, err := s.project(t, q.Select)
	if err != nil {
		return nil, err
	}
	how := scan{all: all, limit: -1, byID: len(order) > 0 && order[0].isID()}
	backwards := how.byID && order[0].Desc
	if (how.byID && !backwards || order == nil) && page.limit >= 0 {
		how.limit = page.offset + page.limit
	}
	rows, err := f.rows(q.Where, how)
	if backwards {
		slices.Reverse(rows)
	} else if !how.byID {
		order.sort(rows)
	}
	result.fill(page.cut(rows))
	return result, err
}

// window is a statement's OFFSET and LIMIT. A limit of -1 is none.
type window struct{ offset, limit int }

func windowOf(q *soql.Query) (w window, err *Error) {
	if w.limit, err = count(q.Limit, -1); err != nil {
		return w, err
	}
	if w.offset, err = count(q.Offset, 0); w.offset > maxOffset {
		err = Errorf("NUMBER_OUTSIDE_VALID_RANGE", "Maximum SOQL offset allowed is %d", maxOffset)
	}
	return w, err
}

func (w window) cut(rows []packed) []packed {
	rows = rows[min(w.offset, len(rows)):]
	if w.limit >= 0 {
		rows = rows[:min(w.limit, len(rows))]
	}
	return rows
}

// scan says which rows to collect. A limit of -1 is none.
type scan struct {
	all, byID bool
	limit     int
}

func (f *filter) rows(where *soql.Condition, how scan) ([]packed, *Error) {
	var test, current predicate
	if where != nil {
		var err *Error
		if test, err = f.condition(where, true); err != nil {
			return nil, err
		}
	}
	if !how.all {
		current = f.current()
	}
	var rows []packed
	for slot := range f.candidates(how) {
		if len(rows) == how.limit {
			break
		}
		row, st := f.table.rows[slot], f.table.states[slot]
		if (st == live || how.all && st == binned) && (test == nil || test(row)) && (current == nil || current(row)) {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func (f *filter) candidates(how scan) iter.Seq[int32] {
	t := f.table
	if f.column != nil {
		var slots []int32
		for _, value := range slices.Compact(slices.Sorted(slices.Values(f.values))) {
			slots = f.column.holders(slots, value, how.all)
		}
		if slices.Sort(slots); how.byID {
			slices.SortFunc(slots, func(a, b int32) int { return strings.Compare(t.rows[a].id(), t.rows[b].id()) })
		}
		return slices.Values(slices.Compact(slots))
	}
	if how.byID || f.low+f.high != "" {
		return t.between(f.low, f.high)
	}
	return func(yield func(int32) bool) {
		for slot := range t.size() {
			if !yield(slot) {
				return
			}
		}
	}
}

type sortKey struct {
	path
	soql.Order
}

type ordering []sortKey

func (s *Store) ordering(t *Table, orders []soql.Order) (keys ordering, err *Error) {
	for _, order := range orders {
		p, err := s.testable(t, order.Field, "sorted")
		if err != nil {
			return nil, err
		}
		keys = append(keys, sortKey{p, order})
	}
	return keys, nil
}

func (o ordering) sort(rows []packed) {
	type keyed struct {
		value string
		row   packed
	}
	for _, key := range slices.Backward(o) {
		pairs := make([]keyed, len(rows))
		for i, row := range rows {
			pairs[i] = keyed{key.column.fold(key.value(row)), row}
		}
		slices.SortStableFunc(pairs, func(a, b keyed) int { return key.compare(a.value, b.value) })
		for i := range pairs {
			rows[i] = pairs[i].row
		}
	}
}

func (k sortKey) compare(a, b string) int {
	switch {
	case a == b:
		return 0
	case a == "" || b == "":
		if (a == "") == k.NullsLast {
			return 1
		}
		return -1
	case k.Desc:
		return k.column.compare(b, a)
	}
	return k.column.compare(a, b)
}

// Retrieve reads fields, and always Id, of rows by ID. Where there is no such
// live row, the result's row has no ID.
func (t *Table) Retrieve(ids, fields []string) (*Result, *Error) {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	items := make([]soql.Item, len(fields))
	for i, field := range fields {
		items[i].Name = field
	}
	if !slices.ContainsFunc(fields, func(name string) bool { return strings.EqualFold(name, "Id") }) {
		items = append(items, soql.Item{Name: "Id"})
	}
	result, err := t.store.project(t, items)
	if err != nil {
		return nil, err
	}
	rows := make([]packed, len(ids))
	for i, id := range ids {
		long, _ := longID(id)
		if slot, st := t.find(long); st == live {
			rows[i] = t.rows[slot]
		}
	}
	result.fill(rows)
	return result, nil
}
