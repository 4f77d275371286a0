package sfmove_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/internal/fixture"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/transform"
	"github.com/sfmove/sfmove/transform/mask"
	"github.com/sfmove/sfmove/verify"
)

// findings verifies, and returns what that found in some objects.
func (w *world) findings(objects ...string) (all []verify.Finding) {
	w.Helper()
	m := w.migration()
	_, verdict := m.Verify(w.Context(), objects...)
	for _, object := range objects {
		for finding, err := range m.Findings(w.Context(), object) {
			require.NoError(w, err)
			all = append(all, finding)
		}
	}
	require.Equal(w, all != nil, errors.As(verdict, new(*sfmove.IncompleteError)), "%v", verdict)
	return all
}

// clone inserts a target row again, with no key. Its nulls are sent too, or defaults would take their place.
func (w *world) clone(object, id string) sobject.ID {
	original, again := w.to.Get(id), row{}
	for _, field := range fixture.Createable(w, w.to, object, func(f sobject.Field) bool { return f.Name != fixture.Key }) {
		again[field] = original[field]
	}
	return sobject.ID(w.to.MustInsert(object, again))
}

func TestVerifyFindsFourFaultsAmongAHundredThousandRows(t *testing.T) {
	rows := 100_000
	if testing.Short() {
		rows = 5000
	}
	w := newWorld(t, fixture.Schema()...).moving(fixture.Objects...)
	fixture.Fill(w.from, rows, 8)
	w.run() // whose Verify finds nothing

	// The target's IDs differ from run to run, and its keys do not.
	pets := w.to.MustQuery("SELECT Id, " + fixture.Key + " FROM Pet__c WHERE Diet__c = null ORDER BY " + fixture.Key + " LIMIT 3")
	require.NoError(t, errors.Join(
		w.to.Update(pets[0]["Id"], row{"Weight__c": "1.000001"}),
		w.to.Delete(pets[1]["Id"]),
	))
	twin := w.clone("Pet__c", pets[2]["Id"])
	cases := w.to.MustQuery("SELECT Id, AccountId, " + fixture.Key + " FROM Case ORDER BY " + fixture.Key + " LIMIT 2")
	require.NoError(t, w.to.Update(cases[0]["Id"], row{"AccountId": cases[1]["AccountId"]}))

	about := func(kind verify.Kind, r row, field string) verify.Finding {
		return verify.Finding{Kind: kind, Key: r[fixture.Key], ID: sobject.ID(r["Id"]), Field: field}
	}
	assert.ElementsMatch(t, []verify.Finding{
		about(verify.Different, pets[0], "Weight__c"), about(verify.Missing, pets[1], ""), about(verify.Different, cases[0], "AccountId"),
		{Kind: verify.Duplicate, Key: pets[2][fixture.Key], ID: twin},
	}, w.findings(fixture.Objects...))
}

func TestDuplicatesAreFoundWhenFewOfManyRowsAreRead(t *testing.T) {
	w := newWorld(t, custom("Tag__c", orgtest.Text("Code__c", 9))).with(sfmove.Object{Name: "Tag__c", MatchBy: []string{"Code__c"}})
	for n := range 2500 {
		w.to.MustInsert("Tag__c", row{"Name": "Old", "Code__c": fmt.Sprint(n)})
	}
	key := w.from.MustInsert("Tag__c", row{"Name": "New", "Code__c": "x"})
	w.run()
	older := w.to.Rows("Tag__c")[0]["Id"]
	require.NoError(t, w.to.Update(older, row{"Code__c": "X"}))
	twin := w.clone("Tag__c", string(w.outcomes("Tag__c")[key].ID))

	assert.ElementsMatch(t, []verify.Finding{
		{Kind: verify.Duplicate, Key: key, ID: sobject.ID(older)}, {Kind: verify.Duplicate, Key: key, ID: twin},
	}, w.findings("Tag__c"))
}

// datedAt gives every reply the same Date.
type datedAt time.Time

func (d datedAt) RoundTrip(r *http.Request) (*http.Response, error) {
	reply, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		reply.Header.Set("Date", time.Time(d).UTC().Format(http.TimeFormat))
	}
	return reply, err
}

