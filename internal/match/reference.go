package match

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/sobject"
)

// reference is an object whose rows are never written, such as User. If field is set, a
// name stands only for those of its rows that have the value there.
type reference struct{ object, field, value string }

// referenceFrom returns the rows that a lookup of the owner object can name: its own record types,
// and as an owner a queue but no other group.
func referenceFrom(owner, lookup, object string) reference {
	switch known := standard.Of(object); {
	case known.OwnerField != "":
		return reference{object, known.OwnerField, owner}
	case known.Kind != "" && lookup == standard.Owner:
		return reference{object, known.Kind, known.Owning}
	}
	return reference{object: object}
}

// findReference matches such rows. They are few and many rows name them, so answers
// are kept.
func (p *Parents) findReference(ctx context.Context, ref reference, keys []string) (map[string]Parent, error) {
	// The lock is held across the requests, so that batches which start together
	// ask once between them.
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reference == nil {
		p.reference = map[reference]map[string]Parent{}
	}
	if p.reference[ref] == nil {
		p.reference[ref] = map[string]Parent{}
	}
	known := p.reference[ref]
	if unknown := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { _, ok := known[key]; return ok }); len(unknown) > 0 {
		matched, err := p.matchReference(ctx, ref, unknown)
		if err != nil {
			return nil, err
		}
		for _, key := range unknown {
			known[strings.Clone(key)] = matched[key]
		}
	}
	found := make(map[string]Parent, len(keys))
	for _, key := range keys {
		found[key] = known[key]
	}
	return found, nil
}

// matchReference goes by [Parents.Names], and then by what the source says of each row if it has the
// object, as an org and a backup do. Any other key is itself the row's ID or name.
func (p *Parents) matchReference(ctx context.Context, ref reference, keys []string) (map[string]Parent, error) {
	schema, err := p.Target.Describe(ctx, ref.object)
	if err != nil {
		return nil, err
	}
	rows, err := p.described(ctx, ref.object, keys)
	if err != nil {
		return nil, err
	}
	found, names := make(map[string]Parent, len(keys)), map[string]string{}
	var unnamed []sobject.Record
	for _, key := range keys {
		row, isDescribed := rows[key]
		if name := p.nameFor(ref.object, key, row); name != "" {
			names[key], found[key] = name, Parent{Reason: "stands for " + name + ", which is not in the target"}
		} else if isDescribed {
			unnamed = append(unnamed, row)
		} else if !p.FromOrg() {
			names[key] = key
		}
	}
	if err := p.matchDescribed(ctx, schema, unnamed, found); err != nil {
		return nil, err
	}
	if err := p.matchNames(ctx, schema, ref, names, found); err != nil {
		return nil, err
	}
	for _, key := range keys {
		parent := cmp.Or(found[key], Parent{Reason: "has no match in the target"})
		parent.Name = cmp.Or(label(rows[key], standard.Of(ref.object).MatchBy[0]), key)
		found[key] = parent
	}
	return found, nil
}

// described returns, by key, what the source says of some of an object's rows.
func (p *Parents) described(ctx context.Context, object string, keys []string) (map[string]sobject.Record, error) {
	var source *sobject.Schema
	var err error
	if p.Source != nil {
		source, err = describe(ctx, p.Source, object)
	}
	if source == nil {
		return byID(nil, err)
	}
	query := extract.Query{Object: object, Fields: Union(nil, slices.Concat(standard.Of(object).MatchBy...)...), In: extract.OneOf("Id", keys...)}
	return byID(collect(extract.Rows(ctx, p.Source, query)))
}

// nameFor returns the name in the target that [Parents.Names] gives a row, or "".
func (p *Parents) nameFor(object, key string, row sobject.Record) string {
	known := standard.Of(object)
	if known.OwnerField != "" {
		return ""
	}
	name := p.Names[FoldName(key)]
	for _, field := range known.NamedBy {
		name = cmp.Or(name, p.Names[FoldName(row.Get(field).Text())])
	}
	return name
}

// FoldName returns the form that a name or an ID has in [Parents.Names].
func FoldName(name string) string {
	name = strings.TrimSpace(name)
	if id, err := sobject.ParseID(name); err == nil && id[0] == '0' {
		name = string(id)
	}
	return strings.ToLower(name)
}

