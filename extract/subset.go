package extract

import (
	"context"
	"fmt"

	"github.com/sfmove/sfmove/internal/foreign"
	"github.com/sfmove/sfmove/sobject"
)

// MaxSubsetRows is the most rows that [Subset] chooses. A partial sandbox holds half as many.
const MaxSubsetRows = 5_000_000

// Subset works out which rows the parts' scopes come to, and returns the keys of
// each part that has a partial scope, by its name. Read them with [In].
//
// It takes the chosen rows and their children, and then the parents that those point at,
// and theirs, until no more are needed. It reads only keys and lookups, and only of rows
// that are in the subset.
func Subset(ctx context.Context, source Source, parts []Part) (map[string]*KeySet, error) {
	s := subset{source: source}
	if err := s.prepare(ctx, parts); err != nil {
		return nil, err
	}
	for _, phase := range []func(context.Context, *part) (more bool, err error){s.roots, s.children, s.needs} {
		for more := true; more; {
			more = false
			for _, p := range s.parts {
				added, err := phase(ctx, p)
				if err != nil {
					return nil, fmt.Errorf("choose the rows of %s: %w", p.Object, err)
				}
				more = more || added
			}
		}
	}
	keys := map[string]*KeySet{}
	for _, p := range s.parts {
		if p.Scope.partial {
			keys[p.Name] = p.taken
		}
	}
	return keys, nil
}

type subset struct {
	source Source
	parts  []*part
	size   int
}

func (s *subset) roots(ctx context.Context, p *part) (more bool, err error) {
	chosen := OneOf("Id", p.Scope.keys...)
	switch {
	case !p.Scope.partial && (p.brings || p.fields != nil):
		return false, s.take(ctx, p, nil)
	case p.Scope.sample > 0:
		if chosen, err = s.sample(ctx, p); err != nil {
			return false, err
		}
	}
	if err := s.take(ctx, p, chosen); err != nil {
		return false, err
	}
	for _, key := range p.Scope.keys {
		if id, _ := sobject.ParseID(key); !p.taken.Has(key) && !p.taken.Has(string(id)) {
			return false, fmt.Errorf("no row has the key %q, or it does not meet the condition", key)
		}
	}
	return false, nil
}

// sample takes the first rows of a source that has no better way.
func (s *subset) sample(ctx context.Context, p *part) (*In, error) {
	query := p.query(nil)
	if sampler, ok := s.source.(Sampler); ok {
		keys, err := sampler.Sample(ctx, query, p.Scope.sample)
		return OneOf("Id", keys...), foreign.FromSource(err)
	}
	chunks, err := s.source.Chunks(ctx, query)
	first := OneOf("Id")
	for _, chunk := range chunks {
		for row, err := range s.source.Read(ctx, query, chunk) {
			if first.Values.Add(row.Key); err != nil || first.Values.Len() == p.Scope.sample {
				return first, foreign.FromSource(err)
			}
		}
	}
	return first, foreign.FromSource(err)
}

func (s *subset) children(ctx context.Context, p *part) (more bool, err error) {
	for _, d := range p.under {
		parents := d.parents.drain()
		more = more || parents.Len() > 0
		children, err := s.childrenOf(ctx, p, d, parents)
		if err == nil {
			err = s.take(ctx, p, children)
		}
		if err != nil {
			return false, err
		}
	}
	return more, nil
}

// needs takes the rows that others point at or are tied to.
func (s *subset) needs(ctx context.Context, p *part) (more bool, err error) {
	for _, tie := range p.tied {
		values := tie.rows.drain()
		more = more || values.Len() > 0
		if values, err = s.column(ctx, tie.object, tie.To, In{"Id", values}, ""); err == nil {
			values, err = s.column(ctx, p.Object, "Id", In{tie.Field, values}, tie.Where)
		}
		if err != nil {
			return false, err
		}
		for key := range values.All() {
			p.want(key)
		}
	}
	keys := &KeySet{}
	for key := range p.queue.drain().All() {
		if !p.taken.Has(key) {
			keys.Add(key)
		}
	}
	return more || keys.Len() > 0, s.take(ctx, p, &In{"Id", keys})
}

// column returns what some rows have in a field.
func (s *subset) column(ctx context.Context, object, field string, in In, where string) (*KeySet, error) {
	if in.Values.Len() == 0 || field == in.Field {
		return in.Values, nil
	}
	return Distinct(ctx, s.source, Query{Object: object, Where: where, In: &in}, field)
}

// take adds some of a part's rows to the subset, and notes the parents that they want.
func (s *subset) take(ctx context.Context, p *part, in *In) error {
	if in != nil && in.Values.Len() == 0 {
		return nil
	}
	for row, err := range Rows(ctx, s.source, p.query(in)) {
		if err != nil {
			return err
		}
		if p.Scope.partial || p.brings {
			if !p.taken.Add(row.Key) {
				continue
			}
			if s.size++; s.size > MaxSubsetRows {
				return fmt.Errorf("the subset has more than %d rows; choose so many by Where", MaxSubsetRows)
			}
			for _, b := range p.backlogs {
				b.Add(row.Key)
			}
		}
		for i, targets := range p.targets {
			for _, t := range targets {
				t.want(row.Values()[i].Text())
			}
		}
	}
	return nil
}
