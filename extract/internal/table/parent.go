package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/idmap"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// parentField is the field by which a column such as Account.Number__c names its parents.
// A polymorphic lookup has one for each object that has the field.
type parentField struct {
	object string
	field  *sobject.Field
	// rivals are the other objects that the lookup can point at.
	rivals []string
}

// parentFields returns the fields of that name which identify a lookup's parents. If
// direct, a loader understands the cells as they are.
func parentFields(ctx context.Context, target Describer, lookup *sobject.Field, name string) (fields []parentField, direct bool, err error) {
	for _, object := range lookup.ReferenceTo {
		namedBy := standard.Of(object).NamedBy
		if name == "id" || name == "developername" && slices.Contains(namedBy, "DeveloperName") {
			return nil, true, nil
		}
		schema, err := target.Describe(ctx, object)
		if _, unknown := errors.AsType[*sobject.UnknownError](err); unknown {
			continue
		} else if err != nil {
			return nil, false, err
		}
		f, err := schema.Field(name)
		if err != nil {
			continue
		}
		identifies := f.IsUpsertKey() || f.Unique
		if ways := standard.Of(object).MatchBy; ways != nil {
			identifies = slices.ContainsFunc(ways, func(way []string) bool { return slices.Equal(way, []string{f.Name}) })
		}
		if identifies {
			rivals := slices.DeleteFunc(slices.Clone(lookup.ReferenceTo), func(other string) bool { return other == object })
			fields = append(fields, parentField{schema.Name, f, rivals})
		}
	}
	return fields, false, nil
}

// ParentFields returns, by parent object, the fields by which an object's columns name parents.
func (s *Source) ParentFields(ctx context.Context, object string) (map[string][]string, error) {
	_, found, err := s.current(ctx, object)
	if err != nil {
		return nil, err
	}
	fields := map[string][]string{}
	for _, sheet := range found.sheets {
		for i := range sheet.columns {
			for _, p := range sheet.columns[i].parents {
				fields[p.object] = append(fields[p.object], p.field.Name)
			}
		}
	}
	return fields, nil
}

// rowsOf returns the target's rows, or nil if it can only describe.
func rowsOf(target Describer) extract.Source {
	if conn, ok := target.(*org.Conn); ok {
		return extract.Org(conn)
	}
	rows, _ := target.(extract.Source)
	return rows
}

// holders has, for each folded value of a field, the key of the row that holds it. The
// key is empty if several do.
type holders map[string]string

func (h holders) add(value, key string) {
	if other, twice := h[value]; twice && other != key {
		key = ""
	}
	h[strings.Clone(value)] = strings.Clone(key) // a cell would keep its whole line alive
}

// keyField stands for the rows' keys, letter for letter.
var keyField = &sobject.Field{Name: "(key)", Unique: true, CaseSensitive: true}

// inFiles returns the holders of a field among the source's own rows. They are kept for
// as long as the parent's files stay the same.
func (s *Source) inFiles(ctx context.Context, p parentField) (holders, error) {
	if !slices.ContainsFunc(s.objects, func(o *object) bool { return strings.EqualFold(o.Name, p.object) }) {
		return holders{}, nil
	}
	r, err := s.prepare(ctx, extract.Query{Object: p.object})
	if err != nil {
		return nil, err
	}
	r.indexing.Lock()
	defer r.indexing.Unlock()
	if found, ok := r.indexes[p.field.Name]; ok {
		return found, nil
	}
	if r.layout, err = sobject.NewLayout(p.field.Name); err != nil {
		return nil, err
	}
	r.wide = r.layout
	found, takesKey := holders{}, p.field == keyField || strings.EqualFold(p.field.Name, s.opts.ExternalID)
	err = r.read(ctx, extract.Chunk{}, func(row sobject.Record) error {
		if v := row.Values()[0]; !v.IsBlank() {
			found.add(p.field.Fold(v), row.Key)
		} else if takesKey {
			found.add(p.field.Fold(sobject.Text(row.Key)), row.Key)
		}
		return nil
	})
	if err == nil {
		r.indexes[p.field.Name] = found
	}
	return found, err
}

