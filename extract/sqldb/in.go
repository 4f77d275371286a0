package sqldb

import (
	"context"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/internal/page"
	"github.com/sfmove/sfmove/sobject"
)

// listLength is the most values in one statement. It is under the smallest limits
// in use: 999 parameters in older SQLite, and 1,000 in a list in Oracle.
const listLength = 900

// scanIn is scan, for the rows that match an In, if there is one. The database only
// narrows the search, because its idea of equal depends on collation and coercion.
func (st statement) scanIn(ctx context.Context, in *extract.In, columns []*column, order string, visit func([]sobject.Value) error) error {
	if in == nil {
		return st.scan(ctx, columns, order, visit)
	}
	f, c, err := st.table.column(in.Field)
	if err == nil {
		_, err = reading.Project(&st.table.schema, []string{f.Name})
	}
	if err != nil {
		return err
	}
	fold := f.Fold
	if c.identifies {
		fold = sobject.Value.Text
	}
	var wanted extract.KeySet
	for v := range in.Values.All() {
		if !reading.IsBlank(v) {
			wanted.Add(fold(c.given(v)))
		}
	}
	last := len(columns)
	columns = append(slices.Clip(columns), c)
	scan := func(part statement, has func(string) bool) error {
		return part.scan(ctx, columns, order, func(values []sobject.Value) error {
			if !has(fold(values[last])) {
				return nil
			}
			return visit(values[:last])
		})
	}
	if wanted.Len() > 0 && !c.searchable(&st.config.Dialect) {
		return scan(st, wanted.Has)
	}
	for list := range page.Of(wanted.All(), listLength) {
		listed := func(v string) bool { _, ok := slices.BinarySearch(list, v); return ok }
		if err := scan(st.where(func(st *statement) string { return st.among(c, list) }), listed); err != nil {
			return err
		}
	}
	return nil
}

// given spells a value of an In as the column's own are.
func (c *column) given(text string) sobject.Value {
	if c.spelling == kindEpoch {
		return kindInstant.value(text, nil)
	}
	return c.spelling.value(text, nil)
}

// searchable reports whether SQL's IN finds every row that has a value.
func (c *column) searchable(d *Dialect) bool {
	switch c.kind {
	case kindText:
		return c.identifies && c.spelling == c.kind
	case kindPadded:
		return c.identifies && c.spelling == c.kind && !d.loose
	case kindUUID, kindBinary, kindInteger, kindDecimal:
		return c.spelling != kindBoolean
	default:
		return false
	}
}

func (st *statement) among(c *column, list []string) string {
	var parameters []string
	for _, text := range list {
		if value, ok := c.argument(text, &st.config.Dialect); ok {
			parameters = append(parameters, fill(c.bind, st.bind(value)))
		}
	}
	if parameters == nil {
		return "1 = 0"
	}
	return st.quoted(c) + " IN (" + strings.Join(parameters, ", ") + ")"
}

var uuid = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// argument returns canonical text as a value to bind, if the column could hold it.
// Some databases answer any other with an error.
func (c *column) argument(text string, d *Dialect) (value any, ok bool) {
	switch {
	case c.kind == kindBinary:
		bytes, err := hex.DecodeString(text)
		return bytes, err == nil
	case d.loose:
		return text, true
	case c.kind == kindInteger:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n, true
		}
		// A column that is compared as a bigint has no larger values.
		_, err := strconv.ParseUint(text, 10, 64)
		return text, err == nil && c.bind == ""
	case c.kind == kindDecimal:
		_, err := sobject.Text(text).Decimal()
		return text, err == nil
	case c.kind == kindUUID:
		return text, uuid.MatchString(text)
	default:
		return text, utf8.ValidString(text) && !strings.Contains(text, "\x00")
	}
}
