package sfmove_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/internal/fixture"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/transform"
	"github.com/sfmove/sfmove/verify"
)

func workload(t *testing.T, rows int) *world {
	w := newWorld(t, fixture.Schema()...).moving(fixture.Objects...)
	fixture.Fill(w.from, rows, 1)
	return w
}

func TestCyclicSchemaArrivesExactlyAndARerunWritesNothing(t *testing.T) {
	for name, rows := range map[string]int{"by Collections": 1000, "by Bulk": 30_000} {
		t.Run(name, func(t *testing.T) {
			w := workload(t, rows).byBulk()
			assert.Equal(t, sfmove.Counts{Extracted: int64(rows), Created: int64(rows)}, w.run().Total())
			w.requireExact(fixture.Objects...)
			stats := w.to.Stats()
			assert.Equal(t, rows > 1000, stats.IngestJobs > 0)
			assert.Less(t, float64(stats.Written())/float64(rows), 1.09, "only accounts that name a contact are written twice")

			assert.Equal(t, sfmove.Counts{Extracted: int64(rows), Unchanged: int64(rows)}, w.run().Total())
			assert.Zero(t, w.to.Stats().Written())
		})
	}
}

func TestARunFromANewStageFindsTheRowsAndWritesNothing(t *testing.T) {
	w := workload(t, 1000)
	w.run()
	w.newStage()
	assert.EqualValues(t, 1000, w.run().Total().Unchanged)
	assert.Zero(t, w.to.Stats().Written())
}

func TestOnlyChangedFieldsAreSent(t *testing.T) {
	w := workload(t, 200)
	w.run()
	contact := w.from.Rows("Contact")[0]["Id"]
	require.NoError(t, w.from.Update(contact, row{"Title": "Keeper", "MailingCity": ""}))
	var body string
	w.to.Observe(func(r orgtest.Request) {
		if r.Kind == orgtest.Write {
			body = string(r.Body)
		}
	})

	assert.Equal(t, sfmove.Counts{Extracted: 200, Updated: 1, Unchanged: 199}, w.run().Total())
	assert.JSONEq(t, fmt.Sprintf(`{"allOrNone": false, "records": [{"attributes": {"type": "Contact"}, "Id": %q, "Title": "Keeper", "MailingCity": null}]}`,
		w.copyOf("Contact", contact)["Id"]), body)
	w.requireExact(fixture.Objects...)
}

func TestAFewRowsAreFoundInALargeTargetWithoutScanningIt(t *testing.T) {
	w := newWorld(t).moving("Account")
	for n := range 3000 {
		w.to.MustInsert("Account", row{"Name": "Other", fixture.Key: fmt.Sprint("other-", n)})
	}
	changed, deleted := w.from.MustInsert("Account", row{"Name": "Oak"}), w.from.MustInsert("Account", row{"Name": "Elm"})
	w.to.MustInsert("Account", row{"Name": "Old oak", fixture.Key: changed})

	assert.Equal(t, sfmove.Counts{Extracted: 2, Created: 1, Updated: 1}, w.run().Total())
	require.NoError(t, w.to.Delete(w.copyOf("Account", deleted)["Id"]))
	assert.Equal(t, sfmove.Counts{Extracted: 2, Unchanged: 1, Conflict: 1}, w.runIncomplete().Total())
	assert.Less(t, w.to.Stats().Requests[orgtest.Query], 14)
}