func TestStraysAndRewritesAreFaultsUntilAccepted(t *testing.T) {
	now := time.Now()
	w := newWorldWith(t, orgtest.Options{ExternalID: fixture.Key, Now: func() time.Time { return now }}).moving("Account")
	// A reply may be dated as its request arrives, and so a second before the rows are stamped.
	w.conn.HTTPClient = &http.Client{Transport: datedAt(now.Add(-time.Second))}
	w.to.MustInsert("Account", row{"Name": "OAK"}) // which was there before, and so is no duplicate
	w.to.Before("Account", func(c *orgtest.Change) error {
		c.New["Name"] = strings.ToUpper(c.New["Name"])
		return nil
	})
	w.to.After("Account", func(c *orgtest.Change) (err error) {
		if c.New["Name"] == "OAK" {
			_, err = c.Insert("Account", row{"Name": "Branch", "ParentId": c.New["Id"]})
		}
		return err
	})
	w.from.MustInsert("Account", row{"Name": "Oak"})
	_, err := w.try()
	require.EqualError(t, err, "some rows need looking at: Account: 1 stray in the target, 1 with a Name that the org's automation rewrote")

	w.config.Objects[0].Checks.Accept = verify.Accept{Fields: []string{"name"}, Strays: true}
	result, err := w.migration().Verify(t.Context())
	require.NoError(t, err)
	assert.Equal(t, verify.Report{Rows: 1, TargetRows: 3, Accepted: map[string]int64{"Name": 1}, AcceptedStrays: 1}, result.Objects[0].Verified.Report)
}

func dealWorld(t *testing.T, checks sfmove.Checks, steps ...transform.Step) (w *world, keys []string) {
	w = newWorld(t).with(sfmove.Object{Name: "Opportunity", Checks: checks, Map: append(transform.Mapping{
		transform.Filter{Name: "kept", Reads: []string{"Name"}, Keep: func(r sobject.Record) bool { return r.Get("Name").Text() != "Test" }},
		transform.Recode("StageName", map[string]string{"Proposal": "Prospecting"}).ElseKeep(),
	}, steps...)})
	for _, deal := range [][3]string{{"Kiln", "Proposal", "0.10"}, {"Urn", "Prospecting", "9999999999999999.21"}, {"Vat", "Closed Won", ""}, {"Test", "Proposal", "7"}} {
		keys = append(keys, w.from.MustInsert("Opportunity", row{"Name": deal[0], "StageName": deal[1], "Amount": deal[2], "CloseDate": "2026-05-01"}))
	}
	return w, keys
}

var byStage = verify.Total{Sum: "Amount", By: []string{"StageName"}}

func TestTotalsAreExactAndGroupedByMappedValues(t *testing.T) {
	w, _ := dealWorld(t, sfmove.Checks{Totals: []verify.Total{byStage}})
	assert.Equal(t, []verify.Group{
		{Values: []string{"Closed Won"}, SourceRows: 1, TargetRows: 1, Source: "0", Target: "0", Difference: "0", Agrees: true},
		{Values: []string{"Prospecting"}, SourceRows: 2, TargetRows: 2, Source: "9999999999999999.31", Target: "9999999999999999.31", Difference: "0", Agrees: true},
	}, w.run().Objects[0].Verified.Totals[0].Groups)
}

func TestATotalChecksTheMappingUnlessToldOtherwise(t *testing.T) {
	w, _ := dealWorld(t, sfmove.Checks{Totals: []verify.Total{byStage}}, transform.Round("Amount", 0))
	result, err := w.try()
	require.EqualError(t, err, "some rows need looking at: Opportunity: the total of Amount by StageName disagrees in 1 of 2 groups")
	assert.Equal(t, "-0.31", result.Objects[0].Verified.Totals[0].All.Difference)

	total := &w.config.Objects[0].Checks.Totals[0]
	total.Tolerance = "0.30"
	w.runIncomplete()
	total.Tolerance = "0.31"
	w.run()
	total.Tolerance, total.Mapped = "", true
	w.run()
}

// The org's defaults used to put a cleanly loaded row in another group, and add to its sum.
func TestATotalLeavesOutWhatTheOrgFilledIn(t *testing.T) {
	w := newWorld(t, custom("Visit__c", orgtest.Picklist("Kind__c", "Routine", "Urgent").Default("Routine").Required(),
		orgtest.Checkbox("Paid__c"), orgtest.Number("Fee__c", 5, 0).Default("40")))
	total := verify.Total{Sum: "Fee__c", By: []string{"Kind__c", "Paid__c"}}
	w.with(sfmove.Object{Name: "Visit__c", Checks: sfmove.Checks{Totals: []verify.Total{total}}}).reading(map[string][]row{"Visit__c": {
		{"Id": "absent", "Name": "A"},
		{"Id": "null", "Name": "B", "Kind__c": ""},
		{"Id": "given", "Name": "C", "Kind__c": "Routine", "Paid__c": "false", "Fee__c": "7"},
	}})
	for range 2 {
		assert.Equal(t, []verify.Group{
			{Values: []string{"", ""}, SourceRows: 2, TargetRows: 2, Source: "0", Target: "0", Difference: "0", Agrees: true},
			{Values: []string{"Routine", "false"}, SourceRows: 1, TargetRows: 1, Source: "7", Target: "7", Difference: "0", Agrees: true},
		}, w.run().Objects[0].Verified.Totals[0].Groups)
	}
	require.Equal(t, "Routine", w.copyOf("Visit__c", "null")["Kind__c"])

	require.NoError(t, w.to.Update(w.copyOf("Visit__c", "given")["Id"], row{"Kind__c": "Urgent"}))
	_, err := w.migration().Verify(t.Context())
	require.ErrorContains(t, err, "disagrees in 2 of 3 groups")
}

