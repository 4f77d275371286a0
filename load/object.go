package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/fold"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/internal/page"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/sobject"
)

// Object says how one object is loaded. Only Name is required.
type Object struct {
	Name string
	// Operation says what to do with the rows. The default is [Upsert].
	Operation Operation
	// Fields lists the fields to write. The default is every writable one.
	Fields []string
	// ExternalID replaces [Options.ExternalID] for this object.
	ExternalID string
	// NoExternalID says that the object lacks the external ID field. Its rows are loaded without
	// that field, and only the ID map or a natural key finds them.
	NoExternalID bool
	// MatchBy finds rows by a natural key of one or more fields instead. The one
	// name "Id" means that a row's source key is its ID in the target. An object whose rows
	// the org tells apart by some fields, such as a price or a share, has those by default.
	MatchBy []string
	// Defer lists the lookups to fill by a later update, for rows whose parent
	// has no target ID yet.
	Defer []string
	// AllowBlank lists the optional lookups to leave out when their parent failed
	// or is missing. By default the row is held or rejected.
	AllowBlank []string
	// Stamps holds values to give every row that is inserted or updated. They never
	// cause a write by themselves.
	Stamps sobject.Record
}

// Scope is an object that is being loaded from [Options.Source], and how its rows were
// chosen and mapped. It serves to find parents that are not among those rows.
type Scope struct {
	Object Object
	Query  extract.Query
	// Map is the mapping, if there is one.
	Map func(sobject.Record) (sobject.Record, error)
	// Origin names the source field that the mapping fills a target field from, or "".
	Origin func(field string) string
	// Expands says that each row becomes parts, whose keys are "<source key>#<part>".
	Expands bool
	// Unlisted says that the rows only go with another object's, and bring no parent into a subset.
	Unlisted bool
}

// Shape is an [Object] checked against the target's schema.
type Shape struct {
	object  Object
	schema  *sobject.Schema
	key     match.Key
	fields  []string
	lookups []lookup
	// stamps holds the value of each stamp, by its column.
	stamps map[int]sobject.Value
	// lock is the lookup whose parent a write locks, or "".
	lock  string
	rules rules
}

// lookup is how one lookup column is resolved.
type lookup struct {
	field  *sobject.Field
	column int

	deferred   bool
	allowBlank bool
	// self marks a lookup that can point at the row's own object.
	self bool
	// twin marks a version's lookup to its document, which [Writer.join] resolves.
	twin bool
}

// NewShape checks an object against the target's schema. Of the options it uses
// ExternalID, KeyPrefix and SharedIDs.
func NewShape(schema *sobject.Schema, object Object, opts Options) (*Shape, error) {
	if len(object.MatchBy) == 0 && object.ExternalID == "" {
		object.MatchBy = match.NaturalKey(schema, object.Fields)
	}
	externalID := cmp.Or(object.ExternalID, opts.ExternalID)
	if object.NoExternalID {
		object.Fields = slices.DeleteFunc(slices.Clone(object.Fields), func(name string) bool { return strings.EqualFold(name, externalID) })
		externalID = ""
	}
	key, err := match.NewKey(schema, externalID, object.MatchBy)
	if err != nil {
		return nil, err
	}
	for _, f := range key.Fields {
		if !f.Createable && object.Operation.Inserts() {
			return nil, fmt.Errorf("%s.%s cannot be a key, because this user cannot set it on a new row", schema.Name, f.Name)
		}
	}
	key.Prefix, key.OrID = opts.KeyPrefix, opts.SharedIDs
	s := &Shape{object: object, schema: schema, key: key, rules: rules{Object: standard.Of(schema.Name)}}
	if err := cmp.Or(s.checkOperation(), s.chooseFields(), s.chooseStamps()); err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(object.Defer, object.AllowBlank) {
		if field, err := schema.Field(name); err != nil {
			return nil, err
		} else if !field.IsLookup() || field.Required() {
			return nil, fmt.Errorf("%s.%s is not an optional lookup, so it cannot be deferred or left blank", schema.Name, field.Name)
		}
	}
	s.chooseRules()
	for column, name := range s.fields {
		if field, err := schema.Field(name); err == nil && field.IsLookup() && !s.rules.Carries(name) {
			s.lookups = append(s.lookups, lookup{
				field: field, column: column,
				deferred:   fold.Contains(object.Defer, name),
				allowBlank: fold.Contains(object.AllowBlank, name),
				self:       fold.Contains(field.ReferenceTo, schema.Name),
				twin:       s.versioned() && name == s.rules.Twin.Field,
			})
		}
	}
	s.lock = s.chooseLock()
	return s, nil
}

