package xlsx

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"github.com/orisano/gosax"

	"github.com/sfmove/sfmove/internal/csv"
)

// errDamaged stands in for the parser's own errors, which may quote a cell.
var errDamaged = errors.New("the sheet is damaged")

const (
	bufferBytes = 64 << 10
	// maxDepth is far above the ten or so levels that a sheet has.
	maxDepth = 256
)

// tags walks the XML of a sheet or of the shared texts, and gathers the text of values. It does
// without encoding/xml, which alone would take about as long as all the rest of a migration.
type tags struct {
	part   meter
	events *gosax.Reader
	// open holds a hash of the name of each element that has not ended.
	open []uint64
	text []byte
	// inText says that the last tag opened a value or a run of text, and phonetic that it is within a reading aid.
	inText, phonetic bool
}

// tag opens or ends an element. Its bytes are valid until the next.
type tag struct {
	// name has no prefix.
	name, attributes []byte
	end              bool
}

func newTags(part io.Reader) *tags {
	t := &tags{part: meter{in: part}}
	t.events = gosax.NewReaderSize(&t.part, bufferBytes)
	t.events.EmitSelfClosingTag = true
	return t
}

// next returns io.EOF at the end of a part that is whole.
func (t *tags) next() (tag, error) {
	for {
		event, err := t.events.Event()
		if err != nil {
			return tag{}, cmp.Or(t.part.failure, errDamaged)
		}
		switch event.Type() {
		case gosax.EventStart, gosax.EventEnd:
			return t.enter(event)
		case gosax.EventText, gosax.EventCData:
			if t.inText && !t.gather(event) {
				return tag{}, errDamaged
			}
		case gosax.EventEOF:
			if len(t.open) > 0 {
				return tag{}, errDamaged
			}
			return tag{}, io.EOF
		}
	}
}

// enter goes into an element, or out of it.
func (t *tags) enter(event gosax.Event) (tag, error) {
	name, attributes := gosax.Name(event.Bytes)
	at := tag{name: local(name), attributes: attributes, end: event.Type() == gosax.EventEnd}
	switch hash, depth := xxhash.Sum64(name), len(t.open); {
	case !at.end && depth < maxDepth:
		t.open = append(t.open, hash)
	case at.end && depth > 0 && t.open[depth-1] == hash:
		t.open = t.open[:depth-1]
	default:
		return tag{}, errDamaged
	}
	if at.is("rPh") {
		t.phonetic = !at.end
	}
	t.inText = !at.end && (at.is("v") || at.is("t") && !t.phonetic)
	return at, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// gather reports whether a piece of text could be read.
func (t *tags) gather(event gosax.Event) bool {
	if event.Type() == gosax.EventCData {
		text, ok := bytes.CutPrefix(event.Bytes, []byte("<![CDATA["))
		t.text = append(t.text, lineEnds.Replace(strings.TrimSuffix(string(text), "]]>"))...)
		return ok && utf8.Valid(text)
	}
	text, err := gosax.Unescape(event.Bytes)
	t.text = append(t.text, text...)
	return err == nil && utf8.Valid(text)
}

func (t tag) is(name string) bool { return string(t.name) == name }

// each calls visit with the name and value of every attribute.
func (t tag) each(visit func(name, value []byte)) error {
	for rest := t.attributes; ; {
		attribute, after, err := gosax.NextAttribute(rest)
		quoted := attribute.Value
		if err == nil && attribute.Key == nil {
			return nil
		} else if err != nil || len(quoted) < len(`""`) {
			return errDamaged
		}
		value, err := gosax.Unescape(quoted[1 : len(quoted)-1])
		if err != nil {
			return errDamaged
		}
		visit(attribute.Key, value)
		rest = after
	}
}

func local(name []byte) []byte { return name[bytes.IndexByte(name, ':')+1:] }

// meter reads a part, and fails once too much has been read for one row.
type meter struct {
	in io.Reader
	// size is the bytes read since it was last reset.
	size    int
	failure error
}

func (m *meter) Read(p []byte) (n int, err error) {
	if m.size > csv.MaxRowBytes {
		err = fmt.Errorf("the row is longer than %d MiB", csv.MaxRowBytes>>20)
	} else {
		n, err = m.in.Read(p)
	}
	if m.size += n; !errors.Is(err, io.EOF) {
		m.failure = err
	}
	return n, err
}

// escapes matches UTF-16 units that XML cannot hold, such as _x000D_ for a carriage return.
var escapes = regexp.MustCompile(`(?:_x[0-9a-fA-F]{4}_)+`)

// take returns the text gathered since it was last called.
func (t *tags) take() string {
	text := string(t.text)
	if t.text = t.text[:0]; !strings.Contains(text, "_x") {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16) // it matched
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}
