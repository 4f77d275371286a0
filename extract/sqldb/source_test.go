package sqldb_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/sqldb"
	"github.com/sfmove/sfmove/sobject"
)

func TestInTakesAnyNumberOfValuesAndMatchesKeysExactly(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		d.exec(t, "CREATE TABLE t (code VARCHAR(20), n INT, city VARCHAR(20))")
		d.insert(t, "t", []any{"a", 0, "Évry"}, []any{"A", 1, "évry "}, []any{"x' OR '1'='1", 69999, "Evry"}, []any{nil, 2, nil})
		s := d.source(t, sqldb.Config{}, sqldb.Table{Object: "t", Key: "code"})
		many := []string{"a", "A"}
		for n := 1; n < 70_000; n++ {
			many = append(many, strconv.Itoa(n))
		}
		assert.ElementsMatch(t, []string{"A", "x' OR '1'='1", ""}, keys(t, s, in("t", "n", many...)))
		assert.ElementsMatch(t, []string{"a", "A"}, keys(t, s, in("t", "Id", append(many[:2000:2000], "a")...)))
		assert.Equal(t, []string{"a"}, keys(t, s, in("t", "id", "a")))
		assert.Equal(t, []string{"x' OR '1'='1"}, keys(t, s, in("t", "Id", "x' OR '1'='1")))
		assert.ElementsMatch(t, []string{"a", "A"}, keys(t, s, in("t", "city", "ÉVRY")))
		assert.Equal(t, []string{"A"}, keys(t, s, in("t", "n", "1.0", "1", "zero", "0.4", "99999999999", "18446744073709551615")))
		assert.Empty(t, keys(t, s, in("t", "city", "", " ")))
		assert.Empty(t, keys(t, s, in("t", "Id")))
	})
}

func TestWhereLimitsEveryWayOfReading(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		d.exec(t, "CREATE TABLE t (id INT)")
		d.exec(t, "INSERT INTO t VALUES (4), (NULL), (3), (2), (1)")
		s := d.source(t, sqldb.Config{ChunkRows: 1}, sqldb.Table{Object: "Thing", Key: "id", Select: "SELECT id FROM t -- all\n;"})
		for _, where := range []string{"id = 2 OR id > 2 -- not the first", "id = 2) OR (id > 2"} {
			q := extract.Query{Object: "thing", Where: where}
			assert.ElementsMatch(t, []string{"2", "3", "4"}, keys(t, s, q))
			sample, err := s.Sample(t.Context(), q, 2)
			require.NoError(t, err)
			assert.Equal(t, []string{"2", "3"}, sample)

			q.In = extract.OneOf("Id", "1", "3")
			assert.Equal(t, []string{"3"}, keys(t, s, q))
			sample, err = s.Sample(t.Context(), q, 2)
			require.NoError(t, err)
			assert.Equal(t, []string{"3"}, sample)
		}
		sample, err := s.Sample(t.Context(), extract.Query{Object: "Thing"}, 9)
		require.NoError(t, err)
		assert.Equal(t, []string{"1", "2", "3", "4"}, sample)
	})
}

func TestNamesAreQuoted(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		d.exec(t, `CREATE TABLE "odd""; table" ("order" INT, "a""? {} $1" INT)`)
		d.exec(t, `INSERT INTO "odd""; table" VALUES (1, 5), (2, 6)`)
		var schema string
		require.NoError(t, d.QueryRowContext(t.Context(), d.pick("SELECT 'main'", "SELECT current_schema()", "SELECT database()")).Scan(&schema))
		quote := d.dialect.Quote
		s := d.source(t, sqldb.Config{ChunkRows: 1}, sqldb.Table{Object: "t", Schema: schema, Name: "odd" + quote + "; table", Key: "A" + quote + "? {} $1"})
		assert.ElementsMatch(t, []string{"5", "6"}, keys(t, s, extract.Query{Object: "t"}))
		assert.Equal(t, []string{"6"}, keys(t, s, in("t", "order", "2")))
	})
}

func TestSinceGoesByTheDatabasesClock(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		local := d.pick("DATETIME", "TIMESTAMP", "DATETIME")
		d.exec(t, "CREATE TABLE t (id INT, here "+local+", instant "+d.pick("DATETIME", "TIMESTAMPTZ", "TIMESTAMP NULL")+")")
		zone := d.pick("+05:45", "", "") // the others are given it by their session
		d.insert(t, "t",
			[]any{1, "2020-07-01 07:59:59", "2020-07-01 17:44:59" + zone},
			[]any{2, "2020-07-01 08:00:00", "2020-07-01 17:45:00" + zone},
			[]any{3, nil, nil},
			[]any{4, "2020-11-01 01:10:00", "2020-11-01 11:55:00" + zone}) // the second 01:10 of that night
		for _, column := range []string{"here", "instant"} {
			s := d.source(t, sqldb.Config{Zone: newYork(t), ChunkRows: 1}, sqldb.Table{Object: "t", Key: "id", Modified: column})
			q := extract.Query{Object: "t", Since: time.Date(2020, 7, 1, 12, 0, 0, 5e8, time.UTC)}
			assert.ElementsMatch(t, []string{"2", "3", "4"}, keys(t, s, q), column)
			q.Since = time.Date(2020, 11, 1, 5, 50, 0, 0, time.UTC) // the first 01:50
			assert.ElementsMatch(t, []string{"3", "4"}, keys(t, s, q), column)
		}

		before := time.Now().Truncate(time.Second)
		now, err := d.source(t, sqldb.Config{}, sqldb.Table{Object: "t", Key: "id"}).Now(t.Context())
		require.NoError(t, err)
		assert.WithinRange(t, now, before, time.Now())
	})
}

