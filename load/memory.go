package load

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/sfmove/sfmove/idmap"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// memory is the journal of a loader that was given none. Of a row that arrives
// whole it keeps only the ID, so it cannot see later edits or undo anything.
type memory struct {
	idmap.Map

	mu      sync.Mutex
	objects map[string]*memoryObject
	jobs    int64
}

type memoryObject struct {
	fields []string
	// unsettled holds the entries of rows that are not simply in the target.
	unsettled map[string]Entry
	// inserted holds the source key of each row that was inserted with no key.
	inserted map[sobject.ID]string
	open     []*Job
}

func newMemory(ids idmap.Map) *memory {
	if ids == nil {
		ids = idmap.NewMemory()
	}
	return &memory{Map: ids, objects: map[string]*memoryObject{}}
}

// object locks the journal and returns one object's part of it.
func (m *memory) object(name string) (o *memoryObject, unlock func()) {
	m.mu.Lock()
	name = strings.ToLower(name)
	if m.objects[name] == nil {
		m.objects[name] = &memoryObject{unsettled: map[string]Entry{}, inserted: map[sobject.ID]string{}}
	}
	return m.objects[name], m.mu.Unlock
}

func (m *memory) Track(_ context.Context, object string, fields []string) ([]string, error) {
	o, unlock := m.object(object)
	defer unlock()
	o.fields = match.Union(o.fields, fields...)
	return o.fields, nil
}

func (m *memory) Entries(ctx context.Context, object string, keys []string) ([]Entry, error) {
	ids, err := m.Get(ctx, object, keys)
	if err != nil {
		return nil, err
	}
	o, unlock := m.object(object)
	defer unlock()
	entries := make([]Entry, len(keys))
	for i, key := range keys {
		var ok bool
		if entries[i], ok = o.unsettled[key]; !ok {
			entries[i].Key, entries[i].ID = key, ids[key]
		}
	}
	return entries, nil
}

// Owners knows only the rows inserted with no key, which is enough to tell them
// from the work of an unanswered insert. [Loader.Load] itself keeps two rows of a
// stream from sharing a key.
func (m *memory) Owners(_ context.Context, object string, ids []string) (map[string]Entry, error) {
	o, unlock := m.object(object)
	defer unlock()
	owners := map[string]Entry{}
	for _, id := range ids {
		if key, ok := o.inserted[sobject.ID(id)]; ok {
			owners[id] = Entry{Key: key}
		}
	}
	return owners, nil
}

func (*memory) Snapshot(context.Context, string) (Snapshot, error) { return nil, nil } //nolint:nilnil // it keeps none

func (*memory) Want(context.Context, string, []string) error { return nil }

func (m *memory) Begin(_ context.Context, job *Job, _ []Image) error {
	o, unlock := m.object(job.Object)
	defer unlock()
	m.jobs++
	job.Number, o.open = m.jobs, append(o.open, job)
	return nil
}

func (m *memory) Commit(ctx context.Context, object string, entries []Entry, job *Job) error {
	ids := make(map[string]sobject.ID, len(entries))
	for i := range entries {
		if ids[entries[i].Key] = entries[i].ID; !entries[i].Mapped() {
			ids[entries[i].Key] = ""
		}
	}
	delete(ids, "")
	if err := m.Put(ctx, object, ids); err != nil {
		return err
	}
	o, unlock := m.object(object)
	defer unlock()
	for _, e := range entries {
		if e.Outcome.Arrived() || e.Outcome == Deleted || e.Outcome == "" {
			delete(o.unsettled, e.Key)
		} else {
			o.unsettled[e.Key] = e
		}
		if job != nil && job.Operation == org.Insert && e.Mapped() {
			o.inserted[e.ID] = strings.Clone(e.Key)
		}
	}
	if job != nil && len(job.Writes) == 0 {
		o.open = slices.DeleteFunc(o.open, func(open *Job) bool { return open == job })
	}
	return nil
}

func (m *memory) Jobs(_ context.Context, object string) ([]*Job, error) {
	o, unlock := m.object(object)
	defer unlock()
	return slices.Clone(o.open), nil
}
