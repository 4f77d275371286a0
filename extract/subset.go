package extract

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/internal/fold"
	"github.com/sfmove/sfmove/internal/foreign"
	"github.com/sfmove/sfmove/org"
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

type part struct {
	Part
	// prefix starts every key of the part's, if that is known.
	prefix string
	// anyField is what to read when there are no lookups, as nothing would mean all.
	anyField string
	// fields lists the lookups to read, and targets the partial parts that each can
	// point at.
	fields  []string
	targets [][]*part
	// under lists the ways in which its rows are children, and tied those in which they go with others.
	under []*descent
	tied  []*binding
	// brings says that its rows bring children in turn.
	brings bool

	// taken holds the keys taken so far. Each is added to the backlogs too.
	taken    *KeySet
	backlogs []*backlog
	// wanted holds the keys that rows point at, and queue those not yet asked for.
	wanted KeySet
	queue  backlog
}

// backlog holds keys that have yet to be dealt with.
type backlog struct{ KeySet }

// drain returns the keys, and starts afresh.
func (b *backlog) drain() *KeySet {
	keys := b.KeySet
	b.KeySet = KeySet{}
	return &keys
}

// follow returns a backlog of the rows that the part takes.
func (p *part) follow() *backlog {
	b := &backlog{}
	p.backlogs = append(p.backlogs, b)
	return b
}

// descent is a lookup by which a part takes the children of another's rows.
type descent struct {
	field string
	// links, if set, is the object that has the field, and ties the part's files to records.
	links   string
	parents *backlog
}

// binding is a tie to the rows of an object.
type binding struct {
	Tie
	object string
	rows   *backlog
}

func (s *subset) prepare(ctx context.Context, parts []Part) error {
	for _, p := range parts {
		p.Name = cmp.Or(p.Name, p.Object)
		s.parts = append(s.parts, &part{Part: p, taken: &KeySet{}})
	}
	for _, p := range s.parts {
		schema, err := s.source.Describe(ctx, p.Object)
		if err != nil {
			return err
		}
		p.anyField = schema.Fields[0].Name
		if _, isOrg := s.source.(interface{ Conn() *org.Conn }); isOrg {
			p.prefix = schema.KeyPrefix
		}
		if err := s.link(ctx, p, schema); err != nil {
			return err
		}
	}
	return nil
}

func (s *subset) link(ctx context.Context, p *part, schema *sobject.Schema) error {
	lookups := p.Lookups
	if lookups == nil {
		lookups = map[string][]string{}
		for i := range schema.Fields {
			lookups[schema.Fields[i].Name] = schema.Fields[i].ReferenceTo
		}
	}
	for _, field := range slices.Sorted(maps.Keys(lookups)) {
		if targets := slices.DeleteFunc(s.named(lookups[field]), func(t *part) bool { return !t.Scope.partial }); len(targets) > 0 {
			p.fields, p.targets = append(p.fields, field), append(p.targets, targets)
		}
	}
	for _, name := range p.Scope.children {
		field, links, err := s.parentField(ctx, schema, name)
		if err != nil {
			return err
		}
		parents := s.named(slices.Concat(lookups[field.Name], field.ReferenceTo))
		if len(parents) == 0 {
			return fmt.Errorf("%s.%s is not a lookup to any of the chosen objects, so it has no children to take", schema.Name, field.Name)
		}
		for _, parent := range parents {
			p.under, parent.brings = append(p.under, &descent{field: field.Name, links: links, parents: parent.follow()}), true
		}
	}
	for _, tie := range p.Ties {
		if other := s.named([]string{tie.Part}); len(other) > 0 && other[0].Scope.partial && p.Scope.partial {
			p.tied = append(p.tied, &binding{Tie: tie, object: other[0].Object, rows: other[0].follow()})
		}
	}
	return nil
}

func (s *subset) named(objects []string) []*part {
	return slices.DeleteFunc(slices.Clone(s.parts), func(p *part) bool {
		return !fold.Contains(objects, p.Name)
	})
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

func (p *part) query(in *In) Query {
	query := Query{Object: p.Object, Fields: p.fields, Where: p.Where, In: in}
	if p.fields == nil {
		query.Fields = []string{p.anyField}
	}
	return query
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

func (p *part) want(key string) {
	if key != "" && strings.HasPrefix(key, p.prefix) && !p.taken.Has(key) && p.wanted.Add(key) {
		p.queue.Add(key)
	}
}
