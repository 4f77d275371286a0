package postgres_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"net/url"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sfmove/sfmove/internal/pgtest"
	"github.com/sfmove/sfmove/internal/staging"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/stage"
	"github.com/sfmove/sfmove/stage/postgres"
	"github.com/sfmove/sfmove/stage/stagetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func ExampleOpen() {
	ctx := context.Background()
	db, err := postgres.Open(ctx, os.Getenv("STAGE_URL"), postgres.Options{Schema: "cutover"})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	runs, err := db.Runs(ctx)
	fmt.Println(len(runs), err)
}

func parse(t *testing.T, text string) *url.URL {
	u, err := url.Parse(text)
	require.NoError(t, err)
	return u
}

// newDatabase returns the URL of a database, for a role that owns it and has no other rights.
func newDatabase(t *testing.T, options string) string {
	admin, name, password := pgtest.URL(t), pgtest.Name(), rand.Text()
	pgtest.Query(t, admin, "CREATE ROLE "+name+" LOGIN PASSWORD '"+password+"'")
	pgtest.Query(t, admin, "CREATE DATABASE "+name+" OWNER "+name+" TEMPLATE template0 "+options)
	t.Cleanup(func() {
		pgtest.Query(t, admin, "DROP DATABASE "+name+" WITH (FORCE)")
		pgtest.Query(t, admin, "DROP ROLE "+name)
	})
	u := parse(t, admin)
	u.Path, u.User = name, url.UserPassword(name, password)
	return u.String()
}

func open(t *testing.T, url string, opts postgres.Options) *stage.DB {
	db, err := postgres.Open(t.Context(), url, opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// The database sorts as English does, which is not by bytes.
func TestConformance(t *testing.T) {
	url := newDatabase(t, "LOCALE_PROVIDER icu ICU_LOCALE 'en'")
	stagetest.Run(t, func(t *testing.T) stagetest.Place {
		schema := pgtest.Name()
		return stagetest.Place{
			Open: func() (*stage.DB, error) { return postgres.Open(t.Context(), url, postgres.Options{Schema: schema}) },
			Query: func(sql string) ([]string, error) {
				return pgtest.Try(t.Context(), url, "SET search_path = "+schema+", "+schema+"_log; "+sql)
			},
		}
	})
}

func TestLogsHaveTheirOwnSchemaAndOnlyTheOwnerReadsEither(t *testing.T) {
	url := newDatabase(t, "")
	pgtest.Query(t, url, "ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO PUBLIC")
	open(t, url, postgres.Options{})
	assert.Equal(t, []string{"sfmove|f|f", "sfmove_log|t|f"}, pgtest.Query(t, url, `SELECT DISTINCT schemaname, starts_with(tablename, 'log_'),
		has_schema_privilege('public', schemaname, 'USAGE') FROM pg_tables WHERE schemaname LIKE 'sfmove%' ORDER BY 1`))
}

func TestOnlyAStageOrAnEmptyPrivateSchemaIsOpened(t *testing.T) {
	url := pgtest.URL(t)
	for setup, want := range map[string]string{
		"CREATE SCHEMA %[1]s":                                                      "",
		"CREATE SCHEMA %[1]s CREATE TABLE mine (x int)":                            stage.ErrDamaged.Error(),
		"CREATE SCHEMA %[1]s_log CREATE TABLE mine (x int)":                        stage.ErrDamaged.Error(),
		"CREATE SCHEMA %[1]s; GRANT USAGE ON SCHEMA %[1]s TO PUBLIC":               "is open to PUBLIC",
		"CREATE SCHEMA %[1]s; COMMENT ON SCHEMA %[1]s IS 'sfmove stage, format 2'": stage.ErrNewerFormat.Error(),
	} {
		schema := pgtest.Schema(t, url)
		pgtest.Query(t, url, fmt.Sprintf(setup, schema))
		if want == "" {
			open(t, url, postgres.Options{Schema: schema})
			continue
		}
		_, err := postgres.Open(t.Context(), url, postgres.Options{Schema: schema})
		require.ErrorContains(t, err, want)
		assert.Equal(t, []string{"1"}, pgtest.Query(t, url, "SELECT count(*) FROM pg_namespace WHERE starts_with(nspname, '"+schema+"')"))
	}
	_, err := postgres.Open(t.Context(), newDatabase(t, "ENCODING LATIN1 LOCALE 'C'"), postgres.Options{})
	require.ErrorContains(t, err, "needs UTF8")
}

func TestBadSettingsAreRefusedWithoutThePassword(t *testing.T) {
	for text, opts := range map[string]postgres.Options{
		"the PostgreSQL URL is not valid": {},
		"lower-case letters":              {Schema: `a"b`},
	} {
		_, err := postgres.Open(t.Context(), "postgres://me:hun/ter%2@127.0.0.1:port/db", opts)
		require.ErrorContains(t, err, text)
		assert.NotContains(t, err.Error(), "hun")
	}
	u := parse(t, pgtest.URL(t))
	u.User = url.UserPassword(u.User.Username(), "hunter2")
	_, err := postgres.Open(t.Context(), u.String(), postgres.Options{})
	require.ErrorContains(t, err, "password authentication failed")
	require.NotErrorIs(t, err, stage.ErrUnavailable)
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestTheServersLimitsAreNamed(t *testing.T) {
	url := pgtest.URL(t)
	schema := pgtest.Schema(t, url)
	db := open(t, url, postgres.Options{Schema: schema})
	pgtest.Query(t, url, "SET search_path = "+schema+`; CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
		CREATE TRIGGER no_room BEFORE INSERT ON notes EXECUTE FUNCTION no_room()`)
	journal, err := (*staging.DB)(db).Journal(t.Context(), "source", []string{"Account"})
	require.NoError(t, err)
	require.ErrorIs(t, journal.SetNote(t.Context(), "", "note", 1), stage.ErrFull)

	var key string
	for len(key) < 4000 {
		key += rand.Text()
	}
	require.NoError(t, journal.Commit(t.Context(), "Account", []load.Entry{{Key: key[:2600]}}, nil))
	require.ErrorContains(t, journal.Commit(t.Context(), "Account", []load.Entry{{Key: key}}, nil), "a key is longer")
}
