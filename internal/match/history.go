package match

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/sobject"
)

// Mark stands for one field's value: a 47-bit hash of it as an org stores it.
// Marks let a stage remember a row in a fixed few bytes a field, and after its
// data has been purged.
type Mark uint64

const (
	// Unmarked says that nothing is known of the field.
	Unmarked Mark = 0

	markNull Mark = 1
	// markHashed is set in the first byte of an encoded hash, which tells it
	// from the one-byte marks.
	markHashed Mark = 0x80
)

const markBytes = 6

// MarkOf returns the mark of a value in a field. Stages store marks, so the
// result for a given value must never change.
func MarkOf(f *sobject.Field, v sobject.Value) Mark {
	switch v = f.Stored(v); {
	case v.IsAbsent():
		return Unmarked
	case v.IsNull():
		return markNull
	}
	return Mark(xxhash.Sum64String(v.Text()))&(1<<(8*markBytes)-1) | markHashed
}

// Marks is what is remembered of one field of one row.
type Marks struct {
	// Sent is the value that the field was meant to have.
	Sent Mark
	// Left is the value that it was left with. It differs from Sent where the
	// org's automation rewrote it, or filled a field that was not sent.
	Left Mark
}

// History is what is remembered of one row. One History can serve many rows in
// turn; it is not safe for concurrent use.
type History struct {
	columns    *Columns
	sent, left []Mark
}

// History returns an empty history that is addressed by column.
func (c *Columns) History() *History { return &History{columns: c} }

// Load replaces the history with one that [History.Save] encoded.
func (h *History) Load(sent, left []byte) {
	h.sent = decode(h.sent[:0], sent)
	if len(left) == 0 {
		h.left = append(h.left[:0], h.sent...)
		return
	}
	h.left = decode(h.left[:0], left)
	h.grow(max(len(h.sent), len(h.left)))
}

// Save encodes the history. Left is nil when it equals sent, as it mostly does.
func (h *History) Save() (sent, left []byte) {
	if slices.Equal(h.sent, h.left) {
		return encode(h.sent), nil
	}
	return encode(h.sent), encode(h.left)
}

// Of replaces the history with that of a record's values alone, and encodes it. The
// record's layout must begin with the columns'.
func (h *History) Of(r sobject.Record) []byte {
	h.Load(nil, nil)
	for i := range h.columns.Fields {
		if v := r.Values()[i]; !v.IsAbsent() {
			h.Record(i, v)
		}
	}
	return encode(h.sent)
}

// Get returns what is remembered of a column.
func (h *History) Get(column int) Marks {
	if slot := h.columns.slots[column]; 0 <= slot && slot < len(h.sent) {
		return Marks{Sent: h.sent[slot], Left: h.left[slot]}
	}
	return Marks{}
}

// Set replaces what is remembered of a column.
func (h *History) Set(column int, m Marks) {
	if slot := h.columns.slots[column]; slot >= 0 {
		h.grow(slot + 1)
		h.sent[slot], h.left[slot] = m.Sent, m.Left
	}
}

// Record notes that a column was given the value v, or already had it.
func (h *History) Record(column int, v sobject.Value) {
	m := h.Mark(column, v)
	h.Set(column, Marks{Sent: m, Left: m})
}

// Mark returns the mark that v has in a column.
func (h *History) Mark(column int, v sobject.Value) Mark { return MarkOf(h.columns.Fields[column], v) }

// Verdict is the result of comparing one field.
type Verdict uint8

const (
	// Same means that there is nothing to write.
	Same Verdict = iota
	// Differs means that the field should be written.
	Differs
	// Edited means that writing it would undo someone's change.
	Edited
)

// Compare judges a column by three things: the value that it should have, the
// value that the target has now, and how it was last left. Where the first two
// agree, it remembers that.
func (h *History) Compare(column int, want, now sobject.Value) Verdict {
	if h.columns.Fields[column].Equal(want, now) {
		h.Record(column, want)
		return Same
	}
	if h.Edited(column, now) {
		return Edited
	}
	if known := h.Get(column); known.Sent != Unmarked && known.Sent == h.Mark(column, want) {
		return Same // the org rewrote this very value, and would again
	}
	return Differs
}

// Edited reports whether a column is known to have changed since it was left. The
// audit fields that any write moves do not count.
func (h *History) Edited(column int, now sobject.Value) bool {
	left := h.Get(column).Left
	return left != Unmarked && left != h.Mark(column, now) && standard.AuditOf(h.columns.Fields[column].Name) != standard.Overwritten
}

// EditedFields names the fields of a target row that [History.Edited] is true of.
func (h *History) EditedFields(now sobject.Record) (fields []string) {
	for i, v := range now.Values() {
		if h.Edited(i, v) {
			fields = append(fields, h.columns.Fields[i].Name)
		}
	}
	return fields
}

// Marks appends the mark of each value of a row that has the columns' layout. A column that no history holds is [Unmarked].
func (c *Columns) Marks(marks []Mark, row sobject.Record) []Mark {
	for i, v := range row.Values() {
		if c.slots[i] < 0 {
			v = sobject.Value{}
		}
		marks = append(marks, MarkOf(c.Fields[i], v))
	}
	return marks
}

// Unlike yields the columns in which a target row, given by its marks, lacks the value that was sent.
func (h *History) Unlike(now []Mark) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, m := range now {
			if sent := h.Get(i).Sent; sent != Unmarked && sent != m && !yield(i) {
				return
			}
		}
	}
}

// WasSent reports whether a row, given by its marks, has every value that was sent.
func (h *History) WasSent(now []Mark) bool {
	for range h.Unlike(now) {
		return false
	}
	return true
}

// Adopt takes a target row, given by its marks, to be how a load left it, and reports whether that is
// news. It covers the columns that were sent and, with all, any other of which nothing is known yet.
func (h *History) Adopt(now []Mark, all bool) (changed bool) {
	for i, left := range now {
		marks := h.Get(i)
		if left != marks.Left && (marks.Sent != Unmarked || all && marks.Left == Unmarked) {
			h.Set(i, Marks{Sent: marks.Sent, Left: left})
			changed = true
		}
	}
	return changed
}

func (h *History) grow(n int) {
	for len(h.sent) < n {
		h.sent = append(h.sent, Unmarked)
	}
	for len(h.left) < n {
		h.left = append(h.left, Unmarked)
	}
}

func encode(marks []Mark) []byte {
	size := len(marks) + 2 // a hash is written as a whole word, and then cut
	for _, m := range marks {
		size += (markBytes - 1) * int(m&markHashed/markHashed)
	}
	buf := make([]byte, 0, size)
	for _, m := range marks {
		if m&markHashed == 0 {
			buf = append(buf, byte(m))
			continue
		}
		buf = binary.LittleEndian.AppendUint64(buf, uint64(m))[:len(buf)+markBytes]
	}
	return buf
}

func decode(marks []Mark, buf []byte) []Mark {
	for len(buf) > 0 {
		var word [8]byte
		size := 1
		if Mark(buf[0])&markHashed != 0 {
			size = min(markBytes, len(buf))
		}
		copy(word[:], buf[:size])
		marks, buf = append(marks, Mark(binary.LittleEndian.Uint64(word[:]))), buf[size:]
	}
	return marks
}
