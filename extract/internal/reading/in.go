package reading

import (
	"iter"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/sobject"
)

// Comparison is how an In sets its values against rows. The zero Comparison is that of their keys.
type Comparison struct{ field *sobject.Field }

// Compare returns the comparison of a field. The field Id stands for a record's Key, whether
// or not the schema has it.
func Compare(schema *sobject.Schema, field string) (c Comparison, err error) {
	if !strings.EqualFold(field, IDField) {
		c.field, err = schema.Field(field)
	}
	return c, err
}

// Wanted yields what [Comparison.Of] gives for the rows that match the values.
func (c Comparison) Wanted(values iter.Seq[string]) iter.Seq[string] {
	return func(yield func(string) bool) {
		values(func(v string) bool { return IsBlank(v) || yield(c.fold(v)) })
	}
}

// Of returns the text by which a row is compared.
func (c Comparison) Of(r sobject.Record) string {
	if c.field == nil {
		return c.fold(r.Key)
	}
	return c.fold(r.Get(c.field.Name).Text())
}

func (c Comparison) fold(text string) string {
	if c.field == nil {
		return LongID(text)
	}
	return c.field.Fold(sobject.Text(text))
}

// Matcher returns the test for an In of the field and values.
func Matcher(schema *sobject.Schema, field string, values []string) (func(sobject.Record) bool, error) {
	by, err := Compare(schema, field)
	if err != nil {
		return nil, err
	}
	wanted := make(map[string]bool, len(values))
	for v := range by.Wanted(slices.Values(values)) {
		wanted[v] = true
	}
	return func(r sobject.Record) bool { return wanted[by.Of(r)] }, nil
}
