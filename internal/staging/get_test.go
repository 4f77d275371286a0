package staging

import (
	"context"
	"iter"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

// Six Gets that waited behind the Puts once held two pages each, which was a third of a large run's heap.
func TestAGetThatWaitsForItsTurnHoldsOnePage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := newTable(&DB{turns: turnstile{busy: true}}, 1, "Account", "Account")
		read := 0
		pages := func(context.Context) iter.Seq2[Got, error] {
			return func(yield func(Got, error) bool) {
				for read++; yield(Got{}, nil); {
					read++
				}
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- table.AddPages(ctx, Unit{}, pages, nil) }()
		synctest.Wait()
		assert.Equal(t, 1, read)
		cancel()
		assert.ErrorIs(t, <-ended, context.Canceled)
	})
}
