package extract

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

const (
	// maxURI is the room for an encoded query in a REST call. The org allows
	// 16,384 bytes for the URI and headers together, and tokens can be long.
	maxURI = 14_000
	// maxSOQL is the longest statement that an org takes.
	maxSOQL = 100_000
	// notDeleted keeps the recycle bin out of a queryAll.
	notDeleted = "IsDeleted = false"
)

var idField = &sobject.Field{Name: reading.IDField, Type: sobject.TypeID}

// selection is a checked query against an org, or a part of one. Its methods
// return changed copies.
type selection struct {
	reading.Projection
	conn   *org.Conn
	schema *sobject.Schema
	// archived says that only queryAll returns all of the object's rows.
	archived bool
	// columns are the projection's fields, and then Id if that is not one.
	columns []string
	// conditions must all hold. Each is safe to join to another with AND.
	conditions []string
	// in is the part of the query that inTurns has yet to turn into conditions.
	in *literals
	// since is a Since that the org would refuse as a condition, and that eachSplit applies.
	since time.Time
	// span and ids are the bounds of a chunk, and after is an ID up to which its
	// rows have been read.
	span  Span
	ids   piece
	after string
	// tail is the ORDER BY and LIMIT, if there are any.
	tail string
}

func (s *OrgSource) selection(ctx context.Context, q Query, c Chunk) (selection, error) {
	where, err := enclose(q.Where)
	if err != nil {
		return selection{}, err
	}
	schema, err := s.conn.Describe(ctx, q.Object)
	if err != nil {
		return selection{}, err
	}
	sel := selection{conn: s.conn, schema: schema, archived: standard.Of(schema.Name).Archived}
	if sel.Projection, err = reading.Project(schema, q.Fields); err != nil {
		return sel, err
	}
	sel.columns = withID(sel.Layout.Names())
	if q.In != nil {
		sel.in = &literals{values: q.In.Values}
		if sel.in.field, err = schema.Field(q.In.Field); err != nil {
			return sel, err
		}
	}
	if where != "" {
		sel = sel.and(where)
	}
	if standard.Of(schema.Name).ListedBy != "" {
		sel.since = q.Since.Truncate(time.Second)
	} else if !q.Since.IsZero() {
		changed, err := changedSince(schema, q.Since)
		if err != nil {
			return sel, err
		}
		sel = sel.and(changed)
	}
	if sel.archived {
		sel = sel.and(notDeleted)
	}
	return sel.within(c)
}

// withID adds Id to the names of some fields, unless it is among them.
func withID(names []string) []string {
	if slices.Contains(names, idField.Name) {
		return names
	}
	return append(slices.Clip(names), idField.Name)
}

// stamps are the fields that say when a row changed, the most telling first.
var stamps = []string{"SystemModstamp", "LastModifiedDate", "CreatedDate"}

// changedSince rounds the time down, as the org does when it stamps a row.
func changedSince(schema *sobject.Schema, since time.Time) (string, error) {
	i := slices.IndexFunc(stamps, schema.Has)
	if i < 0 {
		return "", fmt.Errorf("it cannot be read with Since, having none of the fields %s", strings.Join(stamps, ", "))
	}
	return stamps[i] + " >= " + since.UTC().Format(time.RFC3339), nil
}

func (s selection) and(condition string) selection {
	s.conditions = append(slices.Clip(s.conditions), condition)
	return s
}

// within checks a chunk's bounds, which have been outside the process.
func (s selection) within(c Chunk) (selection, error) {
	for _, bound := range []string{c.From, c.To} {
		if _, err := sobject.ParseID(bound); bound != "" && err != nil {
			return s, reading.ErrForeignChunk
		}
	}
	if s = s.ranging(piece{from: c.From, to: c.To}); c.Span == (Span{}) {
		return s, nil
	}
	f, err := s.schema.Field(c.Span.Field)
	if err != nil {
		return s, err
	}
	if s.span = c.Span; c.Span.Null {
		return s.and(f.Name + " = null"), nil
	}
	s = s.and(f.Name + " != null")
	for _, bound := range [][2]string{{" >= ", c.Span.From}, {" < ", c.Span.To}} {
		if bound[1] == "" {
			continue
		}
		literal, err := org.Literal(f, sobject.Text(bound[1]))
		if err != nil {
			return s, reading.ErrForeignChunk
		}
		s = s.and(f.Name + bound[0] + literal)
	}
	return s, nil
}

// ranging replaces the range of IDs.
func (s selection) ranging(ids piece) selection {
	s.ids = ids
	return s
}

// unfiltered selects the keys of all the object's rows.
func (s selection) unfiltered() selection {
	return selection{conn: s.conn, schema: s.schema, archived: s.archived}.keys()
}

// keys selects the same rows, with nothing but their Key.
func (s selection) keys() selection {
	s.Projection, s.columns = reading.Projection{}, []string{reading.IDField}
	return s
}

func (s selection) soql() string { return "SELECT " + strings.Join(s.columns, ",") + s.from() + s.tail }

func (s selection) from() string {
	for _, bound := range [][2]string{{" >= ", s.ids.from}, {" < ", s.ids.to}, {" > ", s.after}} {
		if bound[1] != "" {
			s = s.and(idField.Name + bound[0] + org.Quote(bound[1]))
		}
	}
	if len(s.conditions) == 0 {
		return " FROM " + s.schema.Name
	}
	return " FROM " + s.schema.Name + " WHERE " + strings.Join(s.conditions, " AND ")
}

// room returns how many bytes the statement leaves free in a URI. It is
// negative if the statement does not fit.
func (s selection) room() int { return maxURI - encodedLen(s.soql()) }

// cuttable reports whether a URI has room for what a chunker adds.
func (s selection) cuttable() bool {
	const boundsAndOrder = 600
	return s.room() >= boundsAndOrder
}

func encodedLen(soql string) int { return len(url.QueryEscape(soql)) }

// enclose returns a programmer's condition in parentheses, or "" for none. It
// refuses text that could end those parentheses early or swallow the closing
// one, since an OR outside them would defeat every other condition. The rest of
// the syntax is for the org to judge.
func enclose(where string) (string, error) {
	if strings.TrimSpace(where) == "" {
		return "", nil
	}
	refuse := func(at int, what string) (string, error) {
		return "", fmt.Errorf("the Where condition has %s at byte %d", what, at+1)
	}
	var open []int
	quote := -1
	for i := 0; i < len(where); i++ {
		switch c := where[i]; {
		case quote >= 0 && c == '\\':
			i++
		case quote >= 0 && c == '\'':
			quote = -1
		case quote >= 0:
		case c == '\'':
			quote = i
		case c == '(':
			open = append(open, i)
		case c == ')' && len(open) == 0:
			return refuse(i, "a ) that closes nothing")
		case c == ')':
			open = open[:len(open)-1]
		case c == '"':
			return refuse(i, "a double quote, where SOQL takes single ones,")
		case c == '\\', c == '/', strings.HasPrefix(where[i:], "--"):
			return refuse(i, "a comment or slash outside quotes")
		}
	}
	if quote >= 0 {
		return refuse(quote, "a quote that is never closed")
	}
	if len(open) > 0 {
		return refuse(open[0], "a ( that is never closed")
	}
	return "(" + where + ")", nil
}
