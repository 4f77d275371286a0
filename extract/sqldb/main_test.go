package sqldb_test

import (
	"crypto/rand"
	"database/sql"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "github.com/ncruces/go-sqlite3/driver"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/sqldb"
	"github.com/sfmove/sfmove/sobject"
)

// Properties draw the same cases on every run. Pass -rapid.seed=0 for new ones.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

const (
	sqlite   = "SQLite"
	postgres = "PostgreSQL"
	mariadb  = "MariaDB"
)

// database is an empty one that lasts for one test. Its sessions are in a zone far
// from UTC, which must not show in any value.
type database struct {
	*sql.DB
	product string
	dialect sqldb.Dialect
}

func onEach(t *testing.T, test func(*testing.T, database)) {
	for _, product := range []string{sqlite, postgres, mariadb} {
		t.Run(product, func(t *testing.T) { test(t, open(t, product)) })
	}
}

func open(t testing.TB, product string) database {
	t.Helper()
	d, name := database{product: product}, "sfmove_"+strings.ToLower(rand.Text())
	switch product {
	case sqlite:
		db, err := sql.Open("sqlite3", "file:"+filepath.Join(t.TempDir(), "source.db")+"?_pragma=synchronous(off)&_pragma=foreign_keys(on)")
		require.NoError(t, err)
		d.DB, d.dialect = db, sqldb.SQLite()
	case postgres:
		config, err := pgx.ParseConfig(server(t, "SFMOVE_POSTGRES"))
		require.NoError(t, err)
		config.RuntimeParams["search_path"], config.RuntimeParams["timezone"] = name, "Asia/Kathmandu"
		config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec // tables are made again with other types
		borrow(t, stdlib.OpenDB(*config), "CREATE SCHEMA "+name, "DROP SCHEMA "+name+" CASCADE")
		d.DB, d.dialect = stdlib.OpenDB(*config), sqldb.PostgreSQL()
	case mariadb:
		config, err := mysql.ParseDSN(server(t, "SFMOVE_MARIADB"))
		require.NoError(t, err)
		config.Params = map[string]string{"time_zone": "'+05:45'", "sql_mode": "'STRICT_ALL_TABLES'"}
		connect := func() *sql.DB {
			connector, err := mysql.NewConnector(config)
			require.NoError(t, err)
			return sql.OpenDB(connector)
		}
		borrow(t, connect(), "CREATE DATABASE "+name, "DROP DATABASE "+name)
		config.DBName = name
		d.DB, d.dialect = connect(), sqldb.MySQL()
	}
	d.SetMaxIdleConns(16)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return d
}

func server(t testing.TB, variable string) string {
	t.Helper()
	dsn := os.Getenv(variable)
	if dsn == "" {
		t.Skipf("%s is not set; make test-servers starts a server", variable)
	}
	return dsn
}

func borrow(t testing.TB, admin *sql.DB, create, drop string) {
	t.Helper()
	database{DB: admin}.exec(t, create)
	t.Cleanup(func() {
		defer admin.Close()
		database{DB: admin}.exec(t, drop)
	})
}

// pick chooses by product.
func (d database) pick(forSQLite, forPostgres, forMariaDB string) string {
	return map[string]string{sqlite: forSQLite, postgres: forPostgres, mariadb: forMariaDB}[d.product]
}

// exec runs SQL in which names are quoted with ".
func (d database) exec(t require.TestingT, statement string, args ...any) {
	if d.product == mariadb {
		statement = strings.ReplaceAll(statement, `"`, "`")
	}
	_, err := d.Exec(statement, args...) //nolint:noctx // also runs in cleanups, after the test's context has ended
	require.NoError(t, err, "%.200s", statement)
}

func (d database) insert(t require.TestingT, table string, rows ...[]any) {
	var tuples []string
	var args []any
	for _, row := range rows {
		var parameters []string
		for _, value := range row {
			args = append(args, value)
			parameters = append(parameters, d.pick("?", "$"+strconv.Itoa(len(args)), "?"))
		}
		tuples = append(tuples, "("+strings.Join(parameters, ",")+")")
	}
	if len(rows) > 0 {
		d.exec(t, `INSERT INTO "`+table+`" VALUES `+strings.Join(tuples, ","), args...)
	}
}

func (d database) source(t require.TestingT, config sqldb.Config, tables ...sqldb.Table) *sqldb.Source {
	config.Dialect, config.Tables = d.dialect, tables
	s, err := sqldb.New("legacy", d.DB, config)
	require.NoError(t, err)
	return s
}

func read(t *testing.T, s extract.Source, q extract.Query) (records []sobject.Record, err error) {
	for r, err := range extract.Rows(t.Context(), s, q) {
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

// keys returns the keys of a query's rows, and checks that Count agrees.
func keys(t *testing.T, s extract.Source, q extract.Query) (keys []string) {
	t.Helper()
	records, err := read(t, s, q)
	require.NoError(t, err)
	for _, r := range records {
		keys = append(keys, r.Key)
	}
	n, err := s.Count(t.Context(), q)
	require.NoError(t, err)
	require.Len(t, keys, int(n))
	return keys
}

func in(object, field string, values ...string) extract.Query {
	return extract.Query{Object: object, In: extract.OneOf(field, values...)}
}
