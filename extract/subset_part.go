package extract

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/internal/fold"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// part is a [Part], with how it is linked to the others and the keys that it has so far.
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

func (p *part) query(in *In) Query {
	query := Query{Object: p.Object, Fields: p.fields, Where: p.Where, In: in}
	if p.fields == nil {
		query.Fields = []string{p.anyField}
	}
	return query
}

func (p *part) want(key string) {
	if key != "" && strings.HasPrefix(key, p.prefix) && !p.taken.Has(key) && p.wanted.Add(key) {
		p.queue.Add(key)
	}
}
