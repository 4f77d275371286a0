package load

import (
	"context"
	"maps"
	"slices"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/sobject"
)

// findAttachedToTwins logs what points at the rows that the org made with those to be deleted, such
// as a person account's contact, as if it pointed at those.
func (u *undoer) findAttachedToTwins(ctx context.Context, w *Writer) error {
	if twin := w.shape.rules.Twin; twin == nil || !w.shape.schema.Has(twin.Field) {
		return nil
	}
	return u.eachDoomed(ctx, w, []string{w.shape.rules.Twin.Field}, func(rows map[string]sobject.Record) error {
		_, err := u.attachToTwins(ctx, w, rows, false)
		return err
	})
}

// attachedToTwinsLately does the same for a page of rows, and what has changed since Undo began.
func (u *undoer) attachedToTwinsLately(ctx context.Context, w *Writer, entries []Entry) (bool, error) {
	twin := w.shape.rules.Twin
	if twin == nil || !w.shape.schema.Has(twin.Field) {
		return false, nil
	}
	reader, err := w.reader([]string{twin.Field})
	if err != nil {
		return false, err
	}
	rows, err := reader.Live(ctx, idsOf(entries))
	if err != nil {
		return false, err
	}
	return u.attachToTwins(ctx, w, rows, true)
}

func (u *undoer) attachToTwins(ctx context.Context, w *Writer, rows map[string]sobject.Record, lately bool) (added bool, err error) {
	// Where rows share a twin, one stands for it, and the others stay if that does.
	makers := map[sobject.ID]sobject.ID{}
	var siblings []Attachment
	twins := &extract.KeySet{}
	for _, id := range slices.Sorted(maps.Keys(rows)) {
		switch twin := sobject.ID(rows[id].Values()[0].Text()); {
		case twin == "":
		case makers[twin] == "":
			makers[twin] = sobject.ID(id)
			twins.Add(string(twin))
		default:
			siblings = append(siblings, Attachment{Object: w.name(), Field: w.shape.rules.Twin.Field, Child: makers[twin], Parent: sobject.ID(id)})
		}
	}
	if _, err := u.log.Attach(ctx, siblings); err != nil || len(makers) == 0 {
		return false, err
	}
	schema, err := w.conn.Describe(ctx, w.shape.rules.Twin.Object)
	if err != nil {
		return false, err
	}
	return w.anyRelation(ctx, schema, func(ctx context.Context, r relation) (bool, error) {
		r.makers, r.binding = makers, r.binding && r.schema.Name != w.name()
		query := r.query()
		if query.In = (&extract.In{Field: r.field.Name, Values: twins}); lately && r.schema.Has(match.StampedAt) {
			query.Since = u.began
		}
		n, err := u.attach(ctx, w, r, query)
		return n > 0, r.unlessBarred(err)
	})
}

func idsOf(entries []Entry) []string {
	ids := make([]string, len(entries))
	for i := range entries {
		ids[i] = string(entries[i].ID)
	}
	return ids
}
