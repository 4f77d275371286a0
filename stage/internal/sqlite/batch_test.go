package sqlite

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/stage/driver"
)

func openTable(t *testing.T) driver.Conn {
	file, err := Open(filepath.Join(t.TempDir(), "stage.db"), "", 0)
	require.NoError(t, err)
	c, err := file.Connect(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	_, err = c.Prepare(t.Context(), `CREATE TABLE "t?" (n INTEGER PRIMARY KEY, fixed INTEGER, b BLOB); CREATE TABLE t (n INTEGER PRIMARY KEY, fixed INTEGER, b BLOB)`, 1)
	require.NoError(t, err)
	return c
}

// fill adds a row for each number, from arguments that it uses again.
func fill(tx driver.Tx, sql string, numbers []int) (changed int64, err error) {
	b, args := tx.Batch(sql), []driver.Arg{{Type: driver.Int}, {Type: driver.Blob}}
	for i, n := range numbers {
		args[0].Int, args[1].Blob = int64(n), strconv.AppendInt(args[1].Blob[:0], int64(i), 10)
		if err := b.Add(args); err != nil {
			return 0, err
		}
	}
	return b.Flush()
}

func contents(tx driver.Tx, table string) (rows []string, err error) {
	_, err = tx.Query("SELECT n, fixed, b FROM "+table+" ORDER BY n", nil, func(r driver.Row) error {
		rows = append(rows, fmt.Sprintf("%d %d %s", r.Int(0), r.Int(1), r.Bytes(2)))
		return nil
	})
	return rows, err
}

func TestABatchOfAnySizeIsItsRowsInOrder(t *testing.T) {
	const group = groupArgs / 2
	c := openTable(t)
	for _, table := range []string{"t", `"t?"`} {
		for _, size := range []int{0, 1, group - 1, group, group + 1, 3*group + 5} {
			// Every number comes twice, and its later row wins.
			var numbers []int
			var want []string
			for i := range size {
				if numbers = append(numbers, i/2); i%2 == 1 || i == size-1 {
					want = append(want, fmt.Sprintf("%d 7 %d", i/2, i))
				}
			}
			require.NoError(t, c.Transact(t.Context(), driver.Write, func(tx driver.Tx) error {
				changed, err := fill(tx, "INSERT INTO "+table+" VALUES (?, 7, ?) ON CONFLICT (n) DO UPDATE SET b = excluded.b", numbers)
				require.NoError(t, err)
				assert.EqualValues(t, size, changed)
				got, err := contents(tx, table)
				require.NoError(t, err)
				assert.Equal(t, want, got)
				return tx.Script("DELETE FROM " + table)
			}))
		}
	}
}

func TestAGroupThatFailsHalfwayLeavesNoRow(t *testing.T) {
	c, numbers := openTable(t), make([]int, groupArgs)
	for i := range numbers {
		numbers[i] = min(i, groupArgs/4)
	}
	require.ErrorContains(t, c.Transact(t.Context(), driver.Write, func(tx driver.Tx) error {
		_, err := fill(tx, "INSERT INTO t VALUES (?, 7, ?)", numbers)
		return err
	}), "UNIQUE")
	require.NoError(t, c.Transact(t.Context(), driver.Read, func(tx driver.Tx) error {
		got, err := contents(tx, "t")
		assert.Empty(t, got)
		return err
	}))
}

func TestAConnectionKeepsOnlySoManyStatements(t *testing.T) {
	c := openTable(t)
	for n := range 3 * keptStatements {
		require.NoError(t, c.Transact(t.Context(), driver.Write, func(tx driver.Tx) error {
			changed, err := fill(tx, fmt.Sprintf("INSERT INTO t VALUES (?, %d, ?)", n), []int{n})
			assert.EqualValues(t, 1, changed)
			return err
		}))
	}
	assert.LessOrEqual(t, len(c.(*conn).statements), keptStatements+1) //nolint:forcetypeassert // as Connect made it
}
