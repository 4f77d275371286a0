package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/guarded"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/internal/page"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// relation is a lookup by which someone could have attached a row to one of an object's.
type relation struct {
	schema  *sobject.Schema
	field   *sobject.Field
	binding bool
	// makers, if the lookup is to twins, holds the row that stands for each.
	makers map[sobject.ID]sobject.ID
}

func (r relation) query() extract.Query {
	query, known := extract.Query{Object: r.schema.Name, Fields: []string{r.field.Name}, Where: r.field.Name + " != null"}, standard.Of(r.schema.Name)
	if known.Given != nil && r.schema.Has(known.Given.Flag) {
		query.Where += " AND " + known.Given.Flag + " = false"
	}
	if r.ofLinks() {
		query.Fields = match.Union(query.Fields, append([]string{"ShareType"}, known.Key...)...)
	} else if known.SideEffect {
		query.Fields = append(query.Fields, match.Existing(r.schema, match.StampedAt, match.ModifiedBy)...)
	}
	return query
}

// unlessBarred passes over the refusal to query one of the org's own objects. Some can be queried
// only by their parent, and some not even so.
func (r relation) unlessBarred(err error) error {
	if refused(err) && !r.schema.Createable && !r.schema.Custom {
		return nil
	}
	return err
}

// anyRelation calls do for an object's relations, a few at once, and reports whether it was true of
// any. That this user may not write a child says nothing of who else may.
func (l *Loader) anyRelation(ctx context.Context, parent *sobject.Schema, do func(context.Context, relation) (bool, error)) (bool, error) {
	var some atomic.Bool
	group, ctx := guarded.WithContext(ctx)
	group.SetLimit(6)
	for _, child := range parent.ChildRelationships {
		if standard.Of(child.Object).MadeByOrg {
			continue
		}
		group.Go(func() (err error) {
			r := relation{binding: child.CascadeDelete || child.RestrictedDelete}
			if r.schema, err = l.conn.Describe(ctx, child.Object); err == nil && r.schema.Queryable {
				r.field, err = r.schema.Field(child.Field)
			}
			// The org works out a read-only lookup on an object that can be written.
			if r.field != nil && (r.binding || r.field.Writable() || r.field.Custom || !r.schema.Createable) {
				r.binding = r.binding || !r.field.Nillable
				var yes bool
				if yes, err = do(ctx, r); yes {
					some.Store(true)
				}
			}
			if err != nil {
				return fmt.Errorf("look for rows attached by %s.%s: %w", child.Object, child.Field, err)
			}
			return nil
		})
	}
	err := group.Wait()
	return some.Load(), err
}

// findAttached logs every row in the target that points at one which is to be
// deleted. If it cannot tell, nothing is deleted.
func (u *undoer) findAttached(ctx context.Context, w *Writer) error {
	parents, _, err := u.log.Doomed(ctx, w.name())
	if err != nil || parents == 0 {
		return err
	}
	_, err = w.anyRelation(ctx, w.shape.schema, func(ctx context.Context, r relation) (_ bool, err error) {
		if query := r.query(); standard.Of(r.schema.Name).ListedBy == "" {
			query.Rows, err = w.reading.Count(ctx, query)
			switch {
			case err != nil && !refused(err), err == nil && query.Rows == 0:
				return false, err
			case err == nil && match.WorthScanning(query.Rows, parents):
				_, err = u.attach(ctx, w, r, query)
				return false, err
			}
		}
		return false, r.unlessBarred(u.attachByParent(ctx, w, r))
	})
	return err
}

func (u *undoer) attachByParent(ctx context.Context, w *Writer, r relation) error {
	_, pages, err := u.log.Doomed(ctx, w.name())
	if err != nil {
		return err
	}
	query := r.query()
	for ids, err := range pages {
		if query.In = extract.OneOf(r.field.Name, ids...); err == nil {
			_, err = u.attach(ctx, w, r, query)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// attachedLately logs the rows that have been attached since Undo began and that a
// deletion would take along, and reports whether there are any.
func (u *undoer) attachedLately(ctx context.Context, w *Writer, entries []Entry) (bool, error) {
	return w.anyRelation(ctx, w.shape.schema, func(ctx context.Context, r relation) (bool, error) {
		if !r.binding || !r.schema.Has(match.StampedAt) {
			return false, nil
		}
		query := r.query()
		query.Since, query.Rows = u.began, 1
		var early int64
		if standard.Of(r.schema.Name).ListedBy == "" {
			var err error
			if early, err = u.attach(ctx, w, r, query); !refused(err) {
				return early > 0, err
			}
		}
		query.In = extract.OneOf(r.field.Name, idsOf(entries)...)
		n, err := u.attach(ctx, w, r, query)
		return early+n > 0, r.unlessBarred(err)
	})
}

func refused(err error) bool {
	refusal, ok := errors.AsType[*org.Error](err)
	return ok && refusal.Status == http.StatusBadRequest && !errors.Is(err, org.ErrQuota)
}

func (u *undoer) attach(ctx context.Context, w *Writer, r relation, query extract.Query) (added int64, err error) {
	for records, err := range page.Records(extract.Rows(ctx, w.reading, query), MaxJobRows, MaxJobBytes) {
		if err == nil {
			records, err = u.withoutSideEffects(ctx, w, r, records)
		}
		if err != nil {
			return added, err
		}
		attachments := make([]Attachment, len(records))
		for i, row := range records {
			parent := sobject.ID(row.Values()[0].Text())
			attachments[i] = Attachment{
				Object: r.schema.Name, Field: r.field.Name, Child: sobject.ID(row.Key), Parent: cmp.Or(r.makers[parent], parent), Binding: r.binding,
			}
		}
		n, err := u.log.Attach(ctx, attachments)
		if err != nil {
			return 0, err
		}
		added += n
	}
	return added, nil
}

// withoutSideEffects leaves out the rows that the org made along with the run's own, such as an
// opportunity's primary contact role.
func (u *undoer) withoutSideEffects(ctx context.Context, w *Writer, r relation, rows []sobject.Record) ([]sobject.Record, error) {
	if !standard.Of(r.schema.Name).SideEffect {
		return rows, nil
	}
	loaded, err := w.journal.Owners(ctx, r.schema.Name, keysOf(rows))
	if err == nil && r.ofLinks() {
		return u.withoutOrgsLinks(ctx, w, r, rows, loaded)
	}
	return slices.DeleteFunc(rows, func(row sobject.Record) bool {
		at, unstamped := row.Get(match.StampedAt).DateTime()
		by := row.Get(match.ModifiedBy)
		return loaded[row.Key].CreatedIn == 0 && unstamped == nil && u.Writing(at) && (by.IsAbsent() || by == w.conn.Info().UserID.Value())
	}), err
}
