package table

import (
	"cmp"
	"strings"
	"time"

	"github.com/sfmove/sfmove/sobject"
)

// way is one of the two ways to read a cell that has two: with a decimal point or a
// comma, or with the day or the month first.
type way uint8

const (
	first way = 1 << iota
	second
)

// pick returns the reading for a way. If none is settled, no cell has two readings
// that differ.
func (w way) pick[T comparable](a, b T) T {
	switch w {
	case first:
		return a
	case second:
		return b
	}
	return cmp.Or(a, b)
}

// column is one column of one sheet. The survey fills it in, and then it does not change.
type column struct {
	header string
	field  sobject.Field
	// mapped says that the column is meant to be loaded.
	mapped bool
	filled bool
	// parents is set if the cells hold a field of a lookup's parent, and not its key.
	parents []parentField

	way way
	// seen holds each way that some cell can only be read in, and doubt is the first
	// line with a cell that can be read in both.
	seen  way
	doubt int
	// currency is the column's first symbol. An amount with another is not read.
	currency string
}

func (c *column) weigh[T comparable](line int, a, b T) {
	var none T
	switch {
	case a == b:
	case b == none:
		c.seen |= first
	case a == none:
		c.seen |= second
	case c.doubt == 0:
		c.doubt = line
	}
}

func (c *column) isDate() bool {
	return c.field.Type == sobject.TypeDate || c.field.Type == sobject.TypeDateTime
}

// canonical returns the cell's value if it is spelt as Salesforce spells it.
func (c *column) canonical(s string) (sobject.Value, bool) {
	v, err := c.field.Canonical(sobject.Text(s))
	return v, err == nil
}

// observe learns from a cell how the column is spelt.
func (c *column) observe(sheet *Sheet, o *Options, line int, text string, kind Kind) error {
	s := strings.TrimSpace(text)
	if s == "" {
		return nil
	}
	c.filled = true
	switch t := c.field.Type; {
	case kind == Broken && c.mapped:
		// A cell that its field cannot hold will reject its own row.
		if _, passes := c.canonical(s); passes {
			return sheet.Fault(line, "", "the formula in %q has an error or no saved result; fix it in a spreadsheet and save", c.header)
		}
	case t.IsNumber() && kind == Text:
		n := numeralOf(s, t)
		point, comma := n.readings()
		c.weigh(line, point, comma)
		c.currency = cmp.Or(c.currency, n.currency)
	case c.isDate():
		return c.observeDate(sheet, o, line, s)
	}
	return nil
}

func (c *column) observeDate(sheet *Sheet, o *Options, line int, s string) error {
	if _, ok := c.canonical(s); ok {
		return nil
	}
	m, ok := momentOf(s)
	dayFirst, monthFirst := m.readings(o.FirstYear)
	switch {
	case !ok || dayFirst.IsZero() && monthFirst.IsZero():
	case m.shortYear && o.FirstYear == 0:
		return sheet.Fault(line, "FirstYear", "the year in %q has two digits, so its century is unknown", c.header)
	case c.field.Type == sobject.TypeDateTime && m.zone == nil && o.Zone == nil:
		return sheet.Fault(line, "Zone", "the date and time in %q has no time zone", c.header)
	default:
		c.weigh(line, dayFirst, monthFirst)
	}
	return nil
}

// settle chooses the column's way, once every cell is seen. marks holds the decimal
// marks seen anywhere in the sheet.
func (c *column) settle(sheet *Sheet, o *Options, marks way) error {
	option, problem := "Dates", "the date in %q could have the day or the month first"
	chosen, seen := map[DateOrder]way{DayFirst: first, MonthFirst: second}[o.Dates], c.seen
	if c.field.Type.IsNumber() {
		option, problem = "Decimal", "the point or comma in %q could mark decimals or thousands"
		chosen, seen = map[rune]way{'.': first, ',': second}[cmp.Or(sheet.Decimal, o.Decimal)], cmp.Or(c.seen, marks)
	}
	switch {
	case chosen != 0:
		c.way = chosen
	case c.doubt == 0:
	case seen == first || seen == second:
		c.way = seen
	case seen == 0:
		return sheet.Fault(c.doubt, option, problem+", and no other cell tells which", c.header)
	default:
		return sheet.Fault(c.doubt, option, problem+", and other cells have it both ways", c.header)
	}
	return nil
}

// value reads a cell. One that cannot be read stays as it is, for the mapping to reject.
func (c *column) value(o *Options, text string, kind Kind) sobject.Value {
	s, t := strings.TrimSpace(text), c.field.Type
	if s == "" && o.EmptyAbsent {
		return sobject.Value{}
	}
	switch {
	case t == sobject.TypeReference:
		return sobject.Text(keyOf(s))
	case t.IsNumber():
		s = cmp.Or(c.number(s, kind), s)
	case t == sobject.TypeBoolean:
		s = cmp.Or(checkboxes[strings.ToLower(s)], s)
	case t == sobject.TypeTime:
		if clock, zone, ok := clockOf(s); ok && zone == nil {
			s = time.Time{}.Add(clock).Format("15:04:05.000")
		}
	case c.isDate():
		if v, ok := c.canonical(s); ok {
			return v
		}
		s = cmp.Or(c.date(o, s), s)
	default:
		return sobject.Text(text)
	}
	if v, ok := c.canonical(s); ok {
		return v
	}
	return sobject.Text(text)
}

func (c *column) number(s string, kind Kind) string {
	n := numeralOf(s, c.field.Type)
	point, comma := n.readings()
	switch {
	case kind == Number:
		return point
	case n.currency != "" && n.currency != c.currency:
		return ""
	}
	return c.way.pick(point, comma)
}

func (c *column) date(o *Options, s string) string {
	m, ok := momentOf(s)
	dayFirst, monthFirst := m.readings(o.FirstYear)
	wall := c.way.pick(dayFirst, monthFirst)
	switch {
	case !ok || wall.IsZero():
	case c.field.Type == sobject.TypeDateTime:
		if t, ok := instant(wall, cmp.Or(m.zone, o.Zone, time.UTC)); ok {
			return sobject.DateTime(t).Text()
		}
	case m.clock == 0: // a later time would be cut off
		return wall.Format(time.DateOnly)
	}
	return ""
}
