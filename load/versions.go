package load

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/sobject"
)

// A document has no insert of its own: the org makes it with the first of its versions. So it has no
// place in the ID map either, and is found through the versions that the source gives it.

// version is one of a document's versions in the source, and what has become of it.
type version struct {
	key    string
	number int64
	match.Parent
}

// document is the versions of one, oldest first.
type document struct {
	versions []version
	// id is empty until one of them is in the target.
	id sobject.ID
}

// versioned reports whether the rows are versions, and say of which document.
func (s *Shape) versioned() bool {
	return s.rules.File != nil && s.rules.File.Version != "" && slices.Contains(s.fields, s.rules.Twin.Field) && s.object.Operation != anyOperation
}

// versionTurns gives each document's versions a turn each, oldest first.
func (w *Writer) versionTurns(tasks []task) [][]task {
	number := func(t task) int64 { n, _ := t.record.Get(w.shape.rules.File.Version).Int(); return n }
	slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(number(a), number(b)) })
	turns, seen := map[int][]task{}, map[sobject.Value]int{}
	for _, t := range tasks {
		of := t.record.Get(w.shape.rules.Twin.Field)
		if turns[seen[of]] = append(turns[seen[of]], t); !of.IsBlank() {
			seen[of]++
		}
	}
	return inOrder(turns)
}

// documents looks up documents by their source keys. Where the source's versions name no
// document, each is one, under its own key.
func (w *Writer) documents(ctx context.Context, maker string, keys []string) (map[string]*document, error) {
	documents, err := w.versionsOf(ctx, maker, keys)
	if err != nil {
		return nil, err
	}
	var versionKeys, ids []string
	for _, d := range documents {
		for _, v := range d.versions {
			versionKeys = append(versionKeys, v.key)
		}
	}
	field := standard.Of(maker).Twin.Field
	parents, err := w.search(ctx, &sobject.Field{Name: field, Type: sobject.TypeReference, ReferenceTo: []string{maker}}, versionKeys)
	if err != nil {
		return nil, err
	}
	made := map[sobject.ID]sobject.ID{}
	for _, parent := range parents {
		if match.Imaginary(parent.ID) {
			made[parent.ID] = parent.ID
		} else if parent.Standing == match.Found {
			ids = append(ids, string(parent.ID))
		}
	}
	for row, err := range extract.Rows(ctx, w.reading, extract.Query{Object: maker, Fields: []string{field}, In: extract.OneOf("Id", ids...)}) {
		if err != nil {
			return nil, err
		}
		made[sobject.ID(row.Key)] = sobject.ID(row.Values()[0].Text())
	}
	for _, d := range documents {
		for i := range d.versions {
			v := &d.versions[i]
			if v.Parent = parents[v.key]; v.Standing == match.Found && made[v.ID] == "" {
				v.Parent = match.Parent{Standing: match.Failed, Reason: "was deleted in the target"}
			}
			d.id = cmp.Or(d.id, made[v.ID])
		}
	}
	return documents, nil
}

func (w *Writer) versionsOf(ctx context.Context, maker string, keys []string) (map[string]*document, error) {
	known, scope := standard.Of(maker), w.scopeOf(maker)
	field, number := scope.origin(known.Twin.Field), scope.origin(known.File.Version)
	documents := make(map[string]*document, len(keys))
	if w.opts.Source != nil && field != "" && (scope.Origin != nil || w.parents.FromOrg()) {
		query := extract.Query{Object: scope.Query.Object, Fields: match.Union([]string{field}, cmp.Or(number, field)), In: extract.OneOf(field, keys...)}
		for row, err := range extract.Rows(ctx, w.opts.Source, query) {
			if err != nil {
				return nil, err
			}
			key := row.Values()[0].Text()
			documents[key] = cmp.Or(documents[key], &document{})
			n, _ := row.Get(number).Int() // with none, they keep no order
			documents[key].versions = append(documents[key].versions, version{key: row.Key, number: n})
		}
	}
	for _, key := range keys {
		documents[key] = cmp.Or(documents[key], &document{versions: []version{{key: key}}})
		slices.SortFunc(documents[key].versions, func(a, b version) int { return cmp.Compare(a.number, b.number) })
	}
	return documents, nil
}

