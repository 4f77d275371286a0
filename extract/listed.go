package extract

import (
	"context"
	"slices"

	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/sobject"
)

// listedBy returns the lookup by which a selection must be read, if the org refuses to query
// its object without a list of parents and it has none.
func (s selection) listedBy() string {
	known := standard.Of(s.schema.Name)
	if s.in != nil && slices.Contains(known.FilterBy, s.in.field.Name) {
		return ""
	}
	return known.ListedBy
}

// eachSplit gives do the parts of a selection, in one or more turns. Each part fits in one
// request, and together they have each row once.
func (s *OrgSource) eachSplit(ctx context.Context, sel selection, do func([]selection) error) error {
	if sel.listedBy() == "" || sel.in != nil {
		return sel.changedParts(ctx, do)
	}
	lookup, err := sel.schema.Field(sel.listedBy())
	if err != nil {
		return err
	}
	parents := Rows(ctx, s, Query{Object: lookup.ReferenceTo[0], Fields: []string{reading.IDField}})
	return reading.InGroups(turnValues, func(emit reading.Emitter) error { return reading.Drain(parents, emit) }, func(page []sobject.Record) error {
		sel.in = &literals{lookup, &KeySet{}}
		for _, parent := range page {
			sel.in.values.Add(parent.Key)
		}
		return sel.changedParts(ctx, do)
	})
}

// changedParts gives do the parts of a selection, less the rows that are older than its since. An org
// lets no field but an ID narrow a list of a file's links, so their stamps are read and compared here.
func (s selection) changedParts(ctx context.Context, do func([]selection) error) error {
	if s.since.IsZero() {
		return s.inTurns(do)
	}
	stamped, changed := s, &KeySet{}
	stamped.columns, stamped.tail = []string{reading.IDField, stamps[0]}, ""
	note := func(r sobject.Record) error {
		at, err := r.Get(stamps[0]).DateTime()
		if err == nil && !at.Before(s.since) {
			changed.Add(r.Key)
		}
		return err
	}
	err := stamped.inTurns(func(parts []selection) error {
		for _, part := range parts {
			if err := reading.Drain(part.rest(ctx), note); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.in = &literals{idField, changed}
	return s.inTurns(do)
}
