package store

import "maps"

const maxTriggerDepth = 16

// Hook stands in for automation. Run gets no old row on an insert and no new
// row on a delete. Before the save, its changes to the new row are kept.
type Hook struct {
	After bool
	Run   func(tx *Tx, old, row map[string]string) *Error
}

// AddHook makes a hook run on every write to the table.
func (t *Table) AddHook(hook Hook) {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	t.hooks = append(t.hooks, hook)
}

func (tx *Tx) before(t *Table, old map[string]string, cells []string) *Error {
	return tx.runHooks(t, false, old, cells)
}

func (tx *Tx) after(t *Table, old map[string]string, cells []string) *Error {
	return tx.runHooks(t, true, old, cells)
}

func (tx *Tx) runHooks(t *Table, after bool, old map[string]string, cells []string) *Error {
	for _, hook := range t.hooks {
		if hook.After != after || tx.Derived {
			continue
		}
		var given map[string]string
		if cells != nil {
			given = t.named(cells)
		}
		row := maps.Clone(given)
		if err := hook.Run(tx, old, row); err != nil {
			return err
		}
		if after || maps.Equal(given, row) {
			continue
		}
		in := t.input(changes(given, row))
		if in.Err != nil {
			return in.Err
		}
		if err := tx.nested(Update).assign(in, cells, old != nil); err != nil {
			return err
		}
	}
	return nil
}

// changes returns the values that turn one row into another.
func changes(from, to map[string]string) map[string]string {
	for name, value := range from {
		switch to[name] {
		case value:
			delete(to, name)
		case "":
			to[name] = ""
		}
	}
	return to
}

func (tx *Tx) nested(op Op) *Tx {
	return &Tx{Op: op, User: tx.User, System: true, store: tx.store, now: tx.now, undo: tx.undo, depth: tx.depth + 1}
}

// Write saves another row as part of the transaction, with the rights of the
// system. Without an object, the row's Id names it.
func (tx *Tx) Write(op Op, object string, row map[string]string) Outcome {
	if tx.depth == maxTriggerDepth {
		return Outcome{Err: Errorf("CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY", "maximum trigger depth exceeded")}
	}
	t, err := tx.store.table(object)
	if object == "" {
		in := tx.store.idInput(row["Id"])
		t, err = in.Table, in.Err
	}
	if err != nil {
		return Outcome{Err: err}
	}
	return tx.nested(op).apply(t.input(row))
}

// Get returns a live row as the transaction sees it, or nil.
func (tx *Tx) Get(id string) map[string]string { return tx.store.get(id) }

// Select is [Store.Select] inside the transaction.
func (tx *Tx) Select(text string) (*Result, *Error) { return tx.store.selectRows(text) }
