package sfmove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/graph"
	"github.com/sfmove/sfmove/internal/fold"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/transform"
)

// ErrUnmaskedFiles says that files are listed under a masking, which cannot change what is in
// them. See [Config.UnmaskedFiles].
var ErrUnmaskedFiles = errors.New("a masking cannot hide what is in a file; leave the object out, or set UnmaskedFiles")

// compile prepares an object's mapping, without the fields that are not to be copied from an org.
func (m *Migration) compile(source, target *sobject.Schema, config Object, options transform.Options) (*transform.Mapper, error) {
	seen := mappable(target, config, m.config.ExternalID)
	mapper, err := transform.Compile(source, seen, config.Map, options)
	if _, fromOrg := sourceOrg(m.source); err != nil || !fromOrg {
		return mapper, err
	}
	left := slices.DeleteFunc(slices.Sorted(maps.Keys(standard.Of(target.Name).Leaves)), func(name string) bool { return !mapper.Keeps(name) })
	if len(left) == 0 {
		return mapper, nil
	}
	return transform.Compile(source, seen, append(slices.Clip(config.Map), transform.Drop(left...)), options)
}

// mappable returns the target as a mapping should see it, with the read-only fields that a load goes by.
// Where no values are written, only the key and what the mapping names matter: no other field can
// reject a row, and a key need not be writable.
func mappable(target *sobject.Schema, config Object, externalID string) *sobject.Schema {
	known := standard.Of(target.Name)
	key := slices.Concat([]string{externalID, config.ExternalID}, config.MatchBy, known.Key)
	if known.Given != nil && target.Has(known.Given.Flag) {
		key = append(key, known.Given.By...)
	}
	seen := *target
	seen.Fields = slices.Clone(target.Fields)
	for i := range seen.Fields {
		f := &seen.Fields[i]
		if !config.Operation.Writes() {
			isKey := f.Type != sobject.TypeID && fold.Contains(key, f.Name)
			f.Createable, f.Updateable = isKey || f.Createable && len(config.Map) > 0, false
		}
		f.Createable = f.Createable || known.Carries(f.Name)
	}
	return &seen
}

// checkFiles refuses files that the source cannot give, or that a masking would seem to cover.
func (m *Migration) checkFiles(ctx context.Context, o *object) error {
	switch {
	case o.known.File == nil || !o.load.Operation.Inserts():
		return nil
	case m.Masks() && !m.config.UnmaskedFiles:
		return fmt.Errorf("%s: %w", o.name, ErrUnmaskedFiles)
	}
	err := load.New(m.target, load.Options{Source: m.source, Scope: []load.Scope{o.loadScope()}}).CheckFiles(ctx, o.name)
	if from, ok := sourceOrg(m.source); ok && err == nil {
		err = checkSeesFiles(ctx, from, o.source.Name)
	}
	if err == nil && o.mapper.Layout().Index(standard.Owner) >= 0 {
		err = checkSeesFiles(ctx, m.target, o.name)
	}
	return err
}

// checkSeesFiles refuses a user from whom the org would hide some files without a word.
func checkSeesFiles(ctx context.Context, conn *org.Conn, object string) error {
	file := standard.Of(object).File
	if file == nil || file.SeeAll == "" {
		return nil
	}
	for row, err := range conn.Query(ctx, "SELECT Permissions"+file.SeeAll+" FROM UserPermissionAccess") {
		if err != nil {
			return fmt.Errorf("ask whether this user sees all files: %w", err)
		} else if row.Values()[0] != sobject.Bool(true) {
			return fmt.Errorf("%s would hide other people's files from this user, who needs the permission %s", describeOrg(conn.Info()), file.SeeAll)
		}
	}
	return nil
}

// checkCurrencies refuses amounts that may be in another currency than the only one of the target.
func (m *Migration) checkCurrencies(ctx context.Context, objects []*object) error {
	lost := func(d transform.Dropped) bool {
		return d.Field == standard.Currency && d.Reason == transform.NotInTarget
	}
	var names []string
	used := map[string]int64{}
	for _, o := range objects {
		isAmount := func(f sobject.Field) bool { return f.Type == sobject.TypeCurrency && o.mapper.Keeps(f.Name) }
		if !o.load.Operation.Writes() || !slices.ContainsFunc(o.mapper.Dropped(), lost) || !slices.ContainsFunc(o.schema.Fields, isAmount) {
			continue
		}
		own, err := extract.Tally(ctx, m.source, o.query, standard.Currency)
		if err != nil {
			return err
		}
		names = append(names, o.name)
		maps.Copy(used, own)
	}
	codes := strings.Join(slices.Sorted(maps.Keys(used)), ", ")
	if codes == "" || strings.EqualFold(codes, m.config.Currency) {
		return nil
	}
	return fmt.Errorf("the amounts of %s are in %s, and the target has one currency, %s; take only rows in that one by Where, or convert them and drop %s in the mapping",
		strings.Join(names, ", "), codes, cmp.Or(m.config.Currency, "which Currency must name"), standard.Currency)
}

