package match

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/transform"
)

// Standing says what became of the parent that a lookup names.
type Standing uint8

// The standings. [Parents.Find] gives the first four; a loader learns the others
// from its journal.
const (
	// Missing is a parent that is nowhere, or is ambiguous.
	Missing Standing = iota
	// Found is a parent that has a target ID.
	Found
	// Outside is a parent that was not chosen for the migration.
	Outside
	// Late is a parent that the source has and that was not extracted.
	Late
	// Waiting is a parent whose turn has not come.
	Waiting
	// Failed is a parent that did not reach the target.
	Failed
)

// Parent is the answer for one key.
type Parent struct {
	Standing Standing
	Object   string
	ID       sobject.ID
	// Reason completes "the parent …" for any standing but Found.
	Reason string
	// Name says who a user, queue or the like is in the source, and Inactive that the one
	// found cannot own rows.
	Name     string
	Inactive bool
}

// Scope is the part of an object that a migration takes from the source.
type Scope struct {
	Object     string
	ExternalID string
	MatchBy    []string
	Query      extract.Query
	Map        func(sobject.Record) (sobject.Record, error)
	Expands    bool
	Unlisted   bool
}

// Parents looks in the two orgs for parents that a run does not know. It is safe
// for concurrent use.
type Parents struct {
	// Source is nil when the rows come from no source that can be asked.
	Source extract.Source
	Target extract.Source
	Scopes []Scope
	// ExternalID is the field to try on objects that have no scope.
	ExternalID string
	KeyPrefix  string
	// Masking is for the keys of objects that have no Map.
	Masking transform.Masking
	// Names gives the target's name or ID for users, queues and the like, by what [FoldName]
	// makes of a name or ID in the source.
	Names map[string]string
	// SharedIDs says that a target row with a source row's ID is that row.
	SharedIDs bool

	mu        sync.Mutex
	usernames []ending
	reference map[reference]map[string]Parent
}

// Find returns an answer for each key that a lookup of the owner object holds.
func (p *Parents) Find(ctx context.Context, owner string, lookup *sobject.Field, keys []string) (map[string]Parent, error) {
	byObject, err := p.sort(ctx, lookup, keys)
	if err != nil {
		return nil, err
	}
	answers := make(map[string]Parent, len(keys))
	child, _ := p.scope(owner)
	for _, object := range sortedKeys(byObject) {
		found, err := p.findIn(ctx, referenceFrom(owner, lookup.Name, object), byObject[object])
		if err != nil {
			return nil, fmt.Errorf("look for the %s that %s names: %w", object, lookup.Name, err)
		}
		scope, _ := p.scope(object)
		for key, parent := range found {
			if parent.Standing == Late && child.Unlisted && scope.Query.In != nil {
				parent = outside(object)
			}
			parent.Object = object
			earlier, tried := answers[key]
			switch {
			case earlier.Standing == Found && parent.Standing == Found:
				answers[key] = Parent{Reason: "could be a " + earlier.Object + " or a " + object}
			case !tried || parent.Standing == Found:
				answers[key] = parent
			}
		}
	}
	for _, key := range keys {
		if _, ok := answers[key]; !ok {
			answers[key] = p.unknown()
		}
	}
	return answers, nil
}

// unknown is the answer for a parent of an object that is not being migrated.
// An org's lookups always lead somewhere, but those of a file may not.
func (p *Parents) unknown() Parent {
	if p.FromOrg() {
		return Parent{Standing: Outside, Reason: "is of an object that is not being migrated"}
	}
	return Parent{Reason: "is not in the target"}
}

// FromOrg reports whether the source is an org.
func (p *Parents) FromOrg() bool {
	_, ok := p.Source.(interface{ Conn() *org.Conn })
	return ok
}

func (p *Parents) scope(object string) (Scope, bool) {
	i := slices.IndexFunc(p.Scopes, func(s Scope) bool { return strings.EqualFold(s.Object, object) })
	if i < 0 {
		return Scope{Object: object, ExternalID: p.ExternalID, Query: extract.Query{Object: object}}, false
	}
	return p.Scopes[i], true
}

