package stagetest

import (
	"context"
	"errors"
	"os"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/internal/fixture"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/transform"
)

func copyRerunUndo(w *world) {
	w.moving(fixture.Objects...)
	fixture.Fill(w.from, 600, 1)
	assert.Equal(w, sfmove.Counts{Extracted: 600, Created: 600}, w.run().Total())
	assert.Empty(w, fixture.Diff(w.from, w.to, fixture.Objects...))

	again := w.run()
	assert.Equal(w, sfmove.Counts{Extracted: 600, Unchanged: 600}, again.Total())
	assert.Zero(w, again.Writes)

	w.undo()
	for _, object := range fixture.Objects {
		assert.Zero(w, w.to.Count(object), object)
	}
}

// twoAccounts gives the source Oak and Elm, of which the target has Oak under the name Old.
func (w *world) twoAccounts() (oak, elm string) {
	w.moving("Account")
	oak, elm = w.from.MustInsert("Account", row{"Name": "Oak"}), w.from.MustInsert("Account", row{"Name": "Elm"})
	w.to.MustInsert("Account", row{"Name": "Old", fixture.Key: oak})
	return oak, elm
}

func (w *world) targetNames() (names []string) {
	for _, r := range w.to.Rows("Account") {
		names = append(names, r["Name"])
	}
	return names
}

func dryRun(w *world) {
	oak, _ := w.twoAccounts()
	predicted, err := w.migration().DryRun(w.Context())
	require.NoError(w, err)
	assert.Equal(w, []string{"Old"}, w.targetNames())
	assert.Equal(w, []string{"created|1", "updated|1"}, w.query("SELECT * FROM dry_counts_Account ORDER BY 1"))
	changes := w.collect(w.migration().Changes(w.Context(), "Account"))
	require.Len(w, changes, 1)
	assert.Equal(w, []string{oak, "Name", "Old", "Oak"}, []string{changes[0].Key, changes[0].Field, changes[0].From.Text(), changes[0].To.Text()})

	assert.Equal(w, predicted.Total(), w.run().Total())
	w.undo()
	assert.Equal(w, []string{"Old"}, w.targetNames())
}

func delta(w *world) {
	oak, elm := w.twoAccounts()
	w.config.Delta = &sfmove.Delta{ApplyDeletions: true}
	for range 30 {
		w.from.MustInsert("Account", row{"Name": "Fir"})
	}
	w.run()
	require.NoError(w, w.from.Update(oak, row{"Name": "Ash"}))
	require.NoError(w, w.from.Delete(elm))
	assert.EqualValues(w, 1, w.run().Total().Updated)
	assert.Equal(w, 31, w.to.Count("Account"))
	assert.Empty(w, fixture.Diff(w.from, w.to, "Account"))
}

func (w *world) refuseElm() {
	w.to.Before("Account", func(c *orgtest.Change) error {
		if c.New["Name"] == "Elm" {
			return errors.New("no elms")
		}
		return nil
	})
	_, err := w.migration().Run(w.Context())
	require.ErrorAs(w, err, new(*sfmove.IncompleteError))
}

func rejects(w *world) {
	_, elm := w.twoAccounts()
	w.refuseElm()
	paths, err := w.migration().ExportRejects(w.Context(), w.TempDir())
	require.NoError(w, err)
	require.Len(w, paths, 1)
	file, err := os.ReadFile(paths[0])
	require.NoError(w, err)
	assert.Contains(w, string(file), "no elms")
	assert.NotContains(w, string(file), "Oak")

	found, err := w.migration().Lineage(w.Context(), elm)
	require.NoError(w, err)
	require.Len(w, found, 1)
	assert.Equal(w, load.Failed, found[0].Outcome)
	assert.Equal(w, []string{"Elm", "Elm"}, []string{found[0].Source.Get("Name").Text(), found[0].Mapped.Get("Name").Text()})
	assert.EqualValues(w, 1, found[0].Job.Run)
}

func resume(w *world) {
	w.moving(fixture.Objects...)
	fixture.Fill(w.from, 300, 2)
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	w.to.Before("Contact", func(*orgtest.Change) error { cancel(); return nil })
	_, err := w.migration().Run(ctx)
	require.ErrorIs(w, err, context.Canceled)

	result := w.run()
	assert.True(w, result.Resumed)
	assert.Less(w, result.Writes, int64(300), "the accounts are not sent again")
	assert.Empty(w, fixture.Diff(w.from, w.to, fixture.Objects...))
}

func purge(w *world) {
	w.twoAccounts()
	w.config.Tables = []sfmove.Table{{Name: "Trees", Values: map[string]string{"Oak": "Quercus"}}}
	w.run()
	assert.Equal(w, []string{"Oak|Quercus"}, w.query("SELECT _key, Value FROM ref_Trees"))
	require.NoError(w, w.open().Purge(w.Context()))

	for _, table := range []string{"src_Account", "tgt_Account", "ref_Trees"} {
		_, err := w.Query("SELECT * FROM " + table)
		assert.Error(w, err, table)
	}
	assert.Equal(w, []string{"0|0|2"}, w.query("SELECT (SELECT count(*) FROM before_Account), (SELECT count(*) FROM out_Account), count(*) FROM ids_Account"))
	assert.Equal(w, sfmove.Counts{Extracted: 2, Unchanged: 2}, w.run().Total())
}

func views(w *world) {
	w.twoAccounts()
	w.config.Objects[0].Map = transform.Mapping{transform.Set("Site", sobject.Text("North"))}
	w.refuseElm()
	for query, want := range map[string][]string{
		`SELECT outcome, s.Name, t.Site, length(target_id) FROM out_Account
			JOIN src_Account s USING (_row) JOIN tgt_Account t USING (_row) ORDER BY 1`: {"failed|Elm|North|", "updated|Oak|North|18"},
		"SELECT field, value, new_value FROM before_Account JOIN ids_Account USING (slot) ORDER BY 1": {"Name|Old|Oak", "Site||North"},

		"SELECT * FROM counts_Account ORDER BY 1":                               {"failed|1", "updated|1"},
		"SELECT outcome, rows FROM errors_Account WHERE example LIKE '%elms%'":  {"failed|1"},
		"SELECT * FROM counts ORDER BY outcome":                                 {"1|Account|failed|1", "1|Account|updated|1"},
		"SELECT * FROM api_use":                                                 {"1|Account|collections|2|2|1"},
		"SELECT object, units FROM timings WHERE kind = 'put' AND seconds >= 0": {"Account|1"},
		"SELECT run, state FROM log_runs":                                       {"1|finished"},
		"SELECT operation, applied FROM log_jobs ORDER BY 1":                    {"update|1", "upsert|0"},
	} {
		assert.Equal(w, want, w.query(query), query)
	}
}