func (s *Shape) chooseFields() error {
	names := s.object.Fields
	if names == nil {
		for i := range s.schema.Fields {
			if f := &s.schema.Fields[i]; f.Writable() && f.Type != sobject.TypeBase64 || s.rules.Carries(f.Name) {
				names = append(names, f.Name)
			}
		}
	}
	for _, f := range s.key.Fields {
		if !s.key.Filled && !fold.Contains(names, f.Name) {
			return fmt.Errorf("%s.%s is part of the match key, and the rows do not have it", s.schema.Name, f.Name)
		}
	}
	if !s.object.Operation.Writes() {
		names = nil // only the key matters
	} else if s.object.Operation.Inserts() {
		names = slices.Concat(names, match.Existing(s.schema, s.rules.Checks()...))
	}
	for _, name := range match.Union(nil, slices.Concat(names, s.key.Names())...) {
		field, err := s.schema.Field(name)
		if err != nil {
			return err
		}
		if !field.Writable() && s.object.Operation.Writes() && !s.rules.Carries(field.Name) {
			return fmt.Errorf("%s.%s cannot be written by this user", s.schema.Name, field.Name)
		}
		s.fields = append(s.fields, field.Name)
	}
	return nil
}

func (s *Shape) chooseStamps() error {
	if !s.object.Operation.Writes() {
		return nil
	}
	s.stamps = map[int]sobject.Value{}
	for name, v := range s.object.Stamps.All() {
		field, err := s.schema.Field(name)
		switch {
		case err != nil:
			return fmt.Errorf("stamp: %w", err)
		case !field.Createable || !field.Updateable || field.IsLookup() || fold.Contains(s.key.Names(), name):
			return fmt.Errorf("%s.%s cannot be a stamp: it must be writable, and neither a lookup nor the key", s.schema.Name, field.Name)
		case field.Check(v) != nil:
			return fmt.Errorf("stamp on %s: %w", s.schema.Name, field.Check(v))
		}
		s.fields = match.Union(s.fields, field.Name)
		s.stamps[slices.Index(s.fields, field.Name)] = v
	}
	return nil
}

// chooseLock picks the parent to sort rows by: a master, else the one that the
// object is known to lock, else one that the row cannot do without.
func (s *Shape) chooseLock() string {
	known := s.rules.Locks
	best, bestRank := "", len(known)+2
	for _, l := range s.lookups {
		rank := bestRank
		if i := slices.Index(known, l.field.Name); l.field.RelationshipOrder != nil {
			rank = *l.field.RelationshipOrder - 2
		} else if i >= 0 {
			rank = i
		} else if l.field.Required() {
			rank = len(known)
		}
		if rank < bestRank {
			best, bestRank = l.field.Name, rank
		}
	}
	return best
}

// Placement is what decides when a row is sent, and with which others.
type Placement struct {
	// Match is the same for rows that the target could not tell apart. It is
	// empty for a row with no key.
	Match string
	// Lock is the key of the parent that writing the row locks. Rows that share
	// one should go in the same job.
	Lock string
	// Parents holds the keys of the rows of the same object that should go first.
	Parents []string
	// Size is about the number of bytes that the row takes to send.
	Size int
}

// Place returns the placement of a mapped row, whose lookups hold source keys.
func (s *Shape) Place(r sobject.Record) Placement {
	p := Placement{Match: s.key.OfSource(r), Size: page.Size(r)}
	if s.object.Operation == Reference || s.bar(r) != "" {
		p.Match = "" // several rows may well stand for one in the target, or for none
	}
	if s.lock != "" {
		p.Lock = r.Get(s.lock).Text()
	}
	for _, l := range s.lookups {
		if l.self && !l.deferred {
			if v := r.Get(l.field.Name); !v.IsBlank() {
				p.Parents = append(p.Parents, v.Text())
			}
		}
	}
	return p
}

// MaxWaves returns how many levels of a hierarchy are worth a round of jobs
// each. Rows below them are sent together, and linked afterwards. Zero means no
// limit, for a hierarchy whose link cannot be deferred.
func (s *Shape) MaxWaves() int {
	if slices.ContainsFunc(s.lookups, func(l lookup) bool { return l.self && !l.field.Deferrable() }) {
		return 0
	}
	return 25
}

// Fields returns the fields that are written, and the few read-only ones that a load goes by.
func (s *Shape) Fields() []string { return s.fields }

// MatchBy returns [Object.MatchBy] or, where that was left out, the object's natural key.
func (s *Shape) MatchBy() []string { return s.object.MatchBy }

// Required returns the fields for which a new row must have a value.
func (s *Shape) Required() (fields []*sobject.Field) {
	for i := range s.schema.Fields {
		f := &s.schema.Fields[i]
		elsewhere := s.rules.File != nil && f.Name == s.rules.File.Body || s.rules.Twin != nil && f.Name == s.rules.Twin.Field
		if f.Required() && f.Type != sobject.TypeBoolean && !elsewhere {
			fields = append(fields, f)
		}
	}
	return fields
}

// Upserts reports whether the org can find the rows by their key.
func (s *Shape) Upserts() bool { return s.key.Upsert() != nil }

// KeyFields returns the fields by which rows are found in the target.
func (s *Shape) KeyFields() []string { return s.key.Names() }