// checkSeries refuses a Where that takes a series' master and none of its occurrences. Only those are
// loaded, so nothing of the series would arrive.
func (m *Migration) checkSeries(ctx context.Context, o *object) error {
	series := o.known.Series
	if _, fromOrg := sourceOrg(m.source); !fromOrg || series == nil || o.query.Where == "" || o.scope.Partial() || !o.load.Operation.Inserts() || !o.source.Has(series.Of) {
		return nil
	}
	tally := func(master string) (map[string]int64, error) {
		where := allOf(o.query.Where, series.Master+" = "+master+" AND "+series.Of+" != null")
		return extract.Tally(ctx, m.source, extract.Query{Object: o.query.Object, Where: where}, series.Of)
	}
	masters, err := tally("true")
	if err != nil || len(masters) == 0 {
		return err
	}
	occurrences, err := tally("false")
	maps.DeleteFunc(masters, func(id string, _ int64) bool { return occurrences[id] > 0 })
	if err != nil || len(masters) == 0 {
		return err
	}
	return fmt.Errorf("the Where of %s takes the recurring series %s without any occurrence, and only occurrences are loaded; take them by %s, or leave masters out by %s = false",
		o.name, slices.Min(slices.Collect(maps.Keys(masters))), series.Of, series.Master)
}

// companions prepares the objects that must go with an org's listed ones, and that are not listed.
func (m *Migration) companions(ctx context.Context, objects []*object) (added []*object, err error) {
	if _, fromOrg := sourceOrg(m.source); !fromOrg || m.target == nil {
		return nil, nil
	}
	for _, o := range objects {
		for _, c := range o.known.Brings {
			config, err := m.companion(ctx, c, objects)
			if err != nil {
				return nil, err
			}
			if config.Name == "" || o.source.Name != o.name || !c.GivenOnly && !o.load.Operation.Inserts() {
				continue
			}
			if parent := find(objects, c.Under); parent != nil && parent.scope.Partial() {
				config.Scope = extract.Referenced()
			} else if o.known.File != nil && o.scope.Partial() {
				config.Scope = extract.ChildrenOf(o.known.Twin.Field)
			}
			companion, err := m.prepare(ctx, config, nil)
			if err != nil {
				return nil, fmt.Errorf("%s, which goes with %s: %w", c.Object, o.name, err)
			}
			companion.broughtBy, added = o, append(added, companion)
		}
	}
	return added, nil
}

// companion returns the zero Object for one that is not needed, or that either org lacks.
func (m *Migration) companion(ctx context.Context, c standard.Companion, objects []*object) (Object, error) {
	given := standard.Of(c.Object).Given
	if find(objects, c.Object) != nil || c.GivenOnly && !slices.ContainsFunc(objects, func(o *object) bool { return o.pointsAt(c.Object) }) {
		return Object{}, nil
	}
	for _, describe := range []func(context.Context, string) (*sobject.Schema, error){m.source.Describe, m.target.Describe} {
		schema, err := describe(ctx, c.Object)
		if errors.As(err, new(*sobject.UnknownError)) || err == nil && c.GivenOnly && !schema.Has(given.Flag) {
			return Object{}, nil
		} else if err != nil {
			return Object{}, err
		}
	}
	if c.GivenOnly {
		return Object{Name: c.Object, Where: given.Flag + " = true", MatchBy: given.By, Operation: load.Reference}, nil
	}
	return Object{Name: c.Object}, nil
}

func (o *object) pointsAt(parent string) bool {
	return slices.ContainsFunc(o.node(nil).Lookups, func(l graph.Lookup) bool { return slices.Contains(l.Parents, parent) })
}

// pinned reports whether a lookup must be there from the insert on, for the org to make or accept other rows.
func (o *object) pinned(field string, objects []*object) bool {
	if given := o.known.Given; given != nil && o.schema.Has(given.Flag) && slices.Contains(given.By, field) {
		return true
	}
	return slices.ContainsFunc(objects, func(other *object) bool { return slices.Contains(other.known.Pins, o.name+"."+field) })
}

// drafts is the rows that lack something which they cannot be given once activated, in one round of loading.
type drafts struct {
	mu    sync.Mutex
	round int
	// keys is nil until they are known.
	keys map[string]bool
	all  bool
}

// incomplete returns the test of which of an object's rows must stay drafts.
func (o *object) incomplete(ctx context.Context, round int) (func(key string) bool, error) {
	d := &o.drafts
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.keys == nil || d.round != round {
		keys, all, err := o.findIncomplete(ctx)
		if err != nil {
			return nil, err
		}
		d.round, d.keys, d.all = round, keys, all
	}
	keys, all := d.keys, d.all
	return func(key string) bool { return all || keys[key] }, nil
}

func (o *object) findIncomplete(ctx context.Context) (keys map[string]bool, all bool, err error) {
	keys = map[string]bool{}
	for _, items := range o.activatesAfter {
		lookup := o.known.Activation.Items[items.name]
		if lookup == "" {
			continue
		} else if items.table.MapPrint == "" {
			return keys, true, nil
		}
		parents, err := items.table.Unsettled(ctx, lookup, items.mapper.Origin(lookup))
		if err != nil {
			return nil, false, err
		}
		maps.Copy(keys, parents)
	}
	return keys, false, nil
}
