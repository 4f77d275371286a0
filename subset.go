package sfmove

import (
	"context"
	"fmt"
	"slices"

	"github.com/sfmove/sfmove/extract"
)

// chooseSubset gives each object that has a scope the keys of its rows.
func (m *Migration) chooseSubset(ctx context.Context, objects []*object) error {
	if !slices.ContainsFunc(objects, func(o *object) bool { return o.scope.Partial() }) {
		return nil
	}
	links := slices.DeleteFunc(slices.Clone(objects), func(o *object) bool { return !o.linksSomeFiles() })
	// An unlisted object that is taken whole must not bring in all that it points at.
	objects = slices.DeleteFunc(slices.Clone(objects), func(o *object) bool { return o.broughtBy != nil && !o.scope.Partial() || o.linksSomeFiles() })
	parts := make([]extract.Part, len(objects))
	for i, o := range objects {
		parts[i] = extract.Part{Object: o.query.Object, Name: o.name, Where: o.query.Where, Scope: o.scope, Lookups: o.sourceLookups(), Ties: m.ties(o)}
	}
	var choice []string
	for _, p := range parts {
		choice = append(choice, fmt.Sprintf("%s %q %s %v", p.Object, p.Where, p.Scope.Fingerprint(), p.Lookups))
	}
	slices.Sort(choice)
	for _, o := range slices.Concat(objects, links) {
		if o.scope.Partial() {
			o.chosenBy = choice
		}
	}
	keys, err := extract.Subset(ctx, m.source, parts)
	if err != nil {
		return err
	}
	for _, o := range objects {
		if o.scope.Partial() {
			o.choose(keys[o.name])
		}
	}
	if len(links) > 0 {
		return m.chooseLinks(ctx, links[0])
	}
	return nil
}

func (o *object) choose(keys *extract.KeySet) {
	o.query.In, o.query.Rows = &extract.In{Field: "Id", Values: keys}, int64(keys.Len())
}

// ties returns the rows of an org's object without which a subset would not load as it is in the source.
func (m *Migration) ties(o *object) (ties []extract.Tie) {
	if _, fromOrg := sourceOrg(m.source); fromOrg && o.source.Name == o.name {
		for _, tie := range o.known.Ties {
			ties = append(ties, extract.Tie(tie))
		}
	}
	return ties
}

// sourceLookups returns the source fields that become lookups in the target, with their
// parents. For a backup it is nil, which means all.
func (o *object) sourceLookups() map[string][]string {
	if o.mapper == nil {
		return nil
	}
	lookups := map[string][]string{}
	for i := range o.schema.Fields {
		f := &o.schema.Fields[i]
		if origin := o.mapper.Origin(f.Name); f.IsLookup() && origin != "" {
			lookups[origin] = append(lookups[origin], f.ReferenceTo...)
		} else if o.mapper.HoldsKey(f.Name) && o.source.Has("Id") {
			lookups["Id"] = append(lookups["Id"], f.ReferenceTo...)
		}
	}
	return lookups
}
