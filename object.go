package sfmove

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/graph"
	"github.com/sfmove/sfmove/internal/fold"
	"github.com/sfmove/sfmove/internal/guarded"
	"github.com/sfmove/sfmove/internal/staging"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/setup"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/transform"
)

// object is an [Object] that has been checked against both sides.
type object struct {
	name string // as the target spells it
	// source and schema are the object in the source and in the target.
	source, schema *sobject.Schema
	known          standard.Object
	// missingKey, unless nil, is an external ID field that schema has and the target does not have yet.
	missingKey *setup.Key
	// broughtBy is set on an object that the config does not list, and that goes with another.
	broughtBy *object
	// query has the keys of a subset as its In.
	query extract.Query
	scope extract.Scope
	// chosenBy describes all the parts of a subset, if this object has a scope: a change to any can change its rows.
	chosenBy []string
	mapper   *transform.Mapper
	load     load.Object
	shape    *load.Shape
	// distinct says that the match keys are the IDs of an org, which cannot collide.
	distinct    bool
	delta       bool
	corrections mends
	checks      Checks
	// parentFields holds, by object, the fields by which a file names parents in place of their keys.
	parentFields map[string][]string

	// waits lists the objects whose Put comes first, and linksTo those at which
	// deferred lookups point.
	waits, linksTo []*object
	// activatesAfter lists those that must be wholly loaded before a row is activated.
	activatesAfter []*object

	// These are set for as long as a step runs.
	table  *staging.Table
	writer *load.Writer
	// mapped says that the ID map knew some of the rows when the step began.
	mapped bool
	drafts drafts
	// reused says that a Run took up rows which an earlier call got.
	reused    bool
	surveyed  sync.Once
	surveyErr error
}

// parentNamer is a source of files, which can have a column such as Account.Number__c.
type parentNamer interface {
	ParentFields(ctx context.Context, object string) (map[string][]string, error)
}

func (m *Migration) prepare(ctx context.Context, config Object, tables []lookupTable) (*object, error) {
	if m.target == nil {
		return m.prepareBackup(ctx, config)
	}
	var source *sobject.Schema
	group := guarded.New()
	group.Go(func() (err error) {
		source, err = describeSource(ctx, m.source, cmp.Or(config.From, config.Name))
		return err
	})
	target, missingKey, targetErr := m.describeTarget(ctx, config)
	sourceErr := group.Wait()
	switch {
	case sourceErr != nil:
		return nil, fmt.Errorf("in the source: %w", sourceErr)
	case targetErr != nil:
		return nil, fmt.Errorf("in the target: %w", targetErr)
	case standard.MakerOf(target.Name) != "" && !config.Operation.Deletes():
		return nil, fmt.Errorf("the org makes %s by itself; list %s instead", target.Name, standard.MakerOf(target.Name))
	case standard.Of(target.Name).MatchBy != nil:
		return nil, fmt.Errorf("rows of %s are matched in the target and never written; leave it out of the objects", target.Name)
	}

	options := transform.Options{Masking: m.config.Masking}
	for _, t := range tables {
		options.Tables = append(options.Tables, t.Table)
	}
	mapper, err := m.compile(source, target, config, options)
	if err != nil {
		return nil, err
	}
	o := &object{
		name: target.Name, source: source, schema: target, missingKey: missingKey, mapper: mapper,
		known: standard.Of(target.Name), scope: config.Scope, delta: m.config.Delta != nil,
		query: extract.Query{Object: source.Name, Fields: mapper.Reads(), Where: config.Where},
		load: load.Object{
			Name: target.Name, Fields: append([]string{}, mapper.Layout().Names()...),
			ExternalID: config.ExternalID, MatchBy: config.MatchBy, Defer: slices.Clone(config.Defer), AllowBlank: config.AllowBlank,
			Operation: config.Operation, Stamps: m.config.Stamp.values(target, staging.Run{Started: time.Now()}),
		},
	}
	if len(o.query.Fields) == 0 {
		o.query.Fields = []string{source.Fields[0].Name} // none would mean all
	}
	if o.shape, err = load.NewShape(target, o.load, m.keyOptions()); err != nil {
		return nil, err
	}
	o.load.MatchBy = o.shape.MatchBy()
	_, fromOrg := sourceOrg(m.source)
	if err := cmp.Or(o.checkKey(fromOrg, m.config.KeyPrefix), m.checkFiles(ctx, o)); err != nil {
		return nil, err
	}
	if err := o.chooseChecks(config.Checks); err != nil {
		return nil, fmt.Errorf("the checks of %s: %w", o.name, err)
	}
	if files, ok := m.source.(parentNamer); ok {
		if o.parentFields, err = files.ParentFields(ctx, source.Name); err != nil {
			return nil, err
		}
	}
	if err := m.checkParentFields(ctx, o); err != nil {
		return nil, err
	}
	if o.corrections, err = m.readCorrections(ctx, o); err != nil {
		return nil, err
	}
	if o.query.Since, err = m.since(ctx, o); err != nil {
		return nil, err
	}
	return o, m.count(ctx, o)
}

