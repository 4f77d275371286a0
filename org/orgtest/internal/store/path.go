package store

import (
	"slices"
	"strings"

	"github.com/sfmove/sfmove/sobject"
)

const maxParentLevels = 5

// path is a field reached from a query's object through zero or more lookups.
type path struct {
	via    []*Column
	column *Column
}

func (s *Store) path(t *Table, dotted string) (path, *Error) {
	names := strings.Split(dotted, ".")
	if len(names) > 1 && strings.EqualFold(names[0], t.Name) && t.byRelationship[strings.ToLower(names[0])] == nil {
		names = names[1:]
	}
	if len(names) > maxParentLevels+1 {
		return path{}, malformed("cannot query foreign key relationships more than 5 levels away from the root SObject")
	}
	var p path
	for _, name := range names[:len(names)-1] {
		c := t.byRelationship[strings.ToLower(name)]
		if t = s.parentTable(c); t == nil {
			return path{}, Errorf("INVALID_FIELD", "Didn't understand relationship '%s' in field path. If you are attempting to use a custom "+
				"relationship, be sure to append the '__r' after the custom relationship name.", name)
		}
		p.via = append(p.via, c)
	}
	name := names[len(names)-1]
	if p.column = t.visible(name); p.column == nil {
		return path{}, Errorf("INVALID_FIELD", "No such column '%s' on entity '%s'. If you are attempting to use a custom field, "+
			"be sure to append the '__c' after the custom field name.", name, t.Name)
	}
	return p, nil
}

// testable resolves a path that is filtered, sorted or aggregated by.
func (s *Store) testable(t *Table, dotted, use string) (path, *Error) {
	p, err := s.path(t, dotted)
	if err == nil && !p.column.Filterable() {
		err = Errorf("INVALID_FIELD", "field '%s' can not be %s in a query call", p.column.Name, use)
	}
	return p, err
}

func (s *Store) parentTable(c *Column) *Table {
	switch {
	case c == nil || len(c.ReferenceTo) == 0:
		return nil
	case c.polymorphic():
		return s.names
	}
	return s.byName[strings.ToLower(c.ReferenceTo[0])]
}

// follow returns the parent that a row's lookup points at, or no row.
func (c *Column) follow(row packed) packed {
	s, id := c.table.store, row.cell(c.position)
	t := s.tableOf(id)
	slot, st := t.find(id)
	if st == gone {
		return ""
	}
	if !c.polymorphic() {
		return t.rows[slot]
	}
	cells := make([]string, len(s.names.columns))
	for i, shown := range s.names.columns {
		if own := t.byName[strings.ToLower(shown.Name)]; own != nil {
			cells[i] = t.rows[slot].cell(own.position)
		}
	}
	if t.Name != "Group" {
		cells[s.names.byName["type"].position] = t.Name
	}
	return packed(pack(nil, cells))
}

func (p path) value(row packed) string {
	for _, c := range p.via {
		row = c.follow(row)
	}
	return row.cell(p.column.position)
}

func (p path) isID() bool { return p.via == nil && p.column.position == 0 }

func (p path) equal(other path) bool {
	return p.column == other.column && slices.Equal(p.via, other.via)
}

// nameTable describes the few fields that SOQL can read through a polymorphic
// lookup.
func (s *Store) nameTable() *Table {
	t := &Table{Name: "Name", store: s}
	t.byName = map[string]*Column{}
	types := map[string]sobject.Type{"Id": sobject.TypeID, "IsActive": sobject.TypeBoolean}
	for i, name := range []string{"Id", "Type", "Name", "FirstName", "LastName", "Alias", "Username", "Email", "Phone", "Title", "IsActive"} {
		c := t.newColumn(Field{Name: name, Type: types[name]}, i)
		t.columns, t.byName[strings.ToLower(name)] = append(t.columns, c), c
	}
	return t
}
