// Package driver is what a database supplies to hold a stage. All the staging logic is written once, above it; a driver
// stores, and translates. Package stagetest holds a driver to this contract.
//
// # The SQL
//
// Statements are in the part of SQL that SQLite and PostgreSQL share, and in these forms of SQLite's:
//
//	?, ?2                            an argument
//	array(?) a                       a list argument as a table, with the columns value and rowid, which counts from 1
//	CROSS JOIN t x ON x.c = y.d      a join that probes t's index once for each row so far; a longer condition is in brackets
//	INTEGER, TEXT, BLOB              64 bits; any bytes, compared as bytes; any bytes
//	AUTOINCREMENT, WITHOUT ROWID     after INTEGER PRIMARY KEY, and after a table
//	CREATE VIEW IF NOT EXISTS, julianday(column)
//
// Names in double quotes are of any length, and ignore the case of ASCII letters. Dropping a table may drop the views on it.
// Every join has an index to probe, unless the statement begins with [Scan].
package driver

import (
	"context"
	"errors"
)

// Scan begins a statement that joins whole tables, by columns which may have no index.
const Scan = "/* scan */ "

// A driver wraps its errors in these. Package stage has them under the same names, and says what they mean.
var (
	ErrDamaged     = errors.New("it is damaged, or is not a stage")
	ErrFull        = errors.New("the disk is full")
	ErrUnavailable = errors.New("the stage's server is unavailable")
)

// Driver is one stage in a database. It is safe for concurrent use.
type Driver interface {
	// Traits never changes.
	Traits() Traits
	// Connect returns a new connection.
	Connect(ctx context.Context) (Conn, error)
	// Lock takes a lock that ends with the process. It returns nil at once if anyone has it, even through this Driver.
	Lock(ctx context.Context) (unlock func() error, err error)
	// Sync makes all that has been committed survive a power cut. Other transactions go on meanwhile.
	Sync(ctx context.Context) error
	// Space returns the stage's size in bytes, and how much more it can take, or -1 if that is not known.
	Space(ctx context.Context) (used, free int64, err error)
	// Close is called last, after every connection is closed.
	Close() error
}

// Traits is what a stage must know of a database.
type Traits struct {
	// Name stands for the stage in errors. It holds no secret.
	Name string
	// TableFields is the most text columns that a table can fill, and MaxFields the most that a view can have.
	TableFields, MaxFields int
	// PageRows is how many extracted rows to store in one transaction. More take more memory, and fewer round trips.
	PageRows int
	// RowLocks says that the database runs [Beside] transactions, and that dropping an index would wait for its readers.
	RowLocks bool
}

// Mode is a kind of transaction.
type Mode int

const (
	// Read sees one state of the stage throughout, and writes only temporary tables.
	Read Mode = iota
	// Write is the only one of its kind under way, in any process. Once committed, it is lost only if the caller's machine stops too.
	Write
	// Beside writes while a Write may be under way, and locks only the rows that it changes.
	Beside
)

// Conn is a connection, used by one goroutine at a time. It stays usable after any error.
type Conn interface {
	// Prepare makes an empty database a stage of a format, by a script. It returns the format that the stage has.
	Prepare(ctx context.Context, script string, format int64) (int64, error)
	// Transact commits what do has done, unless that fails. It calls do at most once.
	Transact(ctx context.Context, mode Mode, do func(Tx) error) error
	// Compact rewrites the stage without what has been deleted.
	Compact(ctx context.Context) error
	// Close ends the connection.
	Close() error
}

// Tx is a transaction.
type Tx interface {
	// Script runs statements that take no arguments.
	Script(sql string) error
	// Query runs a statement and calls scan, which must not use the transaction, for each row as it arrives.
	// For an INSERT, UPDATE or DELETE it returns how many rows were changed.
	Query(sql string, args []Arg, scan func(Row) error) (changed int64, err error)
	// Batch readies an INSERT, UPDATE or DELETE to be run many times. An UPDATE must change each row at most once.
	Batch(sql string) Batch
	// Kind returns "table" or "view" for the name of one, and otherwise nothing.
	Kind(name string) (string, error)
	// Names returns the tables and views whose names have a short prefix.
	Names(prefix string) ([]string, error)
}

// Batch is a statement that is run for many rows, with no wait for each.
type Batch interface {
	// Add runs it now or later, in order. The arguments have the same types each time, and are not kept.
	Add(args []Arg) error
	// Flush runs what is left, and returns how many rows have been changed since the last Flush.
	Flush() (changed int64, err error)
}

// Row is a row of a result.
type Row interface {
	// Int returns a number or truth value. NULL is zero.
	Int(column int) int64
	// Bytes returns a text or blob, which is valid until the next call. Only NULL is nil.
	Bytes(column int) []byte
}

// Type is the type of an [Arg].
type Type uint8

// The types.
const (
	Int Type = iota
	Text
	Blob
	Ints
	Texts
)

// Arg is an argument of a statement. Its value is in the field that its type names, so that none is boxed.
type Arg struct {
	Type  Type
	Null  bool
	Int   int64
	Text  string
	Blob  []byte
	Ints  []int64
	Texts []string
}
