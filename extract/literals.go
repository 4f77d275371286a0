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

// within yields the literals that a range of rows could have. It leaves out values for which the org would
// refuse the whole query, and those that repeat another, whose rows two requests could both return.
func (l *literals) within(ids piece) iter.Seq[string] {
	f, values := l.field, l.values.All()
	if f.Name == reading.IDField {
		values = l.values.between(ids.from, ids.to)
	}
	// Rows can hold a retired picklist value, and a formula more digits or
	// characters than describe says.
	loose := sobject.Field{Type: f.Type, Digits: f.Digits}
	return func(yield func(string) bool) {
		var respelt KeySet
		for text := range values {
			v := f.Stored(sobject.Text(text))
			if f.IsLookup() {
				v = sobject.Text(reading.LongID(v.Text()))
			}
			if reading.IsBlank(text) || loose.Check(v) != nil || utf8.RuneCountInString(v.Text()) > maxLiteral {
				continue
			}
			if folded := f.Fold(v); folded != text && (l.values.Has(folded) || !respelt.Add(folded)) {
				continue
			}
			if literal, err := org.Literal(f, v); err == nil && !yield(literal) {
				return
			}
		}
	}
}

// chunks cuts a set of IDs into ranges, if all are spelt as the org does, and so are in its order.
func (l *literals) chunks(rows int64) []Chunk {
	whole := []Chunk{{Rows: rows}}
	if l.field.Name != reading.IDField || l.values.Len() <= chunkIDs {
		return whole
	}
	chunks := []Chunk{{}}
	for text := range l.values.All() {
		if id, err := sobject.ParseID(text); err != nil || string(id) != text {
			return whole
		}
		if last := &chunks[len(chunks)-1]; last.Rows == chunkIDs {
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
	for values := range page.Of(s.in.within(s.ids), turnValues) {
		if err := do(s.split(values)); err != nil {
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
