package sqldb_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/extract/sqldb"
)

type keyType struct {
	declared string
	values   *rapid.Generator[any]
}

func keyTypes(product string) []keyType {
	integers := rapid.OneOf(rapid.Int64Range(-3, 3), rapid.Int64(), rapid.Int64Range(math.MaxInt64-5, math.MaxInt64)).AsAny()
	words := rapid.StringOfN(rapid.RuneFrom([]rune(`aAbBéÉß_ 10'"\`)), 0, 3, -1).AsAny()
	decimals := rapid.StringMatching(`-?(9007199254740992)?[0-9]\.[0-9]{2}`).AsAny()
	floats := rapid.Float64Range(-9, 9).AsAny()
	uuids := rapid.StringMatching(`[0-9a-f]{8}-[0-9a-f]{4}-[14][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`).AsAny()
	bytes := rapid.SliceOfN(rapid.SampledFrom([]byte{0, ' ', 'a', 'A', 0x80, 0xff}), 0, 3).AsAny()
	return append(map[string][]keyType{
		sqlite:   {{"TEXT COLLATE NOCASE", words}, {"BLOB", bytes}, {"UUID", uuids}, {"", rapid.OneOf(integers, words, floats, bytes)}},
		postgres: {{`TEXT COLLATE "en-x-icu"`, words}, {"BYTEA", bytes}, {"UUID", uuids}, {"INET", rapid.StringMatching(`10\.0\.0\.[1-9][0-9]?`).AsAny()}},
		mariadb: {
			{"VARCHAR(9) CHARACTER SET latin1", words}, {"VARCHAR(9) COLLATE utf8mb4_bin", words}, {"VARBINARY(9)", bytes}, {"BINARY(4)", bytes},
			{"UUID", uuids}, {"BIGINT UNSIGNED", rapid.Uint64Range(math.MaxUint64-50, math.MaxUint64).AsAny()}, {"FLOAT", floats},
			{"ENUM('z', 'm', 'a')", rapid.SampledFrom([]any{"z", "m", "a"})}, // sorts one way, and compares another
		},
	}[product], keyType{"BIGINT", integers}, keyType{"VARCHAR(9)", words}, keyType{"CHAR(5)", words},
		keyType{"DECIMAL(30,2)", decimals}, keyType{"DOUBLE PRECISION", floats})
}

func TestChunksHoldEachRowOnce(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		types := keyTypes(d.product)
		for i, k := range types {
			d.exec(t, fmt.Sprintf("CREATE TABLE t%d (k %s, n INT)", i, k.declared))
			d.exec(t, fmt.Sprintf("CREATE INDEX by_key%d ON t%[1]d (k)", i))
		}
		cuts := 0
		rapid.Check(t, func(rt *rapid.T) {
			i := int(rapid.Uint64().Draw(rt, "type") % uint64(len(types)))
			table := "t" + strconv.Itoa(i)
			var rows [][]any
			var want, got []string
			q := extract.Query{Object: table, Where: rapid.SampledFrom([]string{"", "n < 5 OR n > 9"}).Draw(rt, "where")}
			values := rapid.OneOf(types[i].values, types[i].values, rapid.Just[any](nil))
			for n, key := range rapid.SliceOfN(values, 10, 40).Draw(rt, types[i].declared) {
				if rows = append(rows, []any{key, n}); q.Where == "" || n < 5 || n > 9 {
					want = append(want, strconv.Itoa(n))
				}
			}
			// Some rows arrive after the cut, with keys anywhere.
			early := len(rows) - rapid.IntRange(0, 10).Draw(rt, "late")
			d.exec(rt, "DELETE FROM "+table)
			d.insert(rt, table, rows[:early]...)
			config := sqldb.Config{ChunkRows: rapid.IntRange(1, 6).Draw(rt, "size")}
			chunks, err := d.source(rt, config, sqldb.Table{Object: table, Key: "k"}).Chunks(t.Context(), q)
			require.NoError(rt, err)
			d.insert(rt, table, rows[early:]...)
			cuts += len(chunks) - 1

			saved, err := json.Marshal(chunks)
			require.NoError(rt, err)
			var restored []extract.Chunk
			require.NoError(rt, json.Unmarshal(saved, &restored))
			other := d.source(rt, config, sqldb.Table{Object: table, Key: "k"})
			var found []string
			for _, c := range restored {
				for r, err := range other.Read(t.Context(), q, c) {
					require.NoError(rt, err)
					got, found = append(got, r.Get("n").Text()), append(found, r.Key)
				}
			}
			require.ElementsMatch(rt, want, got, "%s", saved)

			// Each key finds its rows again.
			found = slices.DeleteFunc(found, reading.IsBlank)
			q.In = extract.OneOf("Id", found...)
			n, err := other.Count(t.Context(), q)
			require.NoError(rt, err)
			require.Len(rt, found, int(n))
		})
		assert.Greater(t, cuts, map[bool]int{false: 100, true: 20}[testing.Short()], "a short run makes a fifth of the checks")
	})
}

func TestChunksAreEvenHoweverGappyTheKeys(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		d.exec(t, "CREATE TABLE t (k BIGINT)")
		for n := range 10 {
			d.insert(t, "t", []any{int64(1) << (6 * n)})
		}
		s, q := d.source(t, sqldb.Config{ChunkRows: 4}, sqldb.Table{Object: "t", Key: "k"}), extract.Query{Object: "t"}
		chunks, err := s.Chunks(t.Context(), q)
		require.NoError(t, err)
		var sizes []int64
		for i, c := range chunks {
			sizes = append(sizes, 0)
			for _, err := range s.Read(t.Context(), q, c) {
				require.NoError(t, err)
				sizes[i]++
			}
			assert.Equal(t, sizes[i], c.Rows)
		}
		assert.Equal(t, []int64{4, 4, 2}, sizes)

		var refusal error
		for _, err := range s.Read(t.Context(), q, extract.Chunk{From: "1 OR 1 = 1"}) {
			refusal = err
		}
		assert.ErrorContains(t, refusal, "not one of this source's")
	})
}
