package sqlite

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/sfmove/sfmove/stage/driver"
)

// groupArgs is about how many arguments one statement of a batch takes.
const groupArgs = 256

var plainInsert = regexp.MustCompile(`(?s)^INSERT (INTO [^?]* VALUES )(\((?:(?:\?|\d+), )*\?\))([^?]*)$`)

// batch runs a statement for each row. Plain inserts go in groups, since starting a statement costs as much as a narrow row.
type batch struct {
	conn *conn
	// one takes a row of width arguments and, unless it is nil, group takes size rows.
	one, group  *batchStatement
	width, size int
	// waiting holds the arguments of rows that do not yet make a group.
	waiting []driver.Arg
	changed int64
}

type batchStatement struct {
	sql      string
	prepared *sqlite3.Stmt
}

func (c *conn) Batch(sql string) driver.Batch {
	b := &batch{conn: c, one: &batchStatement{sql: sql}}
	if m := plainInsert.FindStringSubmatch(sql); m != nil && 2*strings.Count(m[2], "?") <= groupArgs {
		// A failure ends the transaction, so SQLite need not journal the rows of a group to take them back.
		b.width = strings.Count(m[2], "?")
		b.size = groupArgs / b.width
		b.group = &batchStatement{sql: "INSERT OR FAIL " + m[1] + m[2] + strings.Repeat(", "+m[2], b.size-1) + m[3]}
	}
	return b
}

func (b *batch) Add(args []driver.Arg) error {
	if b.group == nil {
		return b.run(b.one, args)
	}
	b.waiting = append(b.waiting, args...)
	for i := len(b.waiting) - len(args); i < len(b.waiting); i++ {
		if arg := &b.waiting[i]; arg.Type == driver.Blob {
			arg.Blob = bytes.Clone(arg.Blob)
		}
	}
	if len(b.waiting) < b.size*b.width {
		return nil
	}
	args, b.waiting = b.waiting, b.waiting[:0]
	return b.run(b.group, args)
}

func (b *batch) Flush() (changed int64, err error) {
	if len(b.waiting) > 0 {
		for args := range slices.Chunk(b.waiting, b.width) {
			if err := b.run(b.one, args); err != nil {
				return 0, err
			}
		}
	}
	if b.group != nil && b.group.prepared != nil {
		err = b.group.prepared.ClearBindings() // or the kept statement would keep a copy of its rows
	}
	changed, b.changed, b.waiting = b.changed, 0, b.waiting[:0]
	return changed, err
}

func (b *batch) run(s *batchStatement, args []driver.Arg) (err error) {
	if s.prepared == nil {
		if s.prepared, err = b.conn.prepared(s.sql); err != nil {
			return err
		}
	}
	err = run(s.prepared, args, nil)
	b.changed += b.conn.handle.Changes()
	return err
}