func TestStepsRunAloneAndRefuseStaleInput(t *testing.T) {
	w := workload(t, 200)
	ctx := t.Context()
	stale := func(_ *sfmove.Result, err error) string {
		require.ErrorIs(t, err, sfmove.ErrStale)
		return err.Error()
	}
	good := func(result *sfmove.Result, err error) sfmove.Counts {
		require.NoError(t, err)
		return result.Total()
	}

	assert.Contains(t, stale(w.migration().Map(ctx)), "needs a Get first")
	assert.Equal(t, sfmove.Counts{Extracted: 200, Pending: 200}, good(w.migration().Get(ctx)))
	assert.Contains(t, stale(w.migration().Put(ctx)), "needs a Map first")
	good(w.migration().Map(ctx))
	assert.Contains(t, stale(w.migration().Verify(ctx)), "needs a Put first")

	w.config.Objects[1].Map = transform.Mapping{transform.Set("Title", sobject.Text("Other"))}
	assert.Contains(t, stale(w.migration().Put(ctx)), "Contact has changed since its")
	w.config.Objects[1].Map = nil
	good(w.migration().Get(ctx, "Contact"))
	assert.Contains(t, stale(w.migration().Put(ctx)), "Contact needs a Map first")
	good(w.migration().Map(ctx, "contact"))
	assert.Zero(t, w.to.Stats().Written())

	// A child that is put alone waits for its parents, and a later Put takes it up.
	result, err := w.migration().Put(ctx, "Pet__c")
	require.ErrorAs(t, err, new(*sfmove.IncompleteError))
	assert.Equal(t, sfmove.Counts{Extracted: 28, Held: 28}, result.Total())
	for range 2 {
		assert.Equal(t, sfmove.Counts{Extracted: 200, Created: 200}, good(w.migration().Put(ctx)))
		good(w.migration().Verify(ctx))
	}
	w.requireExact(fixture.Objects...)
}

func TestEveryRowHasAnOutcomeWithItsReason(t *testing.T) {
	w := newWorld(t).with(sfmove.Object{Name: "Contact", Map: transform.Mapping{
		transform.Filter{Name: "no tests", Reads: []string{"LastName"}, Keep: func(r sobject.Record) bool { return r.Get("LastName").Text() != "Test" }},
		transform.Recode("LeadSource", map[string]string{"Web Form": "Web"}),
	}})
	w.to.Before("Contact", func(c *orgtest.Change) error {
		if c.New["LastName"] == "Refused" {
			return errors.New("not this one")
		}
		return nil
	})
	contact := func(name, source string) string {
		return w.from.MustInsert("Contact", row{"LastName": name, "LeadSource": source})
	}
	good, filtered, rejected, failed := contact("Good", "Web Form"), contact("Test", ""), contact("Odd", "Fax"), contact("Refused", "")

	result, err := w.try()
	require.EqualError(t, err, "some rows need looking at: Contact: 1 rejected, 1 failed")
	assert.Equal(t, sfmove.Counts{Extracted: 4, Created: 1, Filtered: 1, Rejected: 1, Failed: 1}, result.Total())
	assert.Equal(t, "Web", w.copyOf("Contact", good)["LeadSource"])
	rows := w.outcomes("Contact")
	assert.Equal(t, sobject.ID(w.copyOf("Contact", good)["Id"]), rows[good].ID)
	assert.Contains(t, rows[filtered].Reason, "no tests")
	assert.Contains(t, rows[rejected].Reason, "LeadSource")
	assert.Equal(t, load.Result{Key: failed, Outcome: load.Failed, Code: "FIELD_CUSTOM_VALIDATION_EXCEPTION", Reason: "not this one"}, rows[failed])
}

// The first row must not decide which columns a job has.
func TestAFieldAbsentFromTheFirstRowStillArrives(t *testing.T) {
	for _, count := range []int{2, 2500} {
		for _, at := range []int{0, count - 1} {
			rows := make([]row, count)
			for n := range rows {
				rows[n] = row{"Id": fmt.Sprint("A", n), "Name": "Pike"}
			}
			rows[at] = row{"Id": "Rudd", "Name": "Rudd", "Industry": "Energy"}
			w := newWorld(t).moving("Account").reading(map[string][]row{"Account": rows})
			w.run()
			assert.Equal(t, []row{{"Name": "Rudd"}}, w.to.MustQuery("SELECT Name FROM Account WHERE Industry = 'Energy'"))
		}
	}
}

func TestAbsentLeavesAFieldAndNullClearsIt(t *testing.T) {
	w := newWorld(t).moving("Account").reading(map[string][]row{"Account": {{"Id": "A", "Name": "Oak", "Phone": ""}}})
	id := w.to.MustInsert("Account", row{"Name": "Oak", "Phone": "555", "Site": "North", fixture.Key: "A"})
	w.run()
	assert.Equal(t, []string{"", "North"}, []string{w.to.Get(id)["Phone"], w.to.Get(id)["Site"]})
}

