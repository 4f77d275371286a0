package sfmove

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/internal/standard"
)

// addReferences adds the users, groups and record types that a backup's rows point at, by
// which a later load can find their like in another org.
func (m *Migration) addReferences() {
	objects := &m.config.Objects
	m.added = map[string]bool{}
	for _, name := range standard.References() {
		if !slices.ContainsFunc(*objects, func(o Object) bool { return strings.EqualFold(o.Name, name) }) {
			*objects, m.added[name] = append(*objects, Object{Name: name}), true
		}
	}
}

// prepareBackup is prepare for a migration with no target, which gets every field.
func (m *Migration) prepareBackup(ctx context.Context, config Object) (*object, error) {
	source, err := describeSource(ctx, m.source, config.Name)
	if err != nil {
		return nil, fmt.Errorf("in the source: %w", err)
	}
	if len(config.Map) > 0 || m.Masks() {
		return nil, fmt.Errorf("%s: a backup holds rows as they are, so it takes no mapping or masking", source.Name)
	}
	o := &object{name: source.Name, source: source, scope: config.Scope, query: extract.Query{Object: source.Name, Where: config.Where}}
	o.query.Fields = readable(source)
	// Of these a load needs only the names, and the rest can be very personal.
	if m.added[o.name] {
		o.query.Fields = match.Union(nil, slices.Concat(standard.Of(o.name).MatchBy...)...)
	}
	return o, m.count(ctx, o)
}

func (m *Migration) backupPlan(objects []*object) *Plan {
	plan := &Plan{Source: m.describeSource()}
	for _, o := range objects {
		plan.Objects = append(plan.Objects, ObjectPlan{Name: o.name, From: o.name, Where: o.query.Where, Scope: o.scope, Rows: o.query.Rows, Fields: o.query.Fields})
	}
	return plan
}