// count counts an object's rows in the source. Those of a subset are counted by choosing them.
func (m *Migration) count(ctx context.Context, o *object) (err error) {
	if o.scope.Partial() {
		return nil
	}
	if o.query.Rows, err = m.countSource(ctx, o.query); err != nil {
		return fmt.Errorf("count %s in the source: %w", o.name, err)
	}
	return nil
}

func (m *Migration) keyOptions() load.Options {
	return load.Options{ExternalID: m.config.ExternalID, KeyPrefix: m.config.KeyPrefix, SharedIDs: m.config.SharedIDs == MatchShared}
}

func (o *object) checkKey(fromOrg bool, prefix string) error {
	for _, name := range o.shape.KeyFields() {
		if slices.Contains(o.mapper.Masked(), name) && !o.mapper.Distinct(name) {
			return fmt.Errorf("%s.%s is masked in a way that can give two rows one value, so rows cannot be found by it", o.name, name)
		}
		if !fromOrg || len(o.load.MatchBy) > 0 || o.mapper.Layout().Index(name) >= 0 {
			continue
		}
		field, err := o.schema.Field(name)
		if err != nil {
			return err
		}
		if err := field.Check(sobject.Text(prefix + strings.Repeat("x", 18))); err != nil {
			return fmt.Errorf("the external ID of %s cannot hold a record ID: %w", o.name, err)
		}
		o.distinct = !o.mapper.Expands()
	}
	return nil
}

// node returns the object with the lookups that the order must respect.
func (o *object) node(objects []*object) graph.Object {
	node := graph.FromSchema(o.schema)
	node.Rows = o.query.Rows
	node.Lookups = slices.DeleteFunc(node.Lookups, func(l graph.Lookup) bool { return !slices.Contains(o.shape.Fields(), l.Field) })
	for i := range node.Lookups {
		l := &node.Lookups[i]
		// A row cannot be found without its whole key.
		l.Deferrable = l.Deferrable && !slices.Contains(o.shape.KeyFields(), l.Field) && !o.pinned(l.Field, objects)
		for n, parent := range l.Parents {
			l.Parents[n] = cmp.Or(standard.MakerOf(parent), parent)
		}
		l.UpdateOnly = l.UpdateOnly || fold.Contains(o.load.Defer, l.Field)
	}
	for _, name := range o.known.After {
		if find(objects, name) != nil && o.load.Operation.Writes() {
			node.Lookups = append(node.Lookups, graph.Lookup{Field: "(" + name + ")", Parents: []string{name}})
		}
	}
	// Rows are deleted after the children that would block that, or go with them.
	for _, child := range o.schema.ChildRelationships {
		c := find(objects, child.Object)
		if c != nil && c != o && c.load.Operation.Deletes() && o.load.Operation.Deletes() && (child.CascadeDelete || child.RestrictedDelete) {
			node.Lookups = append(node.Lookups, graph.Lookup{Field: "(" + child.Object + "." + child.Field + ")", Parents: []string{c.name}})
		}
	}
	return node
}

// follow takes the object's place in the order.
func (o *object) follow(order *graph.Plan, objects []*object, keys load.Options) (err error) {
	for _, name := range order.Waits(o.name) {
		o.waits = append(o.waits, find(objects, name))
	}
	for _, other := range objects {
		if a := o.known.Activation; a != nil && (other.name == a.After || a.Items[other.name] != "") {
			o.activatesAfter = append(o.activatesAfter, other)
		}
	}
	for _, d := range order.Deferred {
		if d.Object == o.name {
			o.load.Defer = append(o.load.Defer, d.Field)
			for _, name := range d.Parents {
				o.linksTo = append(o.linksTo, find(objects, name))
			}
		}
	}
	o.shape, err = load.NewShape(o.schema, o.load, keys)
	return err
}

// looksLate reports whether the target is looked at only once the parents are in it.
// Their triggers may make children, which a natural key should find.
func (o *object) looksLate() bool { return len(o.load.MatchBy) > 0 && len(o.shape.KeyFields()) > 0 }

func (o *object) keyNames() []string {
	if names := o.shape.KeyFields(); len(names) > 0 {
		return names
	}
	return o.load.MatchBy
}

// getPrint and mapPrint change whenever the rows that a step makes could.
func (o *object) getPrint() string {
	return fingerprint(o.query.Fields, []string{o.query.Where, o.scope.Fingerprint(), strconv.FormatBool(o.delta)}, o.chosenBy)
}

func (o *object) mapPrint() string {
	return fingerprint([]string{o.mapper.Fingerprint(), o.corrections.fingerprint()}, o.keyNames(), o.load.MatchBy, []string{o.load.Operation.String()})
}

func fingerprint(parts ...[]string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

func find(objects []*object, name string) *object {
	if i := slices.IndexFunc(objects, func(o *object) bool { return strings.EqualFold(o.name, name) }); i >= 0 {
		return objects[i]
	}
	return nil
}

// joinDistinct joins errors, less repeats: an org that is down fails every object
// in the same words.
func joinDistinct(errs []error) error {
	seen := map[string]bool{}
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool {
		if err == nil || seen[err.Error()] {
			return true
		}
		seen[err.Error()] = true
		return false
	})...)
}
