package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/sfmove/sfmove/stage/driver"
)

const closeTimeout = 5 * time.Second

// A stage's tables go from empty to full in seconds, so their statistics are always wrong. The planner is
// therefore left only the plans that the SQL was written for: probing indexes, or hashing for a [driver.Scan].
const (
	probing = `SET enable_nestloop = on; SET enable_hashjoin = off; SET enable_sort = off;`
	hashing = `SET enable_nestloop = off; SET enable_hashjoin = on; SET enable_sort = on;`

	// Commits are never asynchronous: a worker outlives a crash of the server, and would go on from pages that it had lost.
	// The keepalives free the locks of a machine that has vanished.
	settings = probing + `SET enable_mergejoin = off; SET enable_material = off; SET enable_memoize = off; SET jit = off;
		SET max_parallel_workers_per_gather = 0; SET random_page_cost = 1.1; SET work_mem = '32MB';
		SET synchronous_commit = on; SET client_encoding = UTF8; SET standard_conforming_strings = on; SET client_min_messages = error;
		SET statement_timeout = 0; SET lock_timeout = 0; SET idle_session_timeout = 0; SET idle_in_transaction_session_timeout = 0;
		SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;`
)

// conn implements [driver.Conn]. It connects when it is first used, and again after it has been cut off.
type conn struct {
	server *server
	wire   *pgconn.PgConn
	types  *pgtype.Map
	// translated holds the statements that have been used, by their own text.
	translated              map[string]string
	spareRows, spareColumns spares
}

// start runs SQL that can be repeated, on a new connection if the last turns out to be dead.
func (c *conn) start(ctx context.Context, sql string) (err error) {
	if c.wire != nil {
		if err = c.wire.Exec(ctx, sql).Close(); err == nil || !c.wire.IsClosed() || ctx.Err() != nil {
			return explain(ctx, err)
		}
		_ = c.Close()
	}
	if c.wire, err = pgconn.ConnectConfig(ctx, c.server.config); err != nil {
		return explain(ctx, err)
	}
	c.types, c.translated = pgtype.NewMap(), map[string]string{}
	if err := c.wire.Exec(ctx, settings+"SET search_path = "+c.server.schemas()).Close(); err != nil {
		return errors.Join(explain(ctx, err), c.Close())
	}
	return explain(ctx, c.wire.Exec(ctx, sql).Close())
}

// number runs a query of the server's own SQL, outside any transaction.
func (c *conn) number(ctx context.Context, sql string) (n int64, err error) {
	if err = c.start(ctx, ";"); err == nil {
		_, err = (&tx{c, ctx}).query(sql, nil, func(r driver.Row) error { n = r.Int(0); return nil })
	}
	return n, err
}

func (c *conn) Transact(ctx context.Context, mode driver.Mode, do func(driver.Tx) error) error {
	return c.transact(ctx, mode, func(t *tx) error { return do(t) })
}

func (c *conn) transact(ctx context.Context, mode driver.Mode, do func(*tx) error) error {
	// The timeout ends a frozen writer that no process of ours is waiting for.
	begin := "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5min';"
	switch mode {
	case driver.Read:
		begin = "BEGIN ISOLATION LEVEL REPEATABLE READ"
	case driver.Write:
		begin += fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", c.server.key)
	case driver.Beside:
	}
	defer c.server.watch(ctx)()
	defer c.abandon(ctx)
	if err := c.start(ctx, begin); err != nil {
		return err
	}
	t := &tx{c, ctx}
	if err := do(t); err != nil {
		return err
	}
	return t.exec("COMMIT")
}

// abandon ends any transaction that is still open.
func (c *conn) abandon(ctx context.Context) {
	if c.wire != nil && (c.wire.IsClosed() || c.wire.TxStatus() != 'I' && c.wire.Exec(ctx, "ROLLBACK").Close() != nil) {
		_ = c.Close()
	}
}

// Close never fails: the server ends a session however its connection ends.
func (c *conn) Close() error {
	if c.wire != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_ = c.wire.Close(ctx)
		<-c.wire.CleanupDone()
		c.wire = nil
	}
	return nil
}

// explain gives an error of the connection or the server its meaning for a stage.
func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	is := func(codes ...string) bool {
		return slices.ContainsFunc(codes, func(code string) bool { return strings.HasPrefix(refusal.Code, code) })
	}
	switch {
	// A lost connection, a rollback by the server, its shutdown, an idle transaction, too many sessions, and a standby.
	case !refused || is("080", "40", "57", "25P03", "53300", "25006"):
		return fmt.Errorf("%w: %w", driver.ErrUnavailable, err)
	case is("53100"):
		return fmt.Errorf("%w: %w", driver.ErrFull, err)
	case is("XX001", "XX002"):
		return fmt.Errorf("%w: %w", driver.ErrDamaged, err)
	case is("54000") && strings.Contains(refusal.Message, "index row"):
		return fmt.Errorf("a key is longer than the 2,600 bytes that PostgreSQL can index: %w", err)
	}
	return err
}
