package sqlite

import (
	"context"

	"github.com/ncruces/go-sqlite3"
)

// logPages is the length from which the write-ahead log is folded into the file.
const logPages = 6000

// checkpointer keeps the write-ahead log short. SQLite would do that in the commit that makes it too long,
// while every other writer waits. Here another connection does most of it, and a commit only the rest,
// since the log starts again only if nothing was added to it meanwhile.
type checkpointer struct {
	file *File
	// other is that connection. It is kept, since a new one reads the whole schema.
	other *conn
	// done is closed when the other connection has done its part. It is nil until that begins.
	done chan struct{}
	// last is the length of the log at the last try, which a long read can have kept from starting it again.
	last int
}

// committed is the hook of the connection that writes. It drops errors as SQLite's own does: the
// commit stands, and a later one tries again.
func (k *checkpointer) committed(writer *sqlite3.Conn, schema string, pages int) error {
	if pages < k.last { // it has started again
		k.last = 0
	}
	if k.done == nil && pages >= max(logPages, k.last+logPages/4) {
		k.done = make(chan struct{})
		go k.beside(k.done)
	}
	select {
	case <-k.done:
		if k.done = nil; pages >= logPages {
			k.last = pages
			_, _, _ = writer.WALCheckpoint(schema, sqlite3.CHECKPOINT_PASSIVE)
		}
	default:
	}
	return nil
}

func (k *checkpointer) beside(done chan<- struct{}) {
	defer close(done)
	if k.other == nil {
		k.other, _ = k.file.connect(context.Background())
	}
	if k.other != nil {
		_ = k.other.Script("PRAGMA wal_checkpoint(PASSIVE)")
	}
}

// stop returns once the other connection is closed.
func (k *checkpointer) stop() {
	if k.done != nil {
		<-k.done
		k.done = nil
	}
	if k.other != nil {
		_ = k.other.Close()
		k.other = nil
	}
}
