package sfmove_test

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/sfmove/sfmove/extract/csvfile"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/fixture"
	"github.com/sfmove/sfmove/internal/pgtest"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/stage"
	"github.com/sfmove/sfmove/stage/postgres"
	"github.com/sfmove/sfmove/transform"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type row = orgtest.Row

// world is two fake orgs and a stage. Each step builds its migration afresh, with new
// connections, as a new process would.
type world struct {
	*testing.T
	from, to *orgtest.Org
	config   sfmove.Config
	// source, unless nil, replaces the source org.
	source extract.Source
	// name is that of a source in memory.
	name string
	conn org.Options
}

// newWorld gives both orgs the objects, and the target an external ID on each.
func newWorld(t *testing.T, objects ...orgtest.Object) *world {
	return newWorldWith(t, orgtest.Options{Objects: objects, ExternalID: fixture.Key})
}

// newWorldWith gives the source the target's schema, less the external ID.
func newWorldWith(t *testing.T, target orgtest.Options) *world {
	t.Helper()
	source := orgtest.Options{
		Production: true, Objects: target.Objects, InMemory: target.InMemory, AuditFields: true, PersonAccounts: target.PersonAccounts,
		SharedContacts: target.SharedContacts, StatePicklists: target.StatePicklists, Sharing: target.Sharing, Territories: target.Territories,
		Currencies: target.Currencies,
	}
	w := &world{
		T:      t,
		from:   orgtest.Start(t, source),
		to:     orgtest.Start(t, target),
		config: sfmove.Config{ExternalID: target.ExternalID, Masking: transform.Unmasked},
	}
	w.newStage()
	return w
}

func (w *world) openStage() (*stage.DB, error) {
	if os.Getenv("SFMOVE_STAGE") == "postgres" {
		url := pgtest.URL(w)
		return postgres.Open(w.Context(), url, postgres.Options{Schema: pgtest.Schema(w, url)})
	}
	return stage.Open(w.Context(), filepath.Join(w.TempDir(), "stage.db"), stage.Options{})
}

// newStage makes one in a file or, with SFMOVE_STAGE=postgres, in the tests' server.
func (w *world) newStage() {
	db, err := w.openStage()
	require.NoError(w, err)
	w.Cleanup(func() { require.NoError(w, db.Close()) })
	w.config.Stage = db
}

// byBulk sends every batch of over 2,000 writes by Bulk, whichever API is quicker.
func (w *world) byBulk() *world {
	w.config.BulkFrom = 2001
	return w
}

// moving sets the objects, by name.
func (w *world) moving(names ...string) *world {
	w.config.Objects = nil
	for _, name := range names {
		w.config.Objects = append(w.config.Objects, sfmove.Object{Name: name})
	}
	return w
}

func (w *world) with(objects ...sfmove.Object) *world {
	w.config.Objects = objects
	return w
}

// reading replaces the source by rows in memory, which have the target's schema. Each
// row's Id is its key.
func (w *world) reading(tables map[string][]row) *world {
	conn, err := w.to.Connect(w.Context())
	require.NoError(w, err)
	var all []extract.Table
	for name, rows := range tables {
		table := extract.Table{}
		table.Schema, err = conn.Describe(w.Context(), name)
		require.NoError(w, err)
		for _, r := range rows {
			var record sobject.Record
			for field, text := range r {
				if field == "Id" {
					record.Key = text
				} else {
					record.Set(field, sobject.Text(text))
				}
			}
			table.Records = append(table.Records, record)
		}
		all = append(all, table)
	}
	w.source = extract.Records(cmp.Or(w.name, "legacy"), all...)
	return w
}

// readingFiles replaces the source by a CSV file for each object.
func (w *world) readingFiles(texts map[string]string, key string, options csvfile.Options) *world {
	var files []csvfile.Object
	for object, text := range texts {
		path := filepath.Join(w.TempDir(), "rows.csv")
		require.NoError(w, os.WriteFile(path, []byte(text), 0o600))
		files = append(files, csvfile.Object{Name: object, Files: []string{path}, Key: key})
	}
	target, err := w.to.Connect(w.Context())
	require.NoError(w, err)
	w.source, err = csvfile.New("files", target, options, files...)
	require.NoError(w, err)
	return w
}

func (w *world) build() (*sfmove.Migration, error) {
	source := w.source
	if source == nil {
		conn, err := w.from.Connect(w.Context())
		require.NoError(w, err)
		source = extract.Org(conn)
	}
	target, err := w.to.ConnectWith(w.Context(), w.conn)
	if err != nil {
		return nil, err
	}
	return sfmove.New(source, target, w.config)
}

func (w *world) migration() *sfmove.Migration {
	w.Helper()
	m, err := w.build()
	require.NoError(w, err)
	return m
}

// take runs steps of a migration in turn, each of which must succeed.
func (w *world) take(steps ...func(context.Context, ...string) (*sfmove.Result, error)) {
	w.Helper()
	for _, step := range steps {
		_, err := step(w.Context())
		require.NoError(w, err)
	}
}

// try runs the migration with the target's counts reset.
func (w *world) try() (*sfmove.Result, error) {
	w.Helper()
	m := w.migration()
	w.to.ResetStats()
	return m.Run(w.Context())
}

// run is try for a run in which every row must arrive.
func (w *world) run() *sfmove.Result {
	w.Helper()
	result, err := w.try()
	require.NoError(w, err, "%v", result)
	return result
}

// runIncomplete is try for a run that must end with rows to look at.
func (w *world) runIncomplete() *sfmove.Result {
	w.Helper()
	result, err := w.try()
	require.ErrorAs(w, err, new(*sfmove.IncompleteError), "%v", result)
	return result
}

// outcomes returns what became of each row, by source key.
func (w *world) outcomes(object string) map[string]load.Result {
	w.Helper()
	results := map[string]load.Result{}
	for result, err := range w.migration().Rows(w.Context(), object) {
		require.NoError(w, err)
		results[result.Key] = result
	}
	return results
}

// copyOf returns the target's copy of a source row, or nil.
func (w *world) copyOf(object, key string) row {
	for _, r := range w.to.Rows(object) {
		if r[fixture.Key] == key {
			return r
		}
	}
	return nil
}

// firstCopy returns the ID of the target's row that has the lowest key. The order of IDs differs from run to run.
func (w *world) firstCopy(object string) string {
	return w.to.MustQuery("SELECT Id FROM " + object + " WHERE " + fixture.Key + " != null ORDER BY " + fixture.Key + " LIMIT 1")[0]["Id"]
}

func (w *world) requireExact(objects ...string) {
	w.Helper()
	require.Empty(w, fixture.Diff(w.from, w.to, objects...))
}

func custom(name string, fields ...orgtest.Field) orgtest.Object {
	return orgtest.Object{Name: name, Fields: fields}
}