func (p *Parents) matchDescribed(ctx context.Context, schema *sobject.Schema, rows []sobject.Record, found map[string]Parent) (err error) {
	for i, way := range standard.Of(schema.Name).MatchBy {
		if i > 0 {
			rows, err = p.unshared(ctx, schema, way, rows)
		}
		if err == nil {
			rows, err = p.matchSpelt(ctx, schema, way, rows, found)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unshared leaves out the rows whose key others in the source have too. An email address that several
// users share does not say which of them the target's user is.
func (p *Parents) unshared(ctx context.Context, schema *sobject.Schema, way []string, rows []sobject.Record) ([]sobject.Record, error) {
	key, err := keyOf(schema, way...)
	if err != nil || len(rows) == 0 {
		return rows, err
	}
	in := extract.OneOf(way[0])
	for _, row := range rows {
		if v := row.Get(way[0]); !v.IsBlank() {
			in.Values.Add(v.Text())
		}
	}
	holders, err := collect(extract.Rows(ctx, p.Source, extract.Query{Object: schema.Name, Fields: way, In: in}))
	counts := map[string]int{}
	for _, row := range holders {
		counts[key.OfTarget(row)]++
	}
	return slices.DeleteFunc(rows, func(row sobject.Record) bool { return counts[key.OfTarget(row)] > 1 }), err
}

// matchNames finds the target row that has each name, or that ID.
func (p *Parents) matchNames(ctx context.Context, schema *sobject.Schema, ref reference, names map[string]string, found map[string]Parent) error {
	for _, field := range append([]string{"Id"}, standard.Of(schema.Name).NamedBy...) {
		way := []string{field}
		if ref.field != "" {
			way = append(way, ref.field)
		}
		layout, err := sobject.NewLayout(way...)
		if err != nil {
			return err
		}
		var rows []sobject.Record
		for key, name := range names {
			if found[key].Standing != Found {
				rows = append(rows, layout.Record(key, []sobject.Value{sobject.Text(name), sobject.Text(ref.value)}[:len(way)]))
			}
		}
		if _, err := p.matchSpelt(ctx, schema, way, rows, found); err != nil {
			return err
		}
	}
	return nil
}

// FindUser returns the target's user who has a username, email address or ID.
func (p *Parents) FindUser(ctx context.Context, name string) (Parent, error) {
	schema, err := p.Target.Describe(ctx, standard.User)
	if err != nil {
		return Parent{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	found := map[string]Parent{name: {Reason: "is not in the target"}}
	err = p.matchNames(ctx, schema, reference{}, map[string]string{name: name}, found)
	return found[name], err
}

func keyOf(schema *sobject.Schema, names ...string) (key Key, err error) {
	for _, name := range names {
		field, err := schema.Field(name)
		if err != nil {
			return Key{}, err
		}
		key.Fields = append(key.Fields, field)
	}
	return key, nil
}

// matchWay matches source rows with the target's by one key, and returns those left.
func (p *Parents) matchWay(ctx context.Context, schema *sobject.Schema, key Key, rows []sobject.Record, found map[string]Parent) ([]sobject.Record, error) {
	active := Existing(schema, standard.Of(schema.Name).Active)
	columns, err := NewColumns(schema, Union(key.Names(), active...), nil)
	if err != nil {
		return nil, err
	}
	target := Target{Org: p.Target, Object: schema.Name, Columns: columns, Key: key}
	byKey, err := target.ByKey(ctx, rows)
	var left []sobject.Record
	for _, row := range rows {
		same := byKey[key.OfTarget(row)]
		parent, ok := theOne(keysOf(same))
		if ok {
			parent.Inactive = parent.Standing == Found && len(active) > 0 && same[0].Get(active[0]) == sobject.Bool(false)
			found[row.Key] = parent
		}
		if parent.Standing != Found {
			left = append(left, row)
		}
	}
	return left, err
}

func label(row sobject.Record, fields []string) string {
	var parts []string
	for _, name := range fields {
		if v := row.Get(name); !v.IsBlank() {
			parts = append(parts, v.Text())
		}
	}
	return strings.Join(parts, " ")
}
