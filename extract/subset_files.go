package extract

import (
	"context"
	"strings"

	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/sobject"
)

// parentField returns the lookup that [ChildrenOf] names. A file has none to its records, so
// that of its links will do; links then names their object.
func (s *subset) parentField(ctx context.Context, schema *sobject.Schema, name string) (field *sobject.Field, links string, err error) {
	if file := standard.Of(schema.Name).File; file != nil && file.Links != "" && strings.EqualFold(name, file.LinkedTo) {
		if schema, err = s.source.Describe(ctx, file.Links); err != nil {
			return nil, "", err
		}
		links = schema.Name
	}
	field, err = schema.Field(name)
	return field, links, err
}

// childrenOf returns a source of the part's rows under some parents. For files, those are
// all the versions of each linked document.
func (s *subset) childrenOf(ctx context.Context, p *part, d *descent, parents *KeySet) (Source, error) {
	if d.links == "" {
		return Among(s.source, d.field, parents), nil
	}
	document := standard.Of(p.Object).Twin.Field
	documents, err := s.column(ctx, Query{Object: d.links}, d.field, parents, document)
	return Among(s.source, document, documents), err
}