func TestVerifyFindsWhatIsWrongInTheTarget(t *testing.T) {
	w := newWorld(t, custom("Account", orgtest.Text("Ref__c", 18).ExternalID())).moving("Account")
	w.config.ExternalID = "Ref__c"
	var ids []string
	for n := range 5 {
		ids = append(ids, w.from.MustInsert("Account", row{"Name": fmt.Sprint("A", n), "Ref__c": fmt.Sprint("r", n)}))
	}
	w.run()
	copies := w.outcomes("Account")
	copyOf := func(n int) string { return string(copies[ids[n]].ID) }
	require.NoError(t, errors.Join(
		w.to.Update(copyOf(0), row{"Name": "Changed"}), w.to.Update(copyOf(1), row{"ParentId": copyOf(0)}), w.to.Delete(copyOf(2)),
	))
	twin := w.to.MustInsert("Account", row{"Name": "A3", "Ref__c": "R3"})
	w.from.MustInsert("Account", row{"Name": "Late"})

	m := w.migration()
	_, err := m.Verify(t.Context())
	require.EqualError(t, err, "some rows need looking at: Account: 5 extracted but 6 in the source now, 1 duplicated in the target, "+
		"1 missing from the target, 1 with a different Name in the target, 1 with a different ParentId in the target")
	var findings []verify.Finding
	for finding, err := range m.Findings(t.Context(), "Account") {
		require.NoError(t, err)
		findings = append(findings, finding)
	}
	assert.ElementsMatch(t, []verify.Finding{
		{Kind: verify.Different, Key: ids[0], ID: sobject.ID(copyOf(0)), Field: "Name"},
		{Kind: verify.Different, Key: ids[1], ID: sobject.ID(copyOf(1)), Field: "ParentId"},
		{Kind: verify.Missing, Key: ids[2], ID: sobject.ID(copyOf(2))},
		{Kind: verify.Duplicate, Key: ids[3], ID: sobject.ID(twin)},
	}, findings)
}

func TestWhatAutomationRewroteIsReportedAndNotWrittenAgain(t *testing.T) {
	w := newWorld(t).moving("Account")
	w.to.Before("Account", func(c *orgtest.Change) error {
		if c.New != nil {
			c.New["Name"] = strings.ToUpper(c.New["Name"])
		}
		return nil
	})
	id := w.from.MustInsert("Account", row{"Name": "Oak"})
	assert.Equal(t, map[string]int64{"Name": 1}, w.runIncomplete().Object("Account").Verified.Rewritten)

	assert.Equal(t, sfmove.Counts{Extracted: 1, Unchanged: 1}, w.runIncomplete().Total())
	require.NoError(t, w.from.Update(id, row{"Name": "Elm"}))
	assert.Equal(t, sfmove.Counts{Extracted: 1, Updated: 1}, w.runIncomplete().Total())
	assert.Equal(t, "ELM", w.copyOf("Account", id)["Name"])
}

func TestLogsAndErrorsHoldNoValuesOrTokens(t *testing.T) {
	w := newWorld(t).moving("Account")
	var log bytes.Buffer
	w.config.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	w.conn.Logger = w.config.Logger
	w.to.Before("Account", func(c *orgtest.Change) error { return errors.New("no " + c.New["Name"]) })
	w.to.Inject(orgtest.Fault{Effect: orgtest.LockRows})
	for range 200 {
		w.from.MustInsert("Account", row{"Name": "Planted"})
	}

	result, err := w.try()
	require.Error(t, err)
	require.Contains(t, log.String(), "sending rows again")
	assert.NotContains(t, log.String()+err.Error()+result.String(), "Planted")
	assert.NotContains(t, log.String()+err.Error(), w.to.Token())
}

func TestVerifyingObjectsOneByOneFinishesTheRun(t *testing.T) {
	w := newWorld(t).accounts(1).moving("Account", "Contact")
	m, ctx := w.migration(), t.Context()
	w.take(m.Get, m.Map, m.Put)
	for _, object := range []string{"Account", "Contact"} {
		_, err := m.Verify(ctx, object)
		require.NoError(t, err)
	}
	assert.EqualValues(t, 2, w.run().Run)
}
