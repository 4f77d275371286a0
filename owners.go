package sfmove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/load"
)

// readOwners reads the table of names, and checks the fallback.
func (m *Migration) readOwners(ctx context.Context) (load.Owners, error) {
	owners := m.config.Owners
	if m.target == nil {
		return owners, nil
	}
	if m.config.OwnerTable != nil {
		if len(owners.Names) > 0 {
			return owners, errors.New("give either Owners.Names or OwnerTable, not both")
		}
		named := *m.config.OwnerTable
		named.Name = cmp.Or(named.Name, "Owners")
		table, err := m.readTable(ctx, named)
		if err != nil {
			return owners, err
		}
		if len(table.fields) != 1 {
			return owners, fmt.Errorf("table %s: it needs one field besides its key, and has %q; choose one in Query.Fields", named.Name, table.fields)
		}
		owners.Names = map[string]string{}
		for row, err := range table.All() {
			if err != nil {
				return owners, err
			}
			owners.Names[row.Key] = row.Values()[0].Text()
		}
	}
	_, err := load.New(m.target, load.Options{Owners: owners}).Fallback(ctx)
	return owners, err
}

// strangers finds whom the target lacks, in the lookups that the mapping leaves as they are.
func (m *Migration) strangers(ctx context.Context, loader *load.Loader, o *object) (all []load.Stranger, err error) {
	if o.query.Rows == 0 || !o.load.Operation.Writes() {
		return nil, nil
	}
	query := o.query
	if _, fromOrg := sourceOrg(m.source); fromOrg && o.source.Name == o.name {
		query.Where = allOf(query.Where, o.known.Sent(o.source))
	}
	for i := range o.schema.Fields {
		f := &o.schema.Fields[i]
		written := func(parent string) bool { return standard.Of(parent).MatchBy == nil }
		if !f.IsLookup() || !o.mapper.Keeps(f.Name) || slices.ContainsFunc(f.ReferenceTo, written) {
			continue
		}
		rows, err := extract.Tally(ctx, m.source, query, o.mapper.Origin(f.Name))
		if err != nil {
			return nil, err
		}
		found, err := loader.Strangers(ctx, o.schema, f, rows)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// allOf joins two SOQL conditions, either of which can be empty.
func allOf(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return "(" + a + ") AND " + b
}