// sort says which objects each key could belong to. An org's keys tell by their
// prefix.
func (p *Parents) sort(ctx context.Context, lookup *sobject.Field, keys []string) (map[string][]string, error) {
	byObject := map[string][]string{}
	if len(lookup.ReferenceTo) == 1 || !p.FromOrg() {
		for _, object := range lookup.ReferenceTo {
			byObject[object] = keys
		}
		return byObject, nil
	}
	byPrefix := map[string][]string{}
	for _, key := range keys {
		prefix := sobject.ID(key).Prefix()
		byPrefix[prefix] = append(byPrefix[prefix], key)
	}
	// A lookup can list a hundred objects. Those in scope are described already.
	var likely, others []string
	for _, object := range lookup.ReferenceTo {
		if _, ok := p.scope(object); ok {
			likely = append(likely, object)
		} else {
			others = append(others, object)
		}
	}
	for _, object := range append(likely, others...) {
		if len(byPrefix) == 0 {
			break
		}
		scope, _ := p.scope(object)
		schema, err := describe(ctx, p.Source, scope.Query.Object)
		if err != nil {
			return nil, err
		}
		if schema != nil && byPrefix[schema.KeyPrefix] != nil {
			byObject[object] = byPrefix[schema.KeyPrefix]
			delete(byPrefix, schema.KeyPrefix)
		}
	}
	return byObject, nil
}

func (p *Parents) findIn(ctx context.Context, ref reference, keys []string) (map[string]Parent, error) {
	object := ref.object
	if standard.Of(object).MatchBy != nil {
		return p.findReference(ctx, ref, keys)
	}
	scope, inScope := p.scope(object)
	found, err := p.inTarget(ctx, scope, !inScope || !p.FromOrg() || p.SharedIDs, keys)
	if err == nil && !inScope {
		err = p.findSole(ctx, object, keys, found)
	}
	if err != nil || !inScope {
		return found, err
	}
	keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { _, ok := found[key]; return ok })
	return found, p.inSource(ctx, scope, keys, found)
}

// findSole matches the row of an object that every org has exactly one of, such as the standard price book.
func (p *Parents) findSole(ctx context.Context, object string, keys []string, found map[string]Parent) error {
	given := standard.Of(object).Given
	if given == nil || !slices.Equal(given.By, []string{given.Flag}) || !p.FromOrg() {
		return nil
	}
	query := extract.Query{Object: object, Fields: []string{"Id"}, Where: given.Flag + " = true", Rows: 1}
	theirs, err := collect(extract.Rows(ctx, p.Source, query))
	if err != nil || len(theirs) != 1 || !slices.Contains(keys, theirs[0].Key) {
		return err
	}
	ours, err := collect(extract.Rows(ctx, p.Target, query))
	if parent, ok := theOne(keysOf(ours)); ok {
		found[theirs[0].Key] = parent
	}
	return err
}

// inTarget looks for parents that an earlier load left: by the object's key and, if
// byID, by an ID that the target shares with the source.
func (p *Parents) inTarget(ctx context.Context, scope Scope, byID bool, keys []string) (map[string]Parent, error) {
	found := map[string]Parent{}
	schema, err := describe(ctx, p.Target, scope.Object)
	if err != nil || schema == nil || !schema.Queryable {
		return found, err
	}
	rows := bare(keys)
	// An object that is not being moved need not have the external ID. A key that
	// passes through a lookup would need that parent found first.
	key, err := NewKey(schema, scope.ExternalID, scope.MatchBy)
	if key.Prefix = p.KeyPrefix; err == nil && len(key.Fields) > 0 && !slices.ContainsFunc(key.Fields, (*sobject.Field).IsLookup) {
		keyed, err := p.withKey(ctx, scope, key, rows)
		if err == nil {
			_, err = p.matchWay(ctx, schema, key, keyed, found)
		}
		if err != nil {
			return nil, err
		}
	}
	if byID || key.ByID {
		rows = slices.DeleteFunc(rows, func(r sobject.Record) bool { _, ok := found[r.Key]; return ok })
		return found, p.matchIDs(ctx, schema, rows, found)
	}
	return found, nil
}

// matchIDs matches each row whose key is an ID in the target.
func (p *Parents) matchIDs(ctx context.Context, schema *sobject.Schema, rows []sobject.Record, found map[string]Parent) error {
	key, err := keyOf(schema, "Id")
	if err != nil {
		return err
	}
	layout, err := sobject.NewLayout(key.Names()...)
	if err != nil {
		return err
	}
	for i, row := range rows {
		rows[i] = layout.Record(row.Key, []sobject.Value{sobject.Text(row.Key)})
	}
	_, err = p.matchWay(ctx, schema, key, rows, found)
	return err
}

