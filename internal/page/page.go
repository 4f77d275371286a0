// Package page cuts streams of records into slices of bounded size, which is
// what keeps memory flat however many or large the rows are.
package page

import (
	"iter"

	"github.com/sfmove/sfmove/sobject"
)

// Size returns about how many bytes a record takes to send. It allows for
// quotes, for "#N/A", and for keys that grow into IDs.
func Size(r sobject.Record) int {
	n := 2 * len(r.Key)
	for _, v := range r.Values() {
		n += len(v.Text()) + len(`#N/A,`)
	}
	return n
}

// Records groups a stream into slices that end at the given number of rows, or
// with the row that reaches the given bytes. Each slice may be kept. An error
// ends the sequence, and the rows gathered since the last slice are dropped.
func Records(stream iter.Seq2[sobject.Record, error], rows, bytes int) iter.Seq2[[]sobject.Record, error] {
	return func(yield func([]sobject.Record, error) bool) {
		var page []sobject.Record
		size := 0
		for r, err := range stream {
			if err != nil {
				yield(nil, err)
				return
			}
			page, size = append(page, r), size+Size(r)
			if len(page) == rows || size >= bytes {
				if !yield(page, nil) {
					return
				}
				page, size = make([]sobject.Record, 0, len(page)), 0
			}
		}
		if len(page) > 0 {
			yield(page, nil)
		}
	}
}

// Count returns how many pages of a size it takes to hold n things.
func Count(n, size int64) int64 { return (n + size - 1) / size }

// Of groups a sequence into slices of a size, or less at the end. Each may be kept.
func Of[T any](items iter.Seq[T], size int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		var page []T
		for item := range items {
			if page = append(page, item); len(page) == size {
				if !yield(page) {
					return
				}
				page = nil
			}
		}
		if page != nil {
			yield(page)
		}
	}
}