func TestARejectedRowIsShortInItsTotal(t *testing.T) {
	w, _ := dealWorld(t, sfmove.Checks{Totals: []verify.Total{{Sum: "Amount"}}},
		transform.Rule{Name: "no kilns", Reads: []string{"Name"}, Holds: func(r sobject.Record) bool { return r.Get("Name").Text() != "Kiln" }})
	all := w.runIncomplete().Objects[0].Verified.Totals[0].All
	assert.Equal(t, verify.Group{SourceRows: 3, TargetRows: 2, Source: "9999999999999999.31", Target: "9999999999999999.21", Difference: "-0.1"}, all)
}

func TestARuleMustNotBeWorseAtExit(t *testing.T) {
	priced := transform.Rule{Name: "priced", Reads: []string{"Amount"}, Holds: func(r sobject.Record) bool { return !r.Get("Amount").IsBlank() }}
	w, keys := dealWorld(t, sfmove.Checks{Rules: []transform.Rule{priced}, Accept: verify.Accept{Fields: []string{"Amount"}}})
	assert.Equal(t, []verify.Ruled{{Name: "priced", Entry: 1, Exit: 1, Examples: keys[2:3]}}, w.run().Objects[0].Verified.Rules)

	require.NoError(t, w.to.Update(w.copyOf("Opportunity", keys[0])["Id"], row{"Amount": ""}))
	_, err := w.migration().Verify(t.Context())
	require.EqualError(t, err, `some rows need looking at: Opportunity: 2 break the rule "priced" in the target, and 1 did in the source`)
}

func TestSpotChecks(t *testing.T) {
	w, keys := dealWorld(t, sfmove.Checks{})
	w.run()
	w.config.Objects[0].Checks.Spots = []sfmove.Spot{
		{Key: keys[0][:15], Want: map[string]string{"amount": "0.100"}},
		{Key: w.copyOf("Opportunity", keys[1])["Id"], Want: map[string]string{"Amount": ""}},
		{Key: keys[3]}, {Key: "nobody"},
	}
	result, _ := w.migration().Verify(t.Context())
	spots := result.Objects[0].Verified.Spots
	var problems []string
	for _, s := range spots {
		problems = append(problems, s.Problem)
	}
	assert.Equal(t, []string{"", "the target has another Amount", "it is filtered", "no row has that key or ID"}, problems)
	assert.Contains(t, spots[0].Fields, sfmove.SpottedField{Name: "StageName", Source: "Proposal", Mapped: "Prospecting", Target: "Prospecting", Agrees: true})
}

func TestChecksShowNoMaskedOriginal(t *testing.T) {
	w := newWorld(t).moving("Contact")
	w.config.Masking = mask.Personal("sixteen characters or more")
	key := w.from.MustInsert("Contact", row{"LastName": "Quillonberg", "Email": "ada@quillonberg.test"})
	checks := &w.config.Objects[0].Checks
	checks.Spots = []sfmove.Spot{{Key: key}}
	w.run()
	require.NoError(t, w.to.Update(w.copyOf("Contact", key)["Id"], row{"LastName": "Quillonberg"}))
	result, _ := w.migration().Verify(t.Context())
	text, err := json.Marshal(result)
	require.NoError(t, err)
	assert.Contains(t, string(text), "the target has another LastName")
	assert.NotContains(t, strings.ToLower(string(text)), "quillonberg")

	checks.Totals = []verify.Total{{By: []string{"email"}}}
	_, err = w.migration().Plan(t.Context())
	require.ErrorContains(t, err, "would show what the masking of email hides")
}

