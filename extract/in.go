package extract

import (
	"strings"

	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/sobject"
)

// In selects the rows whose field holds one of any number of values, compared
// as [sobject.Field.Fold] does. The values are data, and are safe to take from
// anywhere. One that is blank, or that the field's type cannot hold, matches
// nothing, and so does an empty set. The set must not change once it has been used.
type In struct {
	Field  string
	Values *KeySet
}

// OneOf returns the In of a field and some values.
func OneOf(field string, values ...string) *In {
	in := &In{Field: field, Values: &KeySet{}}
	for _, v := range values {
		in.Values.Add(v)
	}
	return in
}

// Matcher returns the test of a row, for a source that has to look at each. The field Id
// stands for a record's Key, whether or not the schema has it. A nil In matches every row.
func (in *In) Matcher(schema *sobject.Schema) (func(sobject.Record) bool, error) {
	if in == nil {
		return func(sobject.Record) bool { return true }, nil
	}
	fold, of := reading.LongID, func(r sobject.Record) string { return r.Key }
	if !strings.EqualFold(in.Field, reading.IDField) {
		f, err := schema.Field(in.Field)
		if err != nil {
			return nil, err
		}
		fold = func(s string) string { return f.Fold(sobject.Text(s)) }
		of = func(r sobject.Record) string { return r.Get(f.Name).Text() }
	}
	values, respelt := in.Values, &KeySet{} // mostly none are, so they are not held twice
	for v := range values.All() {
		if folded := fold(v); folded != v && !reading.IsBlank(v) {
			respelt.Add(folded)
		}
	}
	return func(r sobject.Record) bool {
		folded := fold(of(r))
		return respelt.Has(folded) || values.Has(folded) && !reading.IsBlank(folded)
	}, nil
}
