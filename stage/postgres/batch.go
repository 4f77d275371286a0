package postgres

import (
	"bytes"
	"encoding/binary"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sfmove/sfmove/stage/driver"
)

// batchBytes is about how much a batch gathers before it is sent.
const batchBytes = 1 << 20

var (
	plainInsert = regexp.MustCompile(`(?s)^INSERT INTO (.*) VALUES \(\$\d+(?:, \$\d+)*\)$`)
	plainUpdate = regexp.MustCompile(`(?s)^(UPDATE .* SET )([\w\s,()=$]+) WHERE (\w+ = \$\d+)$`)
)

// Batch sends plain inserts by COPY, updates by key as one join, and anything else down a pipeline.
func (t *tx) Batch(sql string) driver.Batch {
	sql = t.translate(sql)
	if m := plainInsert.FindStringSubmatch(sql); m != nil {
		return &batch{gatherer: &copier{tx: t, into: m[1]}}
	}
	if m := plainUpdate.FindStringSubmatch(sql); m != nil {
		columns := strings.NewReplacer("$", "given.c")
		return &batch{gatherer: &updater{tx: t, update: m[1] + columns.Replace(m[2]), where: columns.Replace(m[3])}}
	}
	return &batch{gatherer: &pipeline{tx: t, sql: sql}}
}

// gatherer is one way to send many rows.
type gatherer interface {
	// gather returns how many bytes the row takes.
	gather(args []driver.Arg) int
	send() (changed int64, err error)
}

type batch struct {
	gatherer
	size    int
	changed int64
}

func (b *batch) Add(args []driver.Arg) (err error) {
	if b.size += b.gather(args); b.size >= batchBytes {
		b.changed, err = b.Flush()
	}
	return err
}

func (b *batch) Flush() (changed int64, err error) {
	if b.size > 0 {
		changed, err = b.send()
	}
	changed += b.changed
	b.size, b.changed = 0, 0
	return changed, err
}

// spares holds buffers between sends. Growing new ones would take a third of the time that a write spends in this process.
type spares [][]byte

func (s *spares) take() (buf []byte) {
	if n := len(*s) - 1; n >= 0 {
		buf, *s = (*s)[n], (*s)[:n]
	}
	return buf
}

// give keeps no buffer that one long row has made large.
func (s *spares) give(buf []byte) {
	if cap(buf) <= 2*batchBytes {
		*s = append(*s, buf[:0])
	}
}

type copier struct {
	*tx
	into string
	rows []byte
}

func (c *copier) gather(args []driver.Arg) int {
	if c.rows == nil {
		c.rows = c.spareRows.take()
	}
	before := len(c.rows)
	c.rows = binary.BigEndian.AppendUint16(c.rows, uint16(len(args)))
	for i := range args {
		c.rows = appendValue(c.rows, &args[i])
	}
	return len(c.rows) - before
}

func (c *copier) send() (int64, error) {
	const header = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00"
	data := io.MultiReader(strings.NewReader(header), bytes.NewReader(c.rows))
	tag, err := c.wire.CopyFrom(c.ctx, data, "COPY "+c.into+" FROM STDIN (FORMAT binary)")
	if err == nil { // or pgx may still be reading them
		c.spareRows.give(c.rows)
	}
	c.rows = nil
	return tag.RowsAffected(), explain(c.ctx, err)
}

type updater struct {
	*tx
	update, where string
	types         []driver.Type
	columns       [][]byte
	rows          int
}

func (u *updater) gather(args []driver.Arg) (size int) {
	if u.rows == 0 {
		u.columns, u.types = make([][]byte, len(args)), make([]driver.Type, len(args))
		for i := range args {
			u.columns[i] = appendListHeader(u.spareColumns.take(), args[i].Type, 0)
		}
	}
	for i := range args {
		size -= len(u.columns[i])
		u.columns[i], u.types[i] = appendValue(u.columns[i], &args[i]), args[i].Type
		size += len(u.columns[i])
	}
	u.rows++
	return size
}

func (u *updater) send() (int64, error) {
	types, numbers := make([]uint32, len(u.columns)), make([]string, len(u.columns))
	for i, column := range u.columns {
		appendListHeader(column[:0], u.types[i], u.rows) // over the first, now that the length is known
		types[i], numbers[i] = listOIDs[u.types[i]], strconv.Itoa(i+1)
		defer u.spareColumns.give(column) // the last first, so that each goes to the same column next time
	}
	u.rows = 0
	// In a select list, unnest gives its rows as it goes; in FROM, it would store them first.
	sql := u.update + " FROM (SELECT unnest($" + strings.Join(numbers, "), unnest($") + ")) given (c" + strings.Join(numbers, ", c") + ") WHERE " + u.where
	tag, err := u.wire.ExecParams(u.ctx, sql, u.columns, types, inBinary, nil).Close()
	return tag.RowsAffected(), explain(u.ctx, err)
}

type pipeline struct {
	*tx
	sql   string
	types []uint32
	rows  [][][]byte
}

func (p *pipeline) gather(args []driver.Arg) (size int) {
	const overhead = 32
	values, types := parameters(args)
	p.rows, p.types = append(p.rows, values), types
	for _, value := range values {
		size += overhead + len(value)
	}
	return size
}

func (p *pipeline) send() (changed int64, err error) {
	if _, err := p.wire.Prepare(p.ctx, "", p.sql, p.types); err != nil {
		return 0, explain(p.ctx, err)
	}
	var all pgconn.Batch
	for _, values := range p.rows {
		all.ExecPrepared("", values, inBinary, nil)
	}
	p.rows = p.rows[:0]
	results, err := p.wire.ExecBatch(p.ctx, &all).ReadAll()
	for _, result := range results {
		changed += result.CommandTag.RowsAffected()
	}
	return changed, explain(p.ctx, err)
}