func TestChecksThatCannotBeMadeStopThePlan(t *testing.T) {
	for problem, checks := range map[string]sfmove.Checks{
		"did you mean Amount":      {Totals: []verify.Total{{Sum: "Amuont"}}},
		"Name is not a number":     {Totals: []verify.Total{{Sum: "Name"}}},
		"AccountId is a lookup":    {Totals: []verify.Total{{By: []string{"AccountId"}}}},
		`tolerance "1%"`:           {Totals: []verify.Total{{Sum: "Amount", Tolerance: "1%"}}},
		"not among the fields":     {Accept: verify.Accept{Fields: []string{"SystemModstamp"}}},
		"a name and a function":    {Rules: []transform.Rule{{Name: "idle"}}},
		"did you mean StageName":   {Spots: []sfmove.Spot{{Key: "k", Want: map[string]string{"StageNam": ""}}}},
		"1001 spot checks, and ca": {Spots: make([]sfmove.Spot, 1001)},
	} {
		w, _ := dealWorld(t, checks)
		_, err := w.migration().Plan(t.Context())
		assert.ErrorContains(t, err, problem)
	}
}

func TestLineageLeadsFromEitherEndToTheJob(t *testing.T) {
	w, keys := dealWorld(t, sfmove.Checks{})
	w.to.Before("Opportunity", func(c *orgtest.Change) error {
		if c.New["Name"] == "Vat" {
			return errors.New("no vats")
		}
		return nil
	})
	w.runIncomplete()
	one := func(keyOrID string) (l struct {
		outcome                  load.Outcome
		source, mapped           string
		run, createdIn, jobOfRun int64
	},
	) {
		found, err := w.migration().Lineage(t.Context(), keyOrID)
		require.NoError(t, err)
		require.Len(t, found, 1)
		f := found[0]
		l.outcome, l.source, l.mapped, l.run, l.createdIn, l.jobOfRun = f.Outcome, f.Source.Get("StageName").Text(), f.Mapped.Get("StageName").Text(), f.Run, f.CreatedIn, f.Job.Run
		return l
	}
	id := w.copyOf("Opportunity", keys[0])["Id"]
	assert.Equal(t, "{created Proposal Prospecting 1 1 1}", fmt.Sprint(one(keys[0])))
	assert.Equal(t, one(keys[0]), one(id[:15]))
	assert.Equal(t, "{failed Closed Won Closed Won 1 0 1}", fmt.Sprint(one(keys[2])))
	assert.Equal(t, "{filtered Proposal  1 0 0}", fmt.Sprint(one(keys[3])))

	require.NoError(t, w.from.Delete(keys[0]))
	w.runIncomplete()
	assert.Equal(t, "{   0 1 1}", fmt.Sprint(one(id)), "a row that the last Get lacks")
	none, err := w.migration().Lineage(t.Context(), "' OR 1=1 --")
	require.NoError(t, err)
	assert.Empty(t, none)
}

// The read-back only looks for such a row, which once made every field of it agree.
func TestASpotCheckComparesARowThatWasLeftAlone(t *testing.T) {
	w := newWorld(t)
	key := w.from.MustInsert("Account", row{"Name": "Oak", "Phone": "1"})
	w.to.MustInsert("Account", row{"Name": "Oak", "Phone": "2"})
	w.with(sfmove.Object{Name: "Account", MatchBy: []string{"Name"}, Operation: load.InsertMissing, Checks: sfmove.Checks{Spots: []sfmove.Spot{{Key: key}}}})
	verified := w.runIncomplete().Objects[0].Verified
	assert.Equal(t, "the target has another Phone", verified.Spots[0].Problem)
	assert.EqualValues(t, 1, verified.LeftAlone)
}

// A trigger's status shows this error.
func TestAFailedSpotCheckNamesNoKeyUnderAMasking(t *testing.T) {
	w := newWorld(t).with(sfmove.Object{Name: "Contact", Checks: sfmove.Checks{Spots: []sfmove.Spot{{Key: "quillonberg/1"}}}})
	w.config.Masking = mask.Personal("sixteen characters or more")
	_, err := w.try()
	require.EqualError(t, err, "some rows need looking at: Contact: the spot check of a row failed: no row has that key or ID")
}

func TestTotalsAndSpotsCoverEachPartOfAnExpandedRow(t *testing.T) {
	w, keys := dealWorld(t, sfmove.Checks{Totals: []verify.Total{{Sum: "Amount"}}}, transform.Expand{
		Name: "instalments", Writes: []string{"Amount"}, Do: func(r sobject.Record, emit func(string, sobject.Record)) error {
			for _, amount := range []string{"1", "2"} {
				r.Set("Amount", sobject.Text(amount))
				emit(amount, r)
			}
			return nil
		},
	})
	w.config.Objects[0].Checks.Spots = []sfmove.Spot{{Key: keys[0]}}
	verified := w.run().Objects[0].Verified
	assert.Equal(t, verify.Group{SourceRows: 6, TargetRows: 6, Source: "9", Target: "9", Difference: "0", Agrees: true}, verified.Totals[0].All)
	assert.Len(t, verified.Spots, 2)
}
