package page_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sfmove/sfmove/internal/page"
	"github.com/sfmove/sfmove/sobject"
)

func TestPagesEndAtRowsBytesOrAnError(t *testing.T) {
	broken := errors.New("broken")
	stream := func(yield func(sobject.Record, error) bool) {
		for _, size := range []int{1, 1, 1, 1, 100, 1} {
			yield(sobject.RecordOf(map[string]sobject.Value{"A": sobject.Text(strings.Repeat("x", size))}), nil)
		}
		yield(sobject.Record{}, broken)
	}
	var sizes []int
	var last error
	for records, err := range page.Records(stream, 3, 50) {
		sizes, last = append(sizes, len(records)), err
	}
	assert.Equal(t, []int{3, 2, 0}, sizes)
	assert.Equal(t, broken, last)
}

func TestOfEndsWithWhatIsLeft(t *testing.T) {
	assert.Equal(t, [][]int{{1, 2}, {3}}, slices.Collect(page.Of(slices.Values([]int{1, 2, 3}), 2)))
	assert.Equal(t, [][]int{{1, 2}}, slices.Collect(page.Of(slices.Values([]int{1, 2}), 2)))
}
