package load

import (
	"context"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// eachDoomed gives do the target's rows that are to be deleted, a page at a time, with some fields.
func (u *undoer) eachDoomed(ctx context.Context, w *Writer, fields []string, do func(map[string]sobject.Record) error) error {
	reader, err := w.reader(fields)
	if err != nil {
		return err
	}
	_, pages, err := u.log.Doomed(ctx, w.name())
	if err != nil {
		return err
	}
	for ids, err := range pages {
		var rows map[string]sobject.Record
		if err == nil {
			rows, err = reader.Live(ctx, ids)
		}
		if err == nil {
			err = do(rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findResting logs the rows that rest on one which is to be deleted, as a product's other prices
// do on its standard one.
func (u *undoer) findResting(ctx context.Context, w *Writer) error {
	first := w.shape.rules.First
	if first == nil || first.Shares == nil {
		return nil
	}
	mark, err := w.firstMark(ctx)
	if err != nil {
		return err
	}
	others, err := w.reader(match.Existing(w.shape.schema, first.Shares...))
	if err != nil {
		return err
	}
	others.Key = match.Key{Fields: others.Columns.Fields}
	return u.eachDoomed(ctx, w, append(others.Key.Names(), first.Field), func(rows map[string]sobject.Record) error {
		var bases []sobject.Record
		for _, row := range rows {
			if row.Get(first.Field) == mark {
				bases = append(bases, row)
			}
		}
		resting, err := others.ByKey(ctx, bases)
		if err != nil {
			return err
		}
		var attachments []Attachment
		for _, base := range bases {
			for _, row := range resting[others.Key.OfTarget(base)] {
				attachments = append(attachments, Attachment{Object: w.name(), Field: first.Shares[0], Child: sobject.ID(row.Key), Parent: sobject.ID(base.Key), Binding: true})
			}
		}
		_, err = u.log.Attach(ctx, attachments)
		return err
	})
}

// findFreezing logs the activated parents of rows that are to be deleted. Such a row can go only if
// its parent does.
func (u *undoer) findFreezing(ctx context.Context, w *Writer) error {
	lookup, err := w.shape.schema.Field(w.shape.rules.FrozenBy)
	if err != nil {
		return nil //nolint:nilerr // most objects have no such lookup
	}
	schema, err := w.conn.Describe(ctx, lookup.ReferenceTo[0])
	if err != nil {
		return err
	}
	drafts, err := w.draftsOf(ctx, schema)
	if err != nil {
		return err
	}
	return u.eachDoomed(ctx, w, []string{lookup.Name}, func(rows map[string]sobject.Record) error {
		in, children := extract.OneOf("Id"), map[string][]sobject.ID{}
		for id, row := range rows {
			parent := row.Values()[0].Text()
			in.Values.Add(parent)
			children[parent] = append(children[parent], sobject.ID(id))
		}
		var attachments []Attachment
		for parent, err := range extract.Rows(ctx, w.reading, extract.Query{Object: schema.Name, Fields: []string{drafts.Field}, In: in}) {
			if err != nil {
				return err
			}
			for _, id := range children[parent.Key] {
				if drafts.active(parent) {
					attachments = append(attachments, Attachment{Object: schema.Name, Field: drafts.Field, Child: sobject.ID(parent.Key), Parent: id})
				}
			}
		}
		_, err := u.log.Attach(ctx, attachments)
		return err
	})
}

// deactivate returns to draft the rows that are to be deleted.
func (u *undoer) deactivate(ctx context.Context, w *Writer) error {
	if w.drafts == nil {
		return nil
	}
	return u.eachDoomed(ctx, w, []string{w.drafts.Field}, func(rows map[string]sobject.Record) error {
		var active []Attachment
		for id, row := range rows {
			if w.drafts.active(row) {
				active = append(active, Attachment{Child: sobject.ID(id), Field: w.drafts.Field})
			}
		}
		return w.set(ctx, active, w.drafts.statuses[0])
	})
}

// remove deletes the rows of entries, and gives each entry its outcome.
func (w *Writer) remove(ctx context.Context, entries []Entry) error {
	rules := &w.shape.rules
	byTwin := rules.Twin != nil && !w.shape.schema.Deletable
	if !byTwin && !rules.MadeByOrg {
		var writes outbox
		for i := range entries {
			writes.add(w.removal(&entries[i], org.Delete))
		}
		return w.sendAll(ctx, writes)
	}
	// These rows may have gone with another, and left nothing in the bin to say so.
	by := "Id"
	if byTwin {
		by = rules.Twin.Field
	}
	open := make([]*Entry, len(entries))
	for i := range entries {
		open[i] = &entries[i]
	}
	for len(open) > 0 {
		var err error
		if open, err = w.removeBy(ctx, by, open); err != nil {
			return err
		}
	}
	return nil
}

// removeBy deletes what a field of each row names, and returns the rows that name the same as
// an earlier one, and so are still to be looked at.
func (w *Writer) removeBy(ctx context.Context, field string, entries []*Entry) (rest []*Entry, err error) {
	reader, err := w.reader([]string{field})
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = string(e.ID)
	}
	rows, err := reader.Live(ctx, ids)
	if err != nil {
		return nil, err
	}
	var gone []Entry
	var writes outbox
	named := map[sobject.Value]bool{}
	for i, e := range entries {
		switch row, exists := rows[ids[i]]; {
		case !exists:
			*e = e.forgotten()
			gone = append(gone, *e)
		case named[row.Values()[0]]:
			rest = append(rest, e)
		default:
			write := w.removal(e, org.Delete)
			write.record.Values()[0], named[row.Values()[0]] = row.Values()[0], true
			if field != "Id" {
				write.twin = w.shape.rules.Twin.Object
			}
			writes.add(write)
		}
	}
	if err := w.commit(ctx, gone, nil); err != nil {
		return nil, err
	}
	return rest, w.sendAll(ctx, writes)
}

// forgotten returns the entry of a row that has gone with no write of its own.
func (e *Entry) forgotten() Entry {
	return Entry{Key: e.Key, Outcome: Deleted, Slot: e.Slot, Job: e.Job, Remade: true}
}
