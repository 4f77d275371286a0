package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// decider compares the rows of one batch with the target. It sends nothing.
type decider struct {
	*Writer
	marks *match.History
	lost  []map[string]loss
	// lock is that of the last write. It is a copy, so as not to keep a row's text.
	lock string
}

// decide returns the write that a row needs. If it needs none, or can have none,
// decide sets its outcome and returns nil.
func (d *decider) decide(t *task) *write {
	e, operation, exists := t.entry, d.shape.object.Operation, t.now.Key != ""
	if exists && t.now.Key != string(e.ID) {
		if operation == Insert && e.TriedIn == 0 {
			e.set(Rejected, CodeExists, "the key is in the target already, on "+t.now.Key)
			return nil
		}
		d.adopt(t)
	}
	for _, column := range d.shape.rules.consulted {
		t.record.Values()[column] = sobject.Value{}
	}
	d.drafts.postpone(t)
	switch {
	case exists && (operation == Reference || (operation == Insert || operation == InsertMissing) && e.CreatedIn != d.opts.Run && !t.unfinished):
		e.Links, e.Blank, e.Replaced = nil, nil, nil
		e.set(Unchanged, CodeLeftAlone, "the row exists, and the operation is "+operation.String())
	case t.blocked.Outcome != "":
		e.set(t.blocked.Outcome, t.blocked.Code, t.blocked.Reason)
	case operation.Deletes() && d.shape.given(t.now):
		e.ID = ""
		e.set(Filtered, CodeMadeByOrg, d.shape.rules.Given.Reason+", and only the org deletes it")
	case len(t.edited) > 0 && !d.opts.Overwrite:
		e.conflict(t.edited)
	case exists && operation.Deletes():
		return d.removal(e, operation.deletion())
	case exists:
		return d.update(t)
	case operation.Deletes() && e.WrittenIn == d.opts.Run:
		e.set(Deleted, "", "")
	case operation.Deletes(), operation == Reference:
		e.set(Filtered, CodeNotFound, "the row is not in the target")
	case t.given:
		d.notGiven(t)
	case operation == Update && !e.Gone:
		e.set(Rejected, CodeNotFound, "the row is not in the target")
	case e.Blocked:
		e.set(Unknown, CodeNoAnswer, e.Reason)
	case e.Gone && (operation == Update || !d.opts.Overwrite && !d.lostParent(t)):
		e.set(Conflict, CodeGone, fmt.Sprintf("%s was deleted in the target", e.ID))
	default:
		return d.insert(t)
	}
	return nil
}

// adopt ties an entry to a target row that was found by its key. If an insert of
// the row went unanswered, this is the row that it made.
func (d *decider) adopt(t *task) {
	e := t.entry
	*e = Entry{
		Key: e.Key, ID: sobject.ID(t.now.Key),
		Slot: e.Slot, Job: e.Job, CreatedIn: e.TriedIn, WrittenIn: e.TriedIn,
	}
}

func (d *decider) lostParent(t *task) bool {
	for n := range d.lost {
		if d.lost[n][t.parents[n]] == rowLost {
			return true
		}
	}
	return false
}

