package sfmove

import (
	"context"

	"github.com/sfmove/sfmove/extract"
)

// linksSomeFiles reports whether an object is the unlisted links of a subset of files. They are
// chosen last, so that a shared file does not bring in every record that has it.
func (o *object) linksSomeFiles() bool {
	return o.broughtBy != nil && o.broughtBy.known.File != nil && o.scope.Partial()
}

// chooseLinks gives such an object the keys of the chosen files' links.
func (m *Migration) chooseLinks(ctx context.Context, links *object) error {
	files, document := links.broughtBy, links.broughtBy.known.Twin.Field
	documents, err := extract.Distinct(ctx, m.source, extract.Query{Object: files.source.Name, In: files.query.In}, document)
	if err != nil {
		return err
	}
	keys, err := extract.Distinct(ctx, m.source, extract.Query{Object: links.source.Name, In: &extract.In{Field: document, Values: documents}}, "Id")
	links.choose(keys)
	return err
}
