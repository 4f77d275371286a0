package verify

import (
	"fmt"
	"iter"
	"slices"

	"github.com/sfmove/sfmove/sobject"
)

// ExactDistinct is how many distinct values of a field a [Profile] counts exactly.
// Past it the count is an estimate, with a standard error of about 2%.
const ExactDistinct = 2000

// ProfileOptions adjusts [ProfileRows]. The zero value profiles every field in full.
type ProfileOptions struct {
	// Fields lists the fields to profile. The default is all that are neither compound
	// nor binary.
	Fields []string
	// CountsOnly lists fields whose values, lengths and range must stay out of the profile.
	CountsOnly []string
}

// Profile says what the rows of one object hold. It prints as a table and encodes as JSON.
type Profile struct {
	Object string         `json:"object"`
	Rows   int64          `json:"rows"`
	Fields []FieldProfile `json:"fields"`
}

// FieldProfile says what one field holds.
type FieldProfile struct {
	Name string       `json:"name"`
	Type sobject.Type `json:"type"`

	// Filled, Null and Absent add up to the rows. Unfit counts the filled values
	// that fail [sobject.Field.Check].
	Filled int64 `json:"filled"`
	Null   int64 `json:"null"`
	Absent int64 `json:"absent"`
	Unfit  int64 `json:"unfit"`

	// Distinct counts the different filled values, in their canonical spelling. Letter
	// case counts. It is an estimate when there are more than [ExactDistinct].
	Distinct          int64 `json:"distinct"`
	DistinctEstimated bool  `json:"distinctEstimated,omitzero"`

	// CountsOnly says that all which follows was left out.
	CountsOnly bool `json:"countsOnly,omitzero"`

	// Shortest and Longest are the lengths of text, in characters.
	Shortest int `json:"shortest,omitzero"`
	Longest  int `json:"longest,omitzero"`
	// Min and Max are the exact range of the numbers, dates or times that can be read
	// as such, whether or not they fit.
	Min string `json:"min,omitzero"`
	Max string `json:"max,omitzero"`

	// Commonest holds up to ten values of a picklist or checkbox, commonest first. Each
	// choice of a multi-select picklist counts by itself. If there are more than 250
	// values, CommonestEstimated is set: each count can then be low by one for every 250
	// values seen.
	Commonest          []ValueCount `json:"commonest,omitzero"`
	CommonestEstimated bool         `json:"commonestEstimated,omitzero"`
}

// ValueCount is a value and the number of rows that have it.
type ValueCount struct {
	Value string `json:"value"`
	Rows  int64  `json:"rows"`
}

// ProfileRows reads rows once, in memory that depends only on the number of fields.
// The rows can differ in layout. An error from them ends the profile.
func ProfileRows(rows iter.Seq2[sobject.Record, error], schema *sobject.Schema, opts ProfileOptions) (*Profile, error) {
	profile, err := profileRows(rows, schema, opts)
	if err != nil {
		return nil, fmt.Errorf("profile %s: %w", schema.Name, err)
	}
	return profile, nil
}

func profileRows(rows iter.Seq2[sobject.Record, error], schema *sobject.Schema, opts ProfileOptions) (*Profile, error) {
	columns, err := newColumns(schema, opts)
	if err != nil {
		return nil, err
	}
	profile := &Profile{Object: schema.Name}
	var layout *sobject.Layout
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		if profile.Rows++; profile.Rows == 1 || row.Layout() != layout {
			layout = row.Layout()
			for _, c := range columns {
				c.at = layout.Index(c.Name)
			}
		}
		values := row.Values()
		for _, c := range columns {
			if c.at < 0 {
				c.Absent++
			} else {
				c.add(values[c.at])
			}
		}
	}
	for _, c := range columns {
		profile.Fields = append(profile.Fields, c.profile())
	}
	return profile, nil
}

func newColumns(schema *sobject.Schema, opts ProfileOptions) ([]*column, error) {
	fields, err := fieldsNamed(schema, opts.Fields)
	if err != nil {
		return nil, err
	}
	secret, err := fieldsNamed(schema, opts.CountsOnly)
	if err != nil {
		return nil, err
	}
	if len(fields) == 0 {
		for i := range schema.Fields {
			if f := &schema.Fields[i]; !f.Type.IsCompound() && f.Type != sobject.TypeBase64 {
				fields = append(fields, f)
			}
		}
	}
	columns := make([]*column, len(fields))
	for i, f := range fields {
		columns[i] = &column{field: f, Name: f.Name, Type: f.Type, CountsOnly: slices.Contains(secret, f)}
	}
	return columns, nil
}

func fieldsNamed(schema *sobject.Schema, names []string) (fields []*sobject.Field, err error) {
	fields = make([]*sobject.Field, len(names))
	for i, name := range names {
		if fields[i], err = schema.Field(name); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// Shared counts the rows that have a value in common with another row.
type Shared struct {
	// Groups is how many values are shared, and Rows how many rows have one of them.
	Groups int64 `json:"groups"`
	Rows   int64 `json:"rows"`
	// Examples holds up to three source keys of each of the five largest groups.
	Examples [][]string `json:"examples,omitzero"`
}