func (d *decider) insert(t *task) *write {
	e, values := t.entry, t.record.Values()
	if reason := d.shape.refusal(t.record); reason != "" {
		e.set(Rejected, CodeInvalidRow, reason)
		return nil
	}
	d.marks.Load(nil, nil)
	size := d.shape.fileSize(t.record)
	for i, f := range d.target.Columns.Fields {
		v := cmp.Or(d.shape.stamps[i], writable(f, values[i]))
		if values[i] = v; !f.Writable() {
			values[i] = sobject.Value{} // the org works it out, and should agree
		} else if !f.Createable {
			if values[i] = (sobject.Value{}); !match.Empty(f, v) {
				t.links, v = append(t.links, d.linkFor(t, i, v)), sobject.Value{}
			}
		}
		if standard.AuditOf(f.Name) == standard.Overwritten {
			d.marks.Set(i, match.Marks{Left: d.marks.Mark(i, v)})
		} else {
			d.marks.Record(i, v)
		}
	}
	if file := d.shape.rules.File; file != nil && size > file.MaxBytes {
		e.set(Rejected, CodeBadFile, fmt.Sprintf("the file has %d bytes, and no org takes more than %d MiB", size, file.MaxBytes>>20))
		return nil
	}
	if missing := d.missing(t.record); missing != nil {
		e.set(Rejected, CodeInvalidRow, "required fields are missing: "+strings.Join(missing, ", "))
		return nil
	}
	for n, l := range d.shape.lookups {
		if t.parents[n] != "" && values[l.column].IsAbsent() && !l.field.DefaultedOnCreate {
			d.marks.Set(l.column, match.Marks{Left: d.marks.Mark(l.column, sobject.Null())})
		}
	}

	w := d.newWrite(t, org.Insert)
	after := &w.Entry
	after.Remade, after.ID, after.Gone, after.CreatedIn = e.Remade || e.Gone, "", false, d.opts.Run
	if f := d.shape.key.Upsert(); f != nil {
		w.operation, w.ExternalID = org.Upsert, t.record.Get(f.Name).Text()
	}
	return w
}

// linkFor returns the link that fills a column which an insert cannot set.
func (d *decider) linkFor(t *task, column int, v sobject.Value) Link {
	link := Link{Field: d.target.Columns.Fields[column].Name, Value: v.Text()}
	if n := d.lookupOf(column); n >= 0 {
		link.Value = t.parents[n]
	}
	return link
}

func (w *Writer) lookupOf(column int) int {
	return slices.IndexFunc(w.shape.lookups, func(l lookup) bool { return l.column == column })
}

func (d *decider) missing(r sobject.Record) []string {
	var names []string
	for _, f := range d.required {
		if f.Stored(r.Get(f.Name)).IsBlank() {
			names = append(names, f.Name)
		}
	}
	return names
}

// writable replaces a null that the org would refuse, or would not keep, by what it stands for. The
// org fills a custom object's empty Name with the row's ID.
func writable(f *sobject.Field, v sobject.Value) sobject.Value {
	switch {
	case !v.IsNull() || f.Nillable && f.Type != sobject.TypeBoolean && f.Name != "Name":
		return v
	case f.Type == sobject.TypeBoolean:
		return sobject.Bool(false)
	case f.DefaultedOnCreate:
		return sobject.Value{}
	}
	return v
}

func (d *decider) update(t *task) *write {
	e, values, now := t.entry, t.record.Values(), t.now.Values()
	e.TriedIn, e.Blocked = 0, false
	d.marks.Load(e.Sent, e.Left)
	d.review(t)
	changed, edited, fault := d.compare(t)
	switch {
	case edited != nil && !d.opts.Overwrite:
		e.conflict(edited)
		return nil
	case fault != "":
		e.set(Rejected, CodeInvalidRow, fault)
		return nil
	case changed == nil:
		e.Sent, e.Left = d.marks.Save()
		e.Links, e.Blank, e.Replaced = t.links, t.blank, t.replaced
		e.arrive(d.opts.Run)
		return nil
	}
	var images []Image
	for _, i := range changed {
		images = d.change(images, e, d.marks, i, now[i], values[i])
	}
	images = d.stamp(images, e, d.marks, t.record, t.now)
	values[len(values)-1] = e.ID.Value()
	w := d.newWrite(t, org.Update)
	w.images = images
	return w
}

