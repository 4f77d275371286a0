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

// childrenOf returns what finds the part's rows under some parents. For files, those are
// all the versions of each linked document.
func (s *subset) childrenOf(ctx context.Context, p *part, d *descent, parents *KeySet) (*In, error) {
	in := In{d.field, parents}
	if d.links == "" {
		return &in, nil
	}
	document := standard.Of(p.Object).Twin.Field
	documents, err := s.column(ctx, d.links, document, in, "")
	return &In{document, documents}, err
}
