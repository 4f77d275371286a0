package extract

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/internal/page"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

const (
	// maxLiteral is the most characters that a SOQL string may have.
	maxLiteral = 4000
	// turnValues is how many values of an In are spelt at a time.
	turnValues = 10_000
	// chunkIDs is the most IDs of an In that a chunk has.
	chunkIDs = 50_000
)

// literals is an In that is yet to be spelt in SOQL.
type literals struct {
	field  *sobject.Field
	values *KeySet
}

// spell returns a value's literal, and the text by which it is compared. It fails if the org would refuse the whole query for it.
func (l *literals) spell(text string) (literal, folded string, ok bool) {
	f := l.field
	v := f.Stored(sobject.Text(text))
	if f.IsLookup() {
		v = sobject.Text(reading.LongID(v.Text()))
	}
	// Rows can hold a retired picklist value, and a formula more digits or
	// characters than describe says.
	loose := sobject.Field{Type: f.Type, Digits: f.Digits}
	if reading.IsBlank(text) || loose.Check(v) != nil || utf8.RuneCountInString(v.Text()) > maxLiteral {
		return "", "", false
	}
	literal, err := org.Literal(f, v)
	return literal, f.Fold(v), err == nil
}

// of yields the literals of some of the values, less repeats, whose rows two requests could both return.
func (l *literals) of(values iter.Seq[string]) iter.Seq[string] {
	return func(yield func(string) bool) {
		var respelt KeySet // mostly none, so the values are not held twice
		repeats := func(folded string) bool {
			if l.values.Has(folded) {
				if _, _, sent := l.spell(folded); sent {
					return true
				}
			}
			return !respelt.Add(folded)
		}
		for text := range values {
			if literal, folded, ok := l.spell(text); ok && (folded == text || !repeats(folded)) && !yield(literal) {
				return
			}
		}
	}
}

// chunks cuts a set of IDs into ranges, if all are spelt as the org does, and so are in its order.
func (l *literals) chunks(rows, size int64) []Chunk {
	whole := []Chunk{{Rows: rows}}
	if l.field.Name != reading.IDField || int64(l.values.Len()) <= size {
		return whole
	}
	chunks := []Chunk{{}}
	for text := range l.values.All() {
		if id, err := sobject.ParseID(text); err != nil || string(id) != text {
			return whole
		}
		if last := &chunks[len(chunks)-1]; last.Rows == size {
			last.To = text
			chunks = append(chunks, Chunk{From: text})
		}
		chunks[len(chunks)-1].Rows++
	}
	return chunks
}

// inTurns gives do selections that each fit in one request, and that together have each row once.
func (s selection) inTurns(do func([]selection) error) error {
	if s.in == nil {
		return do([]selection{s})
	}
	values := s.in.values.All()
	if s.in.field.Name == reading.IDField { // the list then stands for the range, which some objects refuse
		values, s.ids = s.in.values.between(s.ids.from, s.ids.to), piece{}
	}
	for list := range page.Of(s.in.of(values), turnValues) {
		if err := do(s.split(list)); err != nil {
			return err
		}
	}
	return nil
}

func (s selection) split(values []string) []selection {
	list := func(values []string) selection {
		part := s.and(s.in.field.Name + " IN (" + strings.Join(values, ",") + ")")
		part.in = nil
		return part
	}
	room := list(nil).listRoom()
	var parts []selection
	for len(values) > 0 {
		n, used := 1, encodedLen(values[0])
		for ; n < len(values); n++ {
			if used += encodedLen("," + values[n]); used > room {
				break
			}
		}
		parts, values = append(parts, list(values[:n])), values[n:]
	}
	return parts
}

// listRoom returns how many bytes of values one request should take. It follows
// the order in which read chooses an API, and passes over one that would need
// a request for every few values.
func (s selection) listRoom() int {
	const worthwhile = maxURI / 4
	if room := s.room(); room >= worthwhile {
		return room
	}
	if room := s.keys().room(); room >= worthwhile {
		return room
	}
	return maxSOQL - len(s.soql())
}
