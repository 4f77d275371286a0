package sqlite

import (
	"cmp"
	"context"
	"errors"

	"github.com/ncruces/go-sqlite3"

	"github.com/sfmove/sfmove/stage/driver"
)

// conn implements [driver.Conn] and [driver.Tx].
type conn struct {
	file        *File
	handle      *sqlite3.Conn
	statements  map[string]*sqlite3.Stmt
	checkpoints checkpointer
}

// keptStatements is more than the objects that are worked on at once need between them.
const keptStatements = 200

func (c *conn) Close() error {
	c.checkpoints.stop()
	c.forget()
	return c.handle.Close()
}

func (c *conn) forget() {
	for _, s := range c.statements {
		_ = s.Close() // it can only repeat the error of the last step
	}
	clear(c.statements)
}

// under lets a context interrupt do, and explains its error.
func (c *conn) under(ctx context.Context, do func() error) error {
	c.handle.SetInterrupt(ctx)
	defer c.handle.SetInterrupt(context.Background())
	return c.file.explain(ctx, do())
}

func (c *conn) Transact(ctx context.Context, mode driver.Mode, do func(driver.Tx) error) error {
	if len(c.statements) > keptStatements {
		c.forget()
	}
	return c.under(ctx, func() error {
		if mode == driver.Read {
			return c.transact("BEGIN", do)
		}
		return c.transact("BEGIN IMMEDIATE", do)
	})
}

func (c *conn) transact(begin string, do func(driver.Tx) error) error {
	if err := c.Script(begin); err != nil {
		return err
	}
	err := do(c)
	if err == nil {
		err = c.Script("COMMIT")
	}
	if err != nil && !c.handle.GetAutocommit() {
		defer c.handle.SetInterrupt(c.handle.SetInterrupt(context.Background()))
		err = errors.Join(err, c.Script("ROLLBACK"))
	}
	return err
}

func (c *conn) Compact(ctx context.Context) error {
	return c.under(ctx, func() error {
		if err := c.Script("VACUUM"); err != nil {
			return err
		}
		c.checkpoints.stop()
		_, err := c.Query("PRAGMA wal_checkpoint(TRUNCATE)", nil, func(r driver.Row) error {
			if busy := r.Int(0); busy != 0 {
				return errors.New("another program is reading the stage, so old rows are still in its log; close it and purge again")
			}
			return nil
		})
		return err
	})
}

func (c *conn) Script(sql string) error { return c.handle.Exec(sql) }

func (c *conn) prepared(sql string) (s *sqlite3.Stmt, err error) {
	if s = c.statements[sql]; s == nil {
		if s, _, err = c.handle.Prepare(sql); err == nil {
			c.statements[sql] = s
		}
	}
	return s, err
}

func (c *conn) Query(sql string, args []driver.Arg, scan func(driver.Row) error) (int64, error) {
	s, err := c.prepared(sql)
	if err == nil {
		// A kept statement would keep its list, and with it the rows that the texts are part of.
		err = cmp.Or(run(s, args, scan), s.ClearBindings())
	}
	return c.handle.Changes(), err
}

func run(s *sqlite3.Stmt, args []driver.Arg, scan func(driver.Row) error) (err error) {
	for i := 0; err == nil && i < len(args); i++ {
		err = bind(s, i+1, &args[i])
	}
	for err == nil && s.Step() {
		err = scan(row{s})
	}
	return cmp.Or(err, s.Err(), s.Reset())
}

func bind(s *sqlite3.Stmt, position int, arg *driver.Arg) error {
	switch {
	case arg.Null:
		return s.BindNull(position)
	case arg.Type == driver.Text:
		return s.BindText(position, arg.Text)
	case arg.Type == driver.Int:
		return s.BindInt64(position, arg.Int)
	case arg.Type == driver.Blob:
		return s.BindBlob(position, arg.Blob)
	case arg.Type == driver.Ints:
		return s.BindPointer(position, arg.Ints)
	}
	return s.BindPointer(position, arg.Texts)
}

type row struct{ statement *sqlite3.Stmt }

func (r row) Int(column int) int64    { return r.statement.ColumnInt64(column) }
func (r row) Bytes(column int) []byte { return r.statement.ColumnRawText(column) }

func (c *conn) Kind(name string) (kind string, err error) {
	_, err = c.Query("SELECT type FROM sqlite_schema WHERE name = ? COLLATE NOCASE", []driver.Arg{{Type: driver.Text, Text: name}},
		func(r driver.Row) error { kind = string(r.Bytes(0)); return nil })
	return kind, err
}

func (c *conn) Names(prefix string) (names []string, err error) {
	_, err = c.Query("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND instr(name, ?) = 1", []driver.Arg{{Type: driver.Text, Text: prefix}},
		func(r driver.Row) error { names = append(names, string(r.Bytes(0))); return nil })
	return names, err
}