// searchDocuments is [Writer.search] for a lookup to documents.
func (w *Writer) searchDocuments(ctx context.Context, field *sobject.Field, maker string, keys []string) (map[string]match.Parent, error) {
	documents, err := w.documents(ctx, maker, keys)
	if err != nil {
		return nil, err
	}
	parents, err := w.documentsByID(ctx, field, documents)
	if err != nil {
		return nil, err
	}
	for key, d := range documents {
		if d.id != "" {
			parents[key] = match.Parent{Standing: match.Found, ID: d.id}
		} else if parents[key].Standing != match.Found {
			parents[key] = slices.MaxFunc(d.versions, func(a, b version) int { return cmp.Compare(a.Standing, b.Standing) }).Parent
		}
	}
	return parents, nil
}

// documentsByID finds those of the documents with no version in the target whose key is an ID there.
// An org's own are its to copy, even where a sandbox shares their IDs.
func (w *Writer) documentsByID(ctx context.Context, field *sobject.Field, documents map[string]*document) (map[string]match.Parent, error) {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(documents)), func(key string) bool { return documents[key].id != "" })
	if len(keys) == 0 || w.parents.FromOrg() && w.shape.versioned() {
		return map[string]match.Parent{}, nil
	}
	return w.parents.Find(ctx, w.name(), field, keys)
}

// join points each version at its document, if that is in the target. The version inserted
// last is the one that people see, so none may overtake another.
func (w *Writer) join(ctx context.Context, tasks []task) error {
	if !w.shape.versioned() {
		return nil
	}
	column := w.layout.Index(w.shape.rules.Twin.Field)
	keys := map[string]bool{}
	for i := range tasks {
		keys[tasks[i].record.Values()[column].Text()] = true
	}
	delete(keys, "")
	documents, err := w.documents(ctx, w.name(), slices.Collect(maps.Keys(keys)))
	if err != nil {
		return err
	}
	existing, err := w.documentsByID(ctx, w.target.Columns.Fields[column], documents)
	if err != nil {
		return err
	}
	for i := range tasks {
		t := &tasks[i]
		value := &t.record.Values()[column]
		key := value.Text()
		if *value = (sobject.Value{}); key == "" {
			continue
		} else if t.now.Key != "" {
			t.record.Set(w.shape.rules.File.FirstOnly, sobject.Value{})
			t.record.Set(w.shape.rules.File.LaterOnly, sobject.Value{})
			continue
		}
		unfit := w.shape.rules.File.LaterOnly
		if id := cmp.Or(documents[key].id, existing[key].ID); id != "" {
			*value, unfit = id.Value(), w.shape.rules.File.FirstOnly
		}
		t.record.Set(unfit, sobject.Value{})
		documents[key].keepOrder(t)
	}
	return nil
}

func (d *document) keepOrder(t *task) {
	own := slices.IndexFunc(d.versions, func(v version) bool { return v.key == t.record.Key })
	for _, v := range d.versions {
		switch {
		case own < 0:
		case v.number > d.versions[own].number && v.Standing == match.Found:
			t.block(Rejected, CodeInvalidRow, "the later version "+v.key+" is in the target already, and this one would replace it")
		case v.number < d.versions[own].number && v.Standing >= match.Late:
			t.block(Held, CodeParentWaiting, "the earlier version "+v.key+" "+v.Reason)
		}
	}
}

// scopeOf returns how an object's rows are taken from the source.
func (l *Loader) scopeOf(object string) Scope {
	scope := Scope{Object: Object{Name: object}}
	if i := slices.IndexFunc(l.opts.Scope, func(s Scope) bool { return strings.EqualFold(s.Object.Name, object) }); i >= 0 {
		scope = l.opts.Scope[i]
	}
	scope.Query.Object = cmp.Or(scope.Query.Object, object)
	return scope
}

func (s Scope) origin(field string) string {
	if s.Origin == nil {
		return field
	}
	return s.Origin(field)
}
