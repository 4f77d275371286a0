// Package postgres keeps a stage in a PostgreSQL server, where processes on many machines can share it.
//
//	db, err := postgres.Open(ctx, "postgres://mover@db.example.com/migrations", postgres.Options{Schema: "cutover"})
//	…
//	defer db.Close()
//
// The result is used just as a stage in a file is. It takes two schemas, which only their owner can
// read: one for the rows, and one with the ending _log for the logs.
//
// # Failures
//
// While the server cannot be reached, calls fail with [stage.ErrUnavailable]; later ones connect again. Every commit
// waits for the server's disk. A process that freezes in a transaction has it ended by any other that it holds up.
package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sfmove/sfmove/stage"
	"github.com/sfmove/sfmove/stage/driver"
)

// Options adjusts [Open]. The zero value suits most uses.
type Options struct {
	// Schema names the stage in its database: up to 59 lower-case letters, digits and underscores. The default is "sfmove".
	Schema string
	// Patience is how long another process may show no sign of life while its transaction holds this one up.
	// The default is ten seconds.
	Patience time.Duration
}

const (
	// A row must fit in 8,160 bytes, where each value takes up to 27: a longer one is moved out.
	tableFields = 280
	// A view has up to 1,600 columns.
	maxFields = 1598
)

var schemaName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,58}$`)

// Open opens the stage in a schema, and creates it if there is none. The URL is any connection string
// that libpq takes, and what it leaves out comes from the PG… variables and the password file. No error repeats it.
func Open(ctx context.Context, url string, opts Options) (*stage.DB, error) {
	s := &server{schema: cmp.Or(opts.Schema, "sfmove"), patience: cmp.Or(opts.Patience, 10*time.Second)}
	if !schemaName.MatchString(s.schema) {
		return nil, fmt.Errorf("open stage: the schema %q is not up to 59 lower-case letters, digits and underscores", s.schema)
	}
	if s.patience < 0 {
		return nil, errors.New("open stage: Patience is negative")
	}
	var err error
	if s.config, err = pgconn.ParseConfig(url); err != nil {
		// The parser's error quotes the URL, and cannot be sure to hide the password of one that is malformed.
		return nil, errors.New("open stage: the PostgreSQL URL is not valid, or names a file that cannot be read")
	}
	s.config.ConnectTimeout = cmp.Or(s.config.ConnectTimeout, 30*time.Second)
	s.key = int64(xxhash.Sum64String("sfmove stage "+s.schema) >> 2)
	s.tag = fmt.Sprintf("sfmove %x ", s.key)
	s.config.RuntimeParams["application_name"] = s.tag + rand.Text()
	s.watcher = &conn{server: s}
	return stage.New(ctx, s)
}

// server implements [driver.Driver].
type server struct {
	config   *pgconn.Config
	schema   string
	patience time.Duration
	// key is the advisory lock of the stage's writer, and the next number that of its holder.
	key int64
	// tag begins the name of every session of the stage. The rest tells one process's from another's.
	tag string

	watching sync.Mutex
	watcher  *conn
}

// schemas returns the two schemas, as a list in SQL.
func (s *server) schemas() string { return `"` + s.schema + `", "` + s.schema + `_log"` }

// inSchemas is a condition on a row of pg_class.
func (s *server) inSchemas() string {
	return fmt.Sprintf("relnamespace IN (SELECT oid FROM pg_namespace WHERE nspname IN ('%s', '%[1]s_log'))", s.schema)
}

func (s *server) Traits() driver.Traits {
	address := net.JoinHostPort(s.config.Host, strconv.Itoa(int(s.config.Port)))
	return driver.Traits{
		Name: s.schema + " at " + address + "/" + s.config.Database, TableFields: tableFields, MaxFields: maxFields, PageRows: 2000, RowLocks: true,
	}
}

func (s *server) Connect(context.Context) (driver.Conn, error) { return &conn{server: s}, nil }

func (s *server) Lock(ctx context.Context) (unlock func() error, err error) {
	c := &conn{server: s}
	held, err := c.number(ctx, fmt.Sprintf("SELECT pg_try_advisory_lock(%d)", s.key+1))
	if held == 0 {
		return nil, errors.Join(err, c.Close())
	}
	return func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
		defer cancel()
		// Closing frees the lock too, but only some time after it returns.
		_ = c.wire.Exec(ctx, "SELECT pg_advisory_unlock_all()").Close()
		return c.Close()
	}, nil
}

// Sync has nothing to do, since every commit waits for the server's disk.
func (s *server) Sync(context.Context) error { return nil }

func (s *server) Space(ctx context.Context) (used, free int64, err error) {
	c := &conn{server: s}
	used, err = c.number(ctx, "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND "+s.inSchemas())
	return used, -1, errors.Join(err, c.Close())
}

func (s *server) Close() error {
	s.watching.Lock()
	defer s.watching.Unlock()
	return s.watcher.Close()
}
