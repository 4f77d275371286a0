package sfmove

import (
	"context"

	"github.com/sfmove/sfmove/extract"
)

// newFileBytes returns how much larger an object's files are in the source than in the target.
func (m *Migration) newFileBytes(ctx context.Context, o *object, inTarget extract.Query, existing int64) (int64, error) {
	file := o.known.File
	if file == nil || !o.load.Operation.Inserts() || o.query.Rows <= existing || o.mapper.Origin(file.Size) == "" {
		return 0, nil
	}
	sum := func(source extract.Source, query extract.Query, field string) (total int64, _ error) {
		query.Fields = []string{field}
		for row, err := range extract.Rows(ctx, source, query) {
			if err != nil {
				return 0, err
			}
			if size, err := row.Values()[0].Int(); err == nil && size <= file.MaxBytes {
				total += size
			}
		}
		return total, nil
	}
	wanted, err := sum(m.source, o.query, o.mapper.Origin(file.Size))
	if err != nil {
		return 0, err
	}
	there, err := sum(extract.Org(m.target), inTarget, file.Size)
	return max(wanted-there, 0), err
}