// withKey returns the parents with the values that their key would have in the target.
func (p *Parents) withKey(ctx context.Context, scope Scope, key Key, rows []sobject.Record) ([]sobject.Record, error) {
	var source *sobject.Schema
	var err error
	if p.FromOrg() {
		source, err = describe(ctx, p.Source, scope.Query.Object)
	}
	if source != nil && (!key.Filled || source.Has(key.Fields[0].Name)) {
		query := extract.Query{Object: scope.Query.Object, Fields: scope.Query.Fields, In: extract.OneOf("Id", keysOf(rows)...)}
		if scope.Map == nil {
			query.Fields = Union([]string{"Id"}, Existing(source, key.Names()...)...)
		}
		if scope.Map == nil && p.Masking != nil {
			if scope.Map, err = p.keyMask(source, key); err != nil {
				return nil, err
			}
		}
		rows, err = collect(extract.Rows(ctx, p.Source, query))
	}
	var keyed []sobject.Record
	for _, row := range rows {
		var unfit error
		if scope.Map != nil && row.Layout() != nil {
			row, unfit = scope.Map(row)
		}
		if unfit == nil && key.Fill(&row) == nil {
			keyed = append(keyed, row)
		}
	}
	return keyed, err
}

// keyMask returns what masks a row's key, or nil if the masking leaves it alone.
func (p *Parents) keyMask(source *sobject.Schema, key Key) (func(sobject.Record) (sobject.Record, error), error) {
	target := &sobject.Schema{Name: source.Name}
	for _, f := range key.Fields {
		target.Fields = append(target.Fields, *f)
	}
	mapper, err := transform.Compile(source, target, nil, transform.Options{Masking: p.Masking})
	if err != nil || len(mapper.Masked()) == 0 {
		return nil, err
	}
	return mapper.Map, nil
}

// bare returns a record with no fields for each key.
func bare(keys []string) []sobject.Record {
	rows := make([]sobject.Record, len(keys))
	for i, key := range keys {
		rows[i].Key = key
	}
	return rows
}

func keysOf(rows []sobject.Record) []string {
	keys := make([]string, len(rows))
	for i, row := range rows {
		keys[i] = row.Key
	}
	return keys
}

// inSource explains the keys that neither the run nor the target has.
func (p *Parents) inSource(ctx context.Context, scope Scope, keys []string, found map[string]Parent) error {
	rest := Parent{Reason: "is in neither the source nor the target"}
	if scope.Query.Where != "" {
		rest = outside(scope.Object)
	}
	for _, key := range keys {
		if found[key] = rest; scope.Expands && !strings.Contains(key, "#") {
			found[key] = Parent{Reason: "is expanded into parts; point at one of them, as <key>#<part>"}
		}
	}
	if !p.FromOrg() || len(keys) == 0 || scope.Expands {
		return nil
	}
	query := extract.Query{Object: scope.Query.Object, Fields: []string{"Id"}, Where: scope.Query.Where, In: extract.OneOf("Id", keys...)}
	for row, err := range extract.Rows(ctx, p.Source, query) {
		if err != nil {
			return err
		}
		found[row.Key] = Parent{Standing: Late, Reason: "is in the source, and has not been extracted"}
	}
	return nil
}

func outside(object string) Parent {
	return Parent{Standing: Outside, Reason: "is outside the chosen rows of " + object}
}

// theOne turns the target rows that have a key into an answer, if there are any.
func theOne(ids []string) (Parent, bool) {
	switch len(ids) {
	case 0:
		return Parent{}, false
	case 1:
		return Parent{Standing: Found, ID: sobject.ID(ids[0])}, true
	}
	return Parent{Reason: "matches " + Several(ids)}, true
}

// Several names a few of many target rows.
func Several(ids []string) string {
	const shown = 5
	ids = slices.Sorted(slices.Values(ids))
	list := strings.Join(ids[:min(len(ids), shown)], ", ")
	if len(ids) > shown {
		list += ", …"
	}
	return fmt.Sprintf("%d rows in the target (%s)", len(ids), list)
}

// describe returns nil for an object that the source does not show.
func describe(ctx context.Context, source extract.Source, object string) (*sobject.Schema, error) {
	schema, err := source.Describe(ctx, object)
	if _, unknown := errors.AsType[*sobject.UnknownError](err); unknown {
		return nil, nil //nolint:nilnil // absence is an answer here
	}
	return schema, err
}