// review corrects a row's history by what else is known of it, and brings back as
// links the lookups that cannot just be left out.
func (d *decider) review(t *task) {
	now := t.now.Values()
	// What was not sent to a row that a load made, it left empty.
	for i, f := range d.target.Columns.Fields {
		if t.entry.CreatedIn == 0 || d.marks.Get(i).Left != match.Unmarked || f.DefaultedOnCreate || !f.Createable || !f.Updateable {
			continue
		}
		if !t.record.Values()[i].IsAbsent() || slices.ContainsFunc(t.links, func(l Link) bool { return l.Field == f.Name }) {
			d.marks.Set(i, match.Marks{Left: d.marks.Mark(i, sobject.Null())})
		}
	}
	for n, l := range d.shape.lookups {
		if now[l.column].IsNull() && d.lost[n][t.parents[n]] != 0 {
			d.marks.Record(l.column, sobject.Null())
		}
		if i := slices.Index(t.blank, l.field.Name); i >= 0 && outdated(d.marks, l.column, now[l.column]) {
			t.blank, t.links = slices.Delete(t.blank, i, i+1), append(t.links, Link{Field: l.field.Name, Value: t.parents[n]})
		}
	}
}

// outdated reports whether a lookup that cannot be resolved still points at the parent
// that an earlier load gave it, which is then another one.
func outdated(h *match.History, column int, now sobject.Value) bool {
	return !now.IsBlank() && h.Get(column).Sent == h.Mark(column, now)
}

// compare leaves only the values that differ in a task's record. It returns their
// columns, the fields among them that someone edited, and why they cannot be
// written if they cannot.
func (d *decider) compare(t *task) (changed []int, edited []string, fault string) {
	values, now := t.record.Values(), t.now.Values()
	for i, f := range d.target.Columns.Fields {
		want := writable(f, values[i])
		values[i] = sobject.Value{}
		if _, stamp := d.shape.stamps[i]; stamp || want.IsAbsent() || want.IsNull() && !f.Writable() || standard.AuditOf(f.Name) != standard.NotAudit {
			continue
		}
		verdict := d.marks.Compare(i, want, now[i])
		if verdict == match.Same {
			continue
		}
		values[i], changed = want, append(changed, i)
		switch {
		case verdict == match.Edited:
			edited = append(edited, f.Name)
		case !f.Updateable:
			fault = f.Name + " differs in the target, and cannot be changed on an existing row"
		case want.IsNull() && !f.Nillable:
			fault = "required fields are missing: " + f.Name
		}
	}
	for _, link := range t.links {
		if i := d.layout.Index(link.Field); d.marks.Edited(i, now[i]) {
			edited = append(edited, link.Field)
		}
	}
	return changed, edited, fault
}

// change notes in a history that a column goes from one value to another, and
// adds the image that takes it back. A row that the run created needs none.
func (w *Writer) change(images []Image, e *Entry, h *match.History, column int, from, to sobject.Value) []Image {
	if e.CreatedIn != w.opts.Run {
		marks := h.Get(column)
		images = append(images, Image{
			Slot: e.Slot, ID: e.ID, Field: w.target.Columns.Fields[column].Name,
			Value: from, To: to, Sent: uint64(marks.Sent), Left: uint64(marks.Left),
		})
	}
	h.Record(column, to)
	return images
}

// stamp adds the stamps to the record that updates a row.
func (w *Writer) stamp(images []Image, e *Entry, h *match.History, update, now sobject.Record) []Image {
	for column, v := range w.shape.stamps {
		update.Values()[column] = v
		images = w.change(images, e, h, column, now.Values()[column], v)
	}
	return images
}

func (d *decider) newWrite(t *task, operation org.Operation) *write {
	w := &write{operation: operation, record: t.record, entry: t.entry, Entry: *t.entry}
	after := &w.Entry
	after.Sent, after.Left = d.marks.Save()
	after.Links, after.Blank, after.Replaced, after.WrittenIn = t.links, t.blank, t.replaced, d.opts.Run
	if n := d.lookupOf(d.layout.Index(d.shape.lock)); n >= 0 {
		if t.parents[n] != d.lock {
			d.lock = strings.Clone(t.parents[n])
		}
		w.lock = d.lock
	}
	return w
}
