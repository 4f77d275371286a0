package staging

import (
	"context"
	"iter"
	"strconv"
)

// readPage is how many rows are read at a time for a caller's loop.
const readPage = 2000

// count runs a query for one number.
func (t *Table) count(ctx context.Context, query string, args ...int64) (n int64, err error) {
	err = t.db.read(ctx, func(c *conn) error {
		s := t.sql(c, query)
		for _, arg := range args {
			s.int(arg)
		}
		n, err = s.number()
		return err
	})
	return n, err
}

// pages runs a query a page at a time, holding no connection while it yields. The
// query gives an ascending position first, and takes the last position seen as the
// argument that follows args.
func (t *Table) pages[T any](ctx context.Context, size int, query string, args []int64, scan func(*row) (T, error)) iter.Seq2[[]T, error] {
	return t.db.pages(ctx, size, t.text(query), args, scan)
}

func (db *DB) pages[T any](ctx context.Context, size int, query string, args []int64, scan func(*row) (T, error)) iter.Seq2[[]T, error] {
	return db.filledPages(ctx, size, query, args, scan, func(*conn, []T) error { return nil })
}

// filledPages lets fill complete each page, by queries of its own.
func (db *DB) filledPages[T any](
	ctx context.Context, size int, query string, args []int64, scan func(*row) (T, error), fill func(*conn, []T) error,
) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		for position := int64(0); ; {
			var page []T
			err := db.read(ctx, func(c *conn) error {
				s := c.sql(query + " LIMIT " + strconv.Itoa(size))
				for _, arg := range args {
					s.int(arg)
				}
				err := s.int(position).each(func(r *row) error {
					position = r.int()
					item, err := scan(r)
					page = append(page, item)
					return err
				})
				if err != nil || page == nil {
					return err
				}
				return fill(c, page)
			})
			if err != nil {
				yield(nil, err)
				return
			}
			if page == nil || !yield(page, nil) {
				return
			}
		}
	}
}

func flatten[T any](pages iter.Seq2[[]T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page, err := range pages {
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range page {
				if !yield(item, nil) {
					return
				}
			}
		}
	}
}
