package reading

import (
	"context"
	"errors"
	"iter"

	"github.com/sfmove/sfmove/internal/foreign"
	"github.com/sfmove/sfmove/internal/guarded"
	"github.com/sfmove/sfmove/sobject"
)

const (
	// parallel is how many chunks or requests one call has running. It is below
	// the five long requests that the smallest orgs allow at once.
	parallel = 4
	// handful is how many rows cross between goroutines at a time.
	handful = 64
	// groupBytes is how much text ends a group of rows early.
	groupBytes = 256 << 10
)

// Emitter takes one row. Whoever calls it must stop at, and return, its error.
type Emitter func(sobject.Record) error

var errStopped = errors.New("the caller stopped reading")

// Stream turns a function that emits rows into a sequence.
func Stream(produce func(Emitter) error) iter.Seq2[sobject.Record, error] {
	return func(yield func(sobject.Record, error) bool) {
		stopped := false
		err := produce(func(r sobject.Record) error {
			if stopped = !yield(r, nil); stopped {
				return errStopped
			}
			return nil
		})
		if err != nil && !stopped {
			yield(sobject.Record{}, err)
		}
	}
}

// Drain is the reverse of [Stream].
func Drain(rows iter.Seq2[sobject.Record, error], emit Emitter) error {
	return drain(rows, emit, func(err error) error { return err })
}

// DrainSource is [Drain] for the rows of a source that may be the user's own.
func DrainSource(rows iter.Seq2[sobject.Record, error], emit Emitter) error {
	return drain(rows, emit, foreign.FromSource)
}

func drain(rows iter.Seq2[sobject.Record, error], emit Emitter, mark func(error) error) error {
	for r, err := range rows {
		if err != nil {
			return mark(err)
		}
		if err := emit(r); err != nil {
			return err
		}
	}
	return nil
}

// Each calls do for every part, a few at once, until one fails.
func Each[T any](ctx context.Context, parts []T, do func(ctx context.Context, i int, part T) error) error {
	group, ctx := guarded.WithContext(ctx)
	group.SetLimit(parallel)
	for i, part := range parts {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, i, part)
		})
	}
	return group.Wait()
}

// Merge reads a few parts at once, and emits their rows on the caller's
// goroutine. It returns only when every reader has.
func Merge[T any](ctx context.Context, parts []T, emit Emitter, read func(context.Context, T, Emitter) error) error {
	if len(parts) == 1 {
		return read(ctx, parts[0], emit)
	}
	ctx, cancel := context.WithCancel(ctx)
	handfuls := make(chan []sobject.Record)
	defer func() {
		cancel()
		for range handfuls { // waits for the readers, even if emit panicked
		}
	}()

	var readErr error
	go func() {
		defer close(handfuls)
		readErr = Each(ctx, parts, func(ctx context.Context, _ int, part T) error {
			return InGroups(handful, func(emit Emitter) error { return read(ctx, part, emit) }, func(rows []sobject.Record) error {
				handfuls <- rows
				return ctx.Err()
			})
		})
	}()
	for rows := range handfuls {
		for _, r := range rows {
			if err := emit(r); err != nil {
				return err
			}
		}
	}
	return readErr
}

// InGroups hands produced rows to take, up to size at a time, and fewer if
// they are long.
func InGroups(size int, produce func(Emitter) error, take func([]sobject.Record) error) error {
	var group []sobject.Record
	var bytes int
	err := produce(func(r sobject.Record) error {
		if group == nil {
			group = make([]sobject.Record, 0, size)
		}
		for _, v := range r.Values() {
			bytes += len(v.Text())
		}
		if group = append(group, r); len(group) < size && bytes < groupBytes {
			return nil
		}
		full := group
		group, bytes = nil, 0
		return take(full)
	})
	if err != nil || group == nil {
		return err
	}
	return take(group)
}
