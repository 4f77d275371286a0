package staging

import (
	"context"
	"errors"

	"github.com/sfmove/sfmove/stage/driver"
)

// pool lends a fixed number of connections.
type pool struct {
	// idle has nil for each that is not open.
	idle chan driver.Conn
	keep bool
}

const keepOpen, closeAfterUse = true, false

func newPool(size int, keep bool) pool {
	p := pool{idle: make(chan driver.Conn, size), keep: keep}
	for range size {
		p.idle <- nil
	}
	return p
}

// take waits for a connection, or for nil, which is leave to open one.
func (p pool) take(ctx context.Context) (driver.Conn, error) {
	select {
	case c, open := <-p.idle:
		if !open {
			return nil, ErrClosed
		}
		return c, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// put returns what was taken or opened.
func (p pool) put(c driver.Conn) (err error) {
	if !p.keep && c != nil {
		c, err = nil, c.Close()
	}
	p.idle <- c
	return err
}

// close waits for every connection, and closes it.
func (p pool) close() (err error) {
	for range cap(p.idle) {
		if c := <-p.idle; c != nil {
			err = errors.Join(err, c.Close())
		}
	}
	close(p.idle)
	return err
}