func TestStoppingEarlyFreesTheConnection(t *testing.T) {
	d := open(t, sqlite)
	d.exec(t, "CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (2)")
	s := d.source(t, sqldb.Config{}, sqldb.Table{Object: "t", Key: "id"})
	for _, err := range s.Read(t.Context(), extract.Query{Object: "t"}, extract.Chunk{}) {
		require.NoError(t, err)
		assert.Equal(t, 1, d.Stats().InUse)
		break
	}
	assert.Zero(t, d.Stats().InUse)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.Count(ctx, extract.Query{Object: "t"})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestRefusalsNameTheCause(t *testing.T) {
	d := open(t, sqlite)
	d.exec(t, "CREATE TABLE t (id INT, code TEXT, photo BLOB, seen DATETIME)")
	type table = sqldb.Table
	for want, tc := range map[string]struct {
		table table
		query extract.Query
	}{
		"no such table":                {table: table{Key: "id", Name: "gone"}},
		"cod":                          {table: table{Key: "cod"}},
		"rename the column id":         {table: table{Key: "code"}},
		"Modified needs a timestamp":   {table: table{Key: "id", Modified: "code"}},
		"the lookup code":              {table: table{Key: "id", Lookups: map[string]string{"code": "Parent"}}},
		"cannot be read as date":       {table: table{Key: "id", Types: map[string]sobject.Type{"photo": sobject.TypeDate}}},
		"seen holds timestamps":        {table: table{Key: "id"}},
		"name its Modified column":     {table{Key: "id"}, extract.Query{Since: time.Unix(1, 0)}},
		"photo is of type base64":      {table{Key: "id"}, extract.Query{Fields: []string{"photo"}}},
		"are in with Config.Zone":      {table{Key: "id", Modified: "seen"}, extract.Query{Fields: []string{"code"}, Since: time.Unix(1, 0)}},
		"no such column: nothing_here": {table{Key: "id"}, extract.Query{Where: "nothing_here = 1"}},
	} {
		tc.table.Object, tc.query.Object = "t", "t"
		_, err := read(t, d.source(t, sqldb.Config{}, tc.table), tc.query)
		assert.ErrorContains(t, err, want)
	}

	s := d.source(t, sqldb.Config{}, table{Object: "Contact", Name: "t", Key: "id"})
	_, err := s.Count(t.Context(), extract.Query{Object: "Contact", Fields: []string{"seen"}})
	assert.ErrorContains(t, err, "Config.Zone")
	assert.Empty(t, keys(t, s, extract.Query{Object: "Contact", Fields: []string{"code"}}), "other columns need no zone")
	_, err = s.Describe(t.Context(), "Contacts")
	var unknown *sobject.UnknownError
	require.ErrorAs(t, err, &unknown)
	assert.Equal(t, "Contact", unknown.Nearest)

	for want, tables := range map[string][]table{
		"at least one table": nil,
		"names no object":    {{Key: "id"}},
		"names no key":       {{Object: "t"}},
		"choose one":         {{Object: "t", Key: "id", Name: "t", Select: "SELECT 1"}},
		"listed twice":       {{Object: "t", Key: "id"}, {Object: "T", Key: "id"}},
	} {
		_, err := sqldb.New("legacy", d.DB, sqldb.Config{Dialect: d.dialect, Tables: tables})
		assert.ErrorContains(t, err, want)
	}
	_, err = sqldb.New("legacy", d.DB, sqldb.Config{})
	assert.ErrorContains(t, err, "needs a dialect")
}

func TestADialectOfOnesOwn(t *testing.T) {
	d := open(t, postgres)
	d.dialect = sqldb.Dialect{Parameter: "$#", Quote: `"`, Limit: "OFFSET {skip} ROWS FETCH NEXT {take} ROWS ONLY", Now: "SELECT 0"}
	d.exec(t, "CREATE TABLE t (id VARCHAR(9))")
	d.exec(t, "INSERT INTO t VALUES ('a'), ('b'), ('c')")
	s := d.source(t, sqldb.Config{ChunkRows: 1}, sqldb.Table{Object: "t", Key: "id"})
	assert.ElementsMatch(t, []string{"a", "b", "c"}, keys(t, s, extract.Query{Object: "t"}))
}
