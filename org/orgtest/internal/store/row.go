package store

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
)

// packed is one version of a row: each cell's length as a varint, then its
// bytes. The first cell is the Id, and cells past the end are null. It never
// changes, so a query's snapshot is only a list of these.
type packed string

type state uint8

const (
	live   state = iota
	binned       // in the recycle bin
	gone         // purged or rolled back
)

func pack(buf []byte, cells []string) []byte {
	for _, cell := range cells {
		if cell == "" {
			buf = append(buf, 0)
			continue
		}
		cell = shrink(cell)
		buf = append(binary.AppendUvarint(buf, uint64(len(cell))), cell...)
	}
	return buf
}

func (p packed) cut() (cell string, rest packed) {
	size, i := int(p[0]), 1
	if size >= 0x80 {
		size &= 0x7f
		for shift := 7; p[i-1] >= 0x80; shift, i = shift+7, i+1 {
			size |= int(p[i]&0x7f) << shift
		}
	}
	return string(p[i : i+size]), p[i+size:]
}

func (p packed) id() string { return p.cell(0) }

func (p packed) cell(position int) string {
	for ; p != ""; position-- {
		var cell string
		if cell, p = p.cut(); position == 0 {
			return expand(cell)
		}
	}
	return ""
}

// unpack fills cells with the row's first len(cells) cells.
func (p packed) unpack(cells []string) {
	for i := range cells {
		if p == "" {
			clear(cells[i:])
			return
		}
		cells[i], p = p.cut()
		cells[i] = expand(cells[i])
	}
}

// index finds rows by one column's value. Entries are only ever added, and each
// hit is checked against the row, so updates and rollbacks need not touch it.
// It holds no pointers for the garbage collector to follow.
type index struct {
	seed    maphash.Seed
	heads   map[uint64]int32 // hash of a value to its latest entry, from 1
	entries []indexEntry
}

type indexEntry struct{ slot, previous int32 }

func (x *index) add(key string, slot int32) {
	hash := maphash.String(x.seed, key)
	x.entries = append(x.entries, indexEntry{slot, x.heads[hash]})
	x.heads[hash] = int32(len(x.entries))
}

// holders appends to slots, in order, the rows whose column equals a value that
// is not null. Rows in the recycle bin count if withBin is set.
func (c *Column) holders(slots []int32, value string, withBin bool) []int32 {
	t, start := c.table, len(slots)
	wanted := func(st state) bool { return st == live || withBin && st == binned }
	if c.position == 0 {
		if slot, st := t.find(value); wanted(st) {
			slots = append(slots, slot)
		}
		return slots
	}
	if c.index == nil {
		c.buildIndex()
	}
	key := c.fold(value)
	for at := c.index.heads[maphash.String(c.index.seed, key)]; at != 0; at = c.index.entries[at-1].previous {
		slot := c.index.entries[at-1].slot
		if held := t.rows[slot].cell(c.position); wanted(t.states[slot]) && (held == value || c.fold(held) == key) {
			slots = append(slots, slot)
		}
	}
	slices.Sort(slots[start:])
	return slots[:start+len(slices.Compact(slots[start:]))]
}

func (c *Column) buildIndex() {
	c.index = &index{seed: maphash.MakeSeed(), heads: map[uint64]int32{}}
	c.table.indexed = append(c.table.indexed, c)
	for slot := range c.table.size() {
		if value := c.table.rows[slot].cell(c.position); value != "" {
			c.index.add(c.fold(value), slot)
		}
	}
}

// put replaces what a slot holds.
func (t *Table) put(slot int32, row packed, st state) {
	for _, c := range t.indexed {
		if value := row.cell(c.position); value != "" && value != t.rows[slot].cell(c.position) {
			c.index.add(c.fold(value), slot)
		}
	}
	change := 0
	if st == live {
		change++
	}
	if t.states[slot] == live {
		change--
	}
	t.live += change
	t.store.storedKB += change * t.rowKB
	t.rows[slot], t.states[slot] = row, st
}

func (t *Table) size() int32 { return int32(len(t.rows)) }

// named returns a row's cells that are not null, by field name.
func (t *Table) named(cells []string) map[string]string {
	filled := 0
	for _, cell := range cells {
		filled += min(len(cell), 1)
	}
	row := make(map[string]string, filled)
	for i, cell := range cells {
		if cell != "" {
			row[t.columns[i].Name] = cell
		}
	}
	return row
}

func (t *Table) cells(slot int32) []string {
	cells := make([]string, len(t.columns))
	t.rows[slot].unpack(cells)
	return cells
}

// Snapshot returns every field of the live rows, in the order of their creation.
func (t *Table) Snapshot() *Result {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	rows := make([]packed, 0, t.live)
	for slot := range t.size() {
		if t.states[slot] == live {
			rows = append(rows, t.rows[slot])
		}
	}
	r := &Result{Sources: []Source{{Table: t}}}
	for _, c := range t.columns {
		r.Outputs = append(r.Outputs, Output{Name: c.Name, Column: c})
	}
	r.fill(rows)
	return r
}

// Count returns the number of live rows.
func (t *Table) Count() int {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	return t.live
}

// Get returns a live row, or nil.
func (s *Store) Get(id string) map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.get(id)
}

func (s *Store) get(id string) map[string]string {
	id, _ = longID(id)
	t := s.tableOf(id)
	slot, st := t.find(id)
	if st != live {
		return nil
	}
	return t.named(t.cells(slot))
}
