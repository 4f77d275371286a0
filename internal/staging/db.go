package staging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/sfmove/sfmove/stage/driver"
)

// Package stage has these under the same names, and says what they mean.
var (
	ErrDamaged     = driver.ErrDamaged
	ErrNewerFormat = errors.New("the stage was made by a newer release of sfmove")
	ErrClosed      = errors.New("the stage is closed")
)

// DB is an open stage.
type DB struct {
	driver driver.Driver
	traits driver.Traits
	// A stage has one writer at a time, on any database, and its logic leans on that: on numbers
	// that follow the greatest so far, on units appearing in order, and on a lease staying as it was checked.
	writer, readers, beside pool
	turns                   turnstile
	// sorters read a large table whole. They are not kept, since a file's would keep all the memory that it took.
	sorters pool
	// holding is locked, and hold has its number, while a [DB.Hold] lasts.
	holding sync.Mutex
	hold    atomic.Int64
	closed  atomic.Bool
}

// New opens the stage that a driver holds, and creates it if there is none.
// The driver is closed with the stage, or if New fails.
func New(ctx context.Context, d driver.Driver) (*DB, error) {
	cores := min(runtime.GOMAXPROCS(0), 8)
	db := &DB{
		driver: d, traits: d.Traits(),
		writer: newPool(1, keepOpen), beside: newPool(1, keepOpen), readers: newPool(cores+2, keepOpen),
		sorters: newPool(max(cores/2, 2), closeAfterUse),
	}
	err := db.use(ctx, db.writer, func(c driver.Conn) error {
		format, err := c.Prepare(ctx, stageSQL, Format)
		if err == nil && format > Format {
			return fmt.Errorf("%w: its format is %d, and this release reads up to %d", ErrNewerFormat, format, Format)
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %w", err), db.Close())
	}
	return db, nil
}

// Close waits for calls under way, and closes the stage. Closing it again does
// nothing.
func (db *DB) Close() (err error) {
	if db.closed.Swap(true) {
		return nil
	}
	// A reader may be waiting to write, and the last connection to close folds a file's write-ahead log into it.
	for _, p := range []pool{db.sorters, db.readers, db.beside, db.writer} {
		err = errors.Join(err, p.close())
	}
	return errors.Join(err, db.driver.Close())
}

// Space returns the size of the stage in bytes, and how much more it can take, which is -1 if a server does not tell.
func (db *DB) Space(ctx context.Context) (used, free int64, err error) {
	if used, free, err = db.driver.Space(ctx); err != nil {
		return 0, 0, fmt.Errorf("measure the room for stage %s: %w", db.traits.Name, err)
	}
	return used, free, nil
}

// read runs do on one consistent view of the stage.
func (db *DB) read(ctx context.Context, do func(*conn) error) error {
	return db.transact(ctx, db.readers, driver.Read, do)
}

// sort is read for work that puts so many rows in order.
func (db *DB) sort(ctx context.Context, rows int64, do func(*conn) error) error {
	if rows <= manyRows {
		return db.read(ctx, do)
	}
	return db.transact(ctx, db.sorters, driver.Read, do)
}

// write runs do as a transaction that survives the death of the process.
func (db *DB) write(ctx context.Context, do func(*conn) error) error {
	return db.writeRanked(ctx, 1, do)
}

// writeRanked is write for work that should give way to any of a lower rank.
func (db *DB) writeRanked(ctx context.Context, rank int, do func(*conn) error) error {
	return db.writeInTurn(ctx, db.turns.join(rank), do)
}

func (db *DB) writeInTurn(ctx context.Context, turn *waiter, do func(*conn) error) error {
	if err := db.turns.await(ctx, turn); err != nil {
		return err
	}
	defer db.turns.leave()
	return db.transact(ctx, db.writer, driver.Write, db.whileHeld(fenced(ctx, do)))
}

// writeDurably runs do as a transaction that survives a power cut, as do all
// those before it.
func (db *DB) writeDurably(ctx context.Context, do func(*conn) error) error {
	if err := db.writeRanked(ctx, 0, do); err != nil {
		return err
	}
	if err := db.driver.Sync(ctx); err != nil {
		return fmt.Errorf("stage %s: %w", db.traits.Name, err)
	}
	return nil
}

// writeBeside is write for a sign of life, which should not wait for a long write to end. It must
// change the row of stage first, as does every other write that changes it, so that no two deadlock.
func (db *DB) writeBeside(ctx context.Context, do func(*conn) error) error {
	if !db.traits.RowLocks {
		return db.writeRanked(ctx, 0, do)
	}
	return db.transact(ctx, db.beside, driver.Beside, fenced(ctx, do))
}

func (db *DB) transact(ctx context.Context, from pool, mode driver.Mode, do func(*conn) error) error {
	return db.use(ctx, from, func(c driver.Conn) error {
		return c.Transact(ctx, mode, func(tx driver.Tx) error {
			c := &conn{tx: tx, traits: db.traits}
			if err := do(c); err != nil {
				return err
			}
			_, err := c.flush()
			return err
		})
	})
}

func (db *DB) use(ctx context.Context, from pool, do func(driver.Conn) error) (err error) {
	c, err := from.take(ctx)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, from.put(c)) }()
	if c == nil {
		c, err = db.driver.Connect(ctx)
	}
	if err == nil {
		err = do(c)
	}
	if err != nil {
		return fmt.Errorf("stage %s: %w", db.traits.Name, err)
	}
	return nil
}
