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
func (o *object) chooseLinks(ctx context.Context) error {
	files, document := o.broughtBy, o.broughtBy.known.Twin.Field
	documents, err := extract.Distinct(ctx, files.from, extract.Query{Object: files.source.Name}, document)
	if err != nil {
		return err
	}
	keys, err := extract.Distinct(ctx, extract.Among(o.from, document, documents), extract.Query{Object: o.source.Name}, "Id")
	o.choose(keys)
	return err
}