// find returns the keys of the parents that hold each value: those in the files or, failing
// that, the IDs of those in the target.
func (s *Source) find(ctx context.Context, p parentField, values []string) (map[string]string, error) {
	inFiles, err := s.inFiles(ctx, p)
	if err != nil {
		return nil, err
	}
	var rivals []holders
	for _, object := range p.rivals {
		if len(inFiles) == 0 {
			break
		}
		keys, err := s.inFiles(ctx, parentField{object: object, field: keyField})
		if err != nil {
			return nil, err
		}
		if len(keys) > 0 {
			rivals = append(rivals, keys)
		}
	}
	found := map[string]string{}
	var rest []string
	for _, value := range values {
		switch key, ok := inFiles[p.field.Fold(sobject.Text(value))]; {
		case !ok:
			rest = append(rest, value)
		case slices.ContainsFunc(rivals, func(keys holders) bool { return keys[key] != "" }):
			// A loader would not know whose key it is, so only an ID will do.
			rest = append(rest, value)
			found[value] = fmt.Sprintf("with %s %s (another object has its key, so run again once it is loaded)", p.field.Name, value)
		default:
			found[value] = key
		}
	}
	if len(rest) == 0 {
		return found, nil
	}
	inTarget := holders{}
	query := extract.Query{Object: p.object, Fields: []string{p.field.Name}, In: extract.OneOf(p.field.Name, rest...)}
	for row, err := range extract.Rows(ctx, s.targetRows, query) {
		if err != nil {
			return nil, fmt.Errorf("look in the target for %s.%s: %w", p.object, p.field.Name, err)
		}
		inTarget.add(p.field.Fold(row.Values()[0]), row.Key)
	}
	for _, value := range rest {
		if id, ok := inTarget[p.field.Fold(sobject.Text(value))]; ok {
			if found[value] = ""; id != "" {
				found[value] = idmap.Direct(sobject.ID(id))
			}
		}
	}
	return found, nil
}

// Rows wait until there are this many, or this much text, so that their parents are
// looked for together. A column remembers about as many answers as rows can wait.
const (
	waitingRows  = 10_000
	waitingBytes = 4 << 20
)

// link is a column that names its parents by a field, during one read.
type link struct {
	at      int
	fields  []parentField
	answers map[string]string
}

// resolve replaces the link's cell in each row with its parent's key or target ID.
//
// A value that no parent has, or that several do, must not pass for some other row's key.
// It becomes words that no row has for a key, and that complete the loader's "the parent …"
// when it rejects the row.
func (l *link) resolve(ctx context.Context, s *Source, rows []sobject.Record) error {
	if l.answers == nil || len(l.answers) > waitingRows {
		l.answers = map[string]string{}
	}
	asked := map[string][]string{}
	for _, row := range rows {
		if v := row.Values()[l.at]; !v.IsBlank() && l.answers[v.Text()] == "" {
			asked[strings.Clone(v.Text())] = nil
		}
	}
	values := slices.Sorted(maps.Keys(asked))
	for _, p := range l.fields {
		found, err := s.find(ctx, p, values)
		if err != nil {
			return err
		}
		for value, key := range found {
			asked[value] = append(asked[value], key)
		}
	}
	for value, keys := range asked {
		switch name := l.fields[0].field.Name; {
		case len(keys) == 0:
			l.answers[value] = fmt.Sprintf("with %s %s", name, value)
		case len(keys) > 1 || keys[0] == "":
			l.answers[value] = fmt.Sprintf("that alone has %s %s (several rows have it)", name, value)
		default:
			l.answers[value] = keys[0]
		}
	}
	for _, row := range rows {
		if v := &row.Values()[l.at]; !v.IsBlank() {
			*v = sobject.Text(l.answers[v.Text()])
		}
	}
	return nil
}
