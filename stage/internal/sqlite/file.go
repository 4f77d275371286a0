// Package sqlite is the driver of a stage in a file.
package sqlite

import (
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/array"
	_ "github.com/ncruces/go-sqlite3/vfs/adiantum" // registers the VFS that encrypts

	"github.com/sfmove/sfmove/stage/driver"
)

// ErrKey says that the file could not be read with the key that was given.
var ErrKey = errors.New("the key is wrong, or the file is not an encrypted stage")

// maxFields leaves room, among SQLite's 2,000 columns, for those that a query adds.
const maxFields = 1990

// File implements [driver.Driver].
type File struct {
	path     string
	maxBytes int64
	// key is the encryption key in hex, or empty.
	key string
}

// Open returns the driver of a file, which it creates if there is none. The key and maxBytes may be zero.
func Open(path, key string, maxBytes int64) (*File, error) {
	// SQLite would create the file with the process's umask. It must not be opened
	// here if it exists, since closing a file drops some systems' locks on it.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	f := &File{path: path, maxBytes: maxBytes}
	if key != "" {
		// An encrypted file has no room for a salt of its own. These terms are part
		// of the stage's format.
		stretched, err := pbkdf2.Key(sha256.New, key, []byte("sfmove stage"), 600_000, 32)
		if err != nil {
			return nil, err
		}
		f.key = hex.EncodeToString(stretched)
	}
	return f, nil
}

// Traits implements [driver.Driver].
func (f *File) Traits() driver.Traits {
	return driver.Traits{Name: f.path, TableFields: maxFields, MaxFields: maxFields, PageRows: 1000}
}

// Connect implements [driver.Driver].
func (f *File) Connect(ctx context.Context) (driver.Conn, error) {
	c, err := f.connect(ctx)
	if err != nil {
		return nil, err
	}
	c.handle.WALHook(c.checkpoints.committed)
	return c, nil
}

func (f *File) connect(ctx context.Context) (*conn, error) {
	// The write-ahead log holds rows too, and takes its mode from modeof.
	uri := url.URL{
		Scheme: "file", OmitHost: true, Path: filepath.ToSlash(f.path),
		RawQuery: "modeof=" + strings.ReplaceAll(url.QueryEscape(f.path), "+", "%20"),
	}
	if f.key == "" {
		uri.RawQuery += "&vfs=" + unmapped
	} else {
		// Given by PRAGMA, the key would come too late for the page checksums.
		uri.RawQuery += "&vfs=adiantum&hexkey=" + f.key
	}
	handle, err := sqlite3.OpenContext(ctx, uri.String())
	if err != nil {
		return nil, f.explain(ctx, err)
	}
	c := &conn{file: f, handle: handle, statements: map[string]*sqlite3.Stmt{}, checkpoints: checkpointer{file: f}}
	err = c.Script(`PRAGMA busy_timeout = 60000; PRAGMA cache_size = -4096; PRAGMA synchronous = NORMAL;
		PRAGMA journal_size_limit = 134217728; PRAGMA trusted_schema = OFF`)
	if err == nil {
		err = array.Register(handle)
	}
	if err != nil {
		return nil, errors.Join(f.explain(ctx, err), c.Close())
	}
	return c, nil
}

// Lock implements [driver.Driver].
func (f *File) Lock(context.Context) (unlock func() error, err error) {
	lock := flock.New(f.path+".lock", flock.SetPermissions(0o600))
	if held, err := lock.TryLock(); !held {
		return nil, err
	}
	return lock.Close, nil
}

// Sync implements [driver.Driver]. A commit is in the write-ahead log until a checkpoint, which syncs by itself.
// SQLite would sync the log only while it keeps other writers out. It takes no lock on that file, so
// closing it here drops none.
func (f *File) Sync(context.Context) error {
	log, err := os.OpenFile(f.path+"-wal", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(log.Sync(), log.Close())
}

// Close implements [driver.Driver].
func (f *File) Close() error { return nil }

// explain gives SQLite's errors their meaning for a stage.
func (f *File) explain(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, sqlite3.INTERRUPT) && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, sqlite3.FULL):
		return fmt.Errorf("%w: %w", driver.ErrFull, err)
	case errors.Is(err, sqlite3.NOTADB) && f.key != "":
		return ErrKey
	case errors.Is(err, sqlite3.NOTADB):
		return fmt.Errorf("%w, or else it is encrypted and needs its key", driver.ErrDamaged)
	case errors.Is(err, sqlite3.CORRUPT), errors.Is(err, sqlite3.IOERR_DATA):
		return fmt.Errorf("%w: %w", driver.ErrDamaged, err)
	}
	return err
}
