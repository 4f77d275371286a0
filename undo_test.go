package sfmove_test

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/internal/fixture"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/transform"
)

func (w *world) undo(opts sfmove.UndoOptions) (*sfmove.UndoResult, error) {
	return w.migration().Undo(w.Context(), opts)
}

func (w *world) mustUndo() *sfmove.UndoResult {
	w.Helper()
	result, err := w.undo(sfmove.UndoOptions{})
	require.NoError(w, err, "%v", result)
	return result
}

func (w *world) fates(run int64, object string) map[string]load.Undone {
	fates := map[string]load.Undone{}
	for fate, err := range w.migration().Fates(w.Context(), run, object) {
		require.NoError(w, err)
		fates[string(fate.ID)] = fate
	}
	return fates
}

// change edits and adds to the source of a workload.
func (w *world) change() {
	accounts, contacts := w.from.Rows("Account"), w.from.Rows("Contact")
	for n, contact := range contacts[:len(contacts)/2] {
		require.NoError(w, w.from.Update(contact["Id"], row{"Title": map[bool]string{true: "New"}[n%2 == 0], "Description": "a,\r\n\"b\""}))
	}
	account := w.from.MustInsert("Account", row{"Name": "New", "ParentId": accounts[0]["Id"]})
	contact := w.from.MustInsert("Contact", row{"LastName": "New", "AccountId": account})
	require.NoError(w, errors.Join(
		w.from.Update(contacts[0]["Id"], row{"AccountId": account}), w.from.Update(accounts[0]["Id"], row{"Primary_Contact__c": contact}),
	))
}

func TestUndoReturnsTheTargetToItsEarlierContentsNewestRunFirst(t *testing.T) {
	for _, rows := range []int{300, 15_000} {
		w := workload(t, rows).byBulk()
		w.to.MustInsert("Contact", row{"LastName": "Theirs", "AccountId": w.to.MustInsert("Account", row{"Name": "Theirs"})})
		w.to.MustInsert("Account", row{"Name": "Old name", "Site": "North", fixture.Key: w.from.Rows("Account")[0]["Id"]})
		contents := func() map[string]row { return fixture.Contents(w.to, fixture.Objects...) }
		empty := contents()
		w.run()
		loaded := contents()
		w.change()
		w.run()
		changed := contents()
		w.run() // which writes nothing

		_, err := w.undo(sfmove.UndoOptions{Run: 1})
		require.EqualError(t, err, "run 1 cannot be undone before run 2, which came after it")
		preview, err := w.undo(sfmove.UndoOptions{DryRun: true})
		require.NoError(t, err)
		require.Equal(t, changed, contents())

		undone := w.mustUndo()
		assert.EqualValues(t, 2, undone.Run)
		assert.Equal(t, preview.Objects, undone.Objects)
		assert.Contains(t, undone.Objects, sfmove.UndoneObject{Name: "Account", Deleted: 1, Restored: 1})
		require.Equal(t, loaded, contents())

		assert.EqualValues(t, 1, w.mustUndo().Run)
		require.Equal(t, empty, contents())
		_, err = w.undo(sfmove.UndoOptions{})
		require.ErrorIs(t, err, sfmove.ErrNothingToUndo)

		assert.EqualValues(t, rows+1, w.run().Total().Created, "what was undone is no conflict")
	}
}

func TestUndoSparesLaterEditsLaterChildrenAndTheirAncestors(t *testing.T) {
	w := newWorld(t, fixture.Schema()...).with(
		sfmove.Object{Name: "Account", Map: transform.Mapping{transform.Drop("Site")}}, sfmove.Object{Name: "Contact"}, sfmove.Object{Name: "Pet__c"},
	)
	family := func(name string) (account, contact, pet string) {
		account = w.from.MustInsert("Account", row{"Name": name})
		contact = w.from.MustInsert("Contact", row{"LastName": name, "AccountId": account})
		return account, contact, w.from.MustInsert("Pet__c", row{"Name": name, "Contact__c": contact})
	}
	rolledUp, _, _ := family("Untouched")
	_, _, pet := family("Edited")
	_, contact, _ := family("Attached")
	unmapped, _, _ := family("Unmapped")
	updated := w.from.MustInsert("Account", row{"Name": "Ours", "Phone": "ours"})
	existing := w.to.MustInsert("Account", row{"Name": "Before", "Phone": "before", fixture.Key: updated})
	w.run()
	id := func(object, key string) string { return w.copyOf(object, key)["Id"] }
	editedPet, parent := id("Pet__c", pet), id("Contact", contact)
	task := w.to.MustInsert("Task", row{"WhoId": parent})
	require.NoError(t, errors.Join(
		w.to.Update(editedPet, row{"Colour__c": "Brown"}), w.to.Update(id("Account", unmapped), row{"Site": "Theirs"}),
		w.to.Update(existing, row{"Phone": "theirs"}), w.to.Update(id("Account", rolledUp), row{}),
	))

	_, err := w.undo(sfmove.UndoOptions{})
	require.EqualError(t, err, "some rows need looking at: Account: 4 spared; Contact: 2 spared; Pet__c: 1 spared")
	assert.Equal(t, []row{{"Name": "Attached"}, {"Name": "Before", "Phone": "theirs"}, {"Name": "Edited"}, {"Name": "Unmapped"}},
		w.to.MustQuery("SELECT Name, Phone FROM Account ORDER BY Name"))
	assert.Equal(t, []row{{"Name": "Edited", "Contact__r.Account.Name": "Edited"}}, w.to.MustQuery("SELECT Name, Contact__r.Account.Name FROM Pet__c"))
	assert.NotNil(t, w.to.Get(task))
	assert.Equal(t, "edited since: Colour__c", w.fates(1, "Pet__c")[editedPet].Reason)
	assert.Equal(t, "Task "+task+" stays, and points at it by WhoId", w.fates(1, "Contact")[parent].Reason)

	// Another Undo judges the spared rows again.
	require.NoError(t, w.to.Delete(task))
	_, err = w.undo(sfmove.UndoOptions{})
	require.ErrorContains(t, err, "Account: 3 spared; Contact: 1 spared")
	assert.Nil(t, w.to.Get(parent))
}

func TestUndoSparesWhatTheMigrationsOwnUserEditedSoonAfter(t *testing.T) {
	var ahead atomic.Int64
	w := newWorldWith(t, orgtest.Options{
		ExternalID: fixture.Key, Now: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) },
	}).moving("Account")
	key := w.from.MustInsert("Account", row{"Name": "Oak"})
	m := w.migration()
	w.take(m.Get, m.Map, m.Put)
	id := w.copyOf("Account", key)["Id"]

	ahead.Store(int64(4 * time.Second))
	conn, err := w.to.Connect(t.Context())
	require.NoError(t, err)
	var edit sobject.Record
	edit.Set("Id", sobject.Text(id))
	edit.Set("Name", sobject.Text("Elm"))
	_, err = conn.Save(t.Context(), org.Write{Object: "Account", Operation: org.Update}, []sobject.Record{edit})
	require.NoError(t, err)

	// No read-back has seen the row yet, so only the time tells this edit from automation.
	_, err = m.Verify(t.Context())
	require.EqualError(t, err, "some rows need looking at: Account: 1 with a different Name in the target")
	_, err = w.undo(sfmove.UndoOptions{})
	require.EqualError(t, err, "some rows need looking at: Account: 1 spared")
	assert.Equal(t, "Elm", w.to.Get(id)["Name"])
}

func TestUndoOfOneObjectLeavesTheOthersWhole(t *testing.T) {
	w := workload(t, 300)
	w.run()
	before := fixture.Contents(w.to, "Case", "Pet__c", "Account")
	_, err := w.undo(sfmove.UndoOptions{Objects: []string{"Opportunity"}})
	require.NoError(t, err)
	assert.Zero(t, w.to.Count("Opportunity"))
	_, err = w.undo(sfmove.UndoOptions{Objects: []string{"Opportunity"}})
	require.ErrorIs(t, err, sfmove.ErrNothingToUndo)

	_, err = w.undo(sfmove.UndoOptions{Objects: []string{"Contact"}})
	require.ErrorContains(t, err, "spared")
	assert.Equal(t, before, fixture.Contents(w.to, "Case", "Pet__c", "Account"))

	// The contacts were spared only for the sake of rows that now go too.
	w.mustUndo()
	assert.Empty(t, fixture.Contents(w.to, fixture.Objects...))
}

func TestUndoIsNotFooledByAutomation(t *testing.T) {
	w := newWorld(t).with(sfmove.Object{Name: "Account", Map: transform.Mapping{transform.Drop("Site", "OwnerId")}})
	w.to.Before("Account", func(c *orgtest.Change) error {
		if c.Old == nil {
			c.New["Name"], c.New["Site"] = c.New["Name"]+" Ltd", "Default"
		}
		return nil
	})
	w.from.MustInsert("Account", row{"Name": "Oak"})
	w.runIncomplete()
	w.mustUndo()
	assert.Zero(t, w.to.Count("Account"))
}

func TestUndoClearsLinksThatBlockEachOther(t *testing.T) {
	w := newWorld(t, custom("Account", orgtest.Lookup("Primary__c", "Contact").BlocksDelete())).moving("Account", "Contact")
	account := w.from.MustInsert("Account", row{"Name": "A"})
	require.NoError(t, w.from.Update(account, row{"Primary__c": w.from.MustInsert("Contact", row{"LastName": "C", "AccountId": account})}))
	w.run()
	w.mustUndo()
	assert.Empty(t, fixture.Contents(w.to, "Account", "Contact"))
}

func TestUndoKeepsTheParentsOfARowThatCannotBeDeleted(t *testing.T) {
	w := newWorld(t).moving("Account", "Contact")
	w.from.MustInsert("Contact", row{"LastName": "C", "AccountId": w.from.MustInsert("Account", row{"Name": "A"})})
	w.run()
	fixed := w.refuse("Contact", "LastName", "")

	_, err := w.undo(sfmove.UndoOptions{})
	require.EqualError(t, err, "some rows need looking at: Account: 1 spared; Contact: 1 failed")
	w.requireExact("Account", "Contact")
	fixed()
	w.mustUndo()
	assert.Empty(t, fixture.Contents(w.to, "Account", "Contact"))
}

func TestUndoResumesWhereverItIsStopped(t *testing.T) {
	for stopAt := 1; ; stopAt++ {
		w := workload(t, 600)
		w.run()
		ctx, cancel := context.WithCancel(t.Context())
		var writes atomic.Int32
		w.to.Observe(func(r orgtest.Request) {
			if r.Kind == orgtest.Write && int(writes.Add(1)) == stopAt {
				cancel()
			}
		})
		_, err := w.migration().Undo(ctx, sfmove.UndoOptions{})
		cancel()
		if err == nil {
			require.Greater(t, stopAt, 5)
			return
		}
		require.ErrorIs(t, err, context.Canceled)
		var deleted int64
		for _, o := range w.mustUndo().Objects {
			deleted += o.Deleted
		}
		assert.EqualValues(t, 600, deleted)
		require.Empty(t, fixture.Contents(w.to, fixture.Objects...))
	}
}

func TestUndoTakesBackARunThatWasCutShort(t *testing.T) {
	w := newWorld(t).accounts(2400)
	release := w.to.HoldJobs("Account", 200)
	w.cancelAt(orgtest.PollJob)
	release()
	assert.EqualValues(t, 2400, w.mustUndo().Objects[0].Deleted)
	assert.Zero(t, w.to.Count("Account"))
}

// Undo's updates leave a row's history as it was before the run, so that history cannot
// show whether one of them was applied.
func TestUndoSendsAgainAnUpdateThatNeverArrived(t *testing.T) {
	for name, prepare := range map[string]func(*world, string){
		"restoring a field": func(w *world, key string) { w.to.MustInsert("Knot__c", row{"Name": "Old", fixture.Key: key}) },
		"clearing a link":   func(*world, string) {},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, custom("Knot__c", orgtest.Lookup("Next__c", "Knot__c").BlocksDelete())).moving("Knot__c")
			first := w.from.MustInsert("Knot__c", row{"Name": "First"})
			require.NoError(t, w.from.Update(first, row{"Next__c": w.from.MustInsert("Knot__c", row{"Name": "Second", "Next__c": first})}))
			prepare(w, first)
			before := fixture.Contents(w.to, "Knot__c")
			w.run()

			w.to.Inject(orgtest.Fault{Effect: orgtest.DropRequest, Kind: orgtest.Write})
			w.mustUndo()
			assert.Equal(t, 1, w.to.Stats().Faults)
			assert.Equal(t, before, fixture.Contents(w.to, "Knot__c"))
		})
	}
}

func TestUndoSparesWhatHappensWhileItRuns(t *testing.T) {
	w := newWorld(t).accounts(3).moving("Account", "Contact")
	w.from.MustInsert("Contact", row{"LastName": "Ours", "AccountId": w.from.Rows("Account")[0]["Id"]})
	w.run()
	accounts := w.to.MustQuery("SELECT Id FROM Account ORDER BY Name")
	w.onFirstWrite(func() {
		w.to.MustInsert("Contact", row{"LastName": "Theirs", "AccountId": accounts[0]["Id"]})
		assert.NoError(t, w.to.Update(accounts[1]["Id"], row{"Site": "Theirs"}))
	})

	_, err := w.undo(sfmove.UndoOptions{})
	require.EqualError(t, err, "some rows need looking at: Account: 2 spared")
	assert.Equal(t, accounts[:2], w.to.MustQuery("SELECT Id FROM Account ORDER BY Name"))
	assert.Equal(t, []row{{"LastName": "Theirs"}}, w.to.MustQuery("SELECT LastName FROM Contact"))
}

// An org can refuse to list an object's latest rows, which does not show that there are none.
func TestUndoAsksByParentIfItMayNotListLateChildren(t *testing.T) {
	w := newWorld(t).accounts(2).moving("Account", "Contact")
	w.from.MustInsert("Contact", row{"LastName": "Ours", "AccountId": w.from.Rows("Account")[0]["Id"]})
	w.run()
	parent := w.to.MustQuery("SELECT Id FROM Account ORDER BY Name LIMIT 1")
	w.onFirstWrite(func() { w.to.MustInsert("Contact", row{"LastName": "Theirs", "AccountId": parent[0]["Id"]}) })
	var refused atomic.Bool
	w.to.Inject(orgtest.Fault{
		Effect: orgtest.Refuse, Kind: orgtest.Query, Object: "Contact", Times: orgtest.Always, Refusal: orgtest.Error{Code: "MALFORMED_QUERY"},
		Match: func(r orgtest.Request) bool {
			query, _ := url.QueryUnescape(r.URI)
			unlisted := strings.Contains(query, "AccountId != null") && strings.Contains(query, "SystemModstamp >=") && !strings.Contains(query, " IN ")
			refused.CompareAndSwap(false, unlisted)
			return unlisted
		},
	})

	_, err := w.undo(sfmove.UndoOptions{})
	require.True(t, refused.Load())
	require.EqualError(t, err, "some rows need looking at: Account: 1 spared")
	assert.Equal(t, parent, w.to.MustQuery("SELECT Id FROM Account"))
	assert.Equal(t, []row{{"LastName": "Theirs"}}, w.to.MustQuery("SELECT LastName FROM Contact"))
}

func TestUndoSparesAChildThatThisUserCannotWrite(t *testing.T) {
	master := sobject.Field{Name: "Account__c", Type: sobject.TypeReference, ReferenceTo: []string{"Account"}, RelationshipOrder: new(0)}
	w := newWorld(t, orgtest.FromSchema(&sobject.Schema{Name: "Log__c", Queryable: true, Fields: []sobject.Field{{Name: "Id", Type: sobject.TypeID}, master}}))
	w.to.After("Account", func(c *orgtest.Change) (err error) {
		if c.Old != nil && c.New != nil {
			_, err = c.Insert("Log__c", row{"Account__c": c.New["Id"]})
		}
		return err
	})
	w.accounts(1).run()
	require.NoError(t, w.to.Update(w.to.Rows("Account")[0]["Id"], row{}))

	_, err := w.undo(sfmove.UndoOptions{})
	require.ErrorContains(t, err, "Account: 1 spared")
	assert.Equal(t, 1, w.to.Count("Log__c"))
}

func TestUndoAgainDoesNotGoPastSparedRowsUnlessTold(t *testing.T) {
	w := newWorld(t).accounts(1).moving("Account", "Contact")
	w.run()
	contact := w.from.MustInsert("Contact", row{"LastName": "C", "AccountId": w.from.Rows("Account")[0]["Id"]})
	w.run()
	require.NoError(t, w.to.Update(w.copyOf("Contact", contact)["Id"], row{"AccountId": ""}))

	for _, opts := range []sfmove.UndoOptions{{Objects: []string{"Contact"}}, {}, {}} {
		result, err := w.undo(opts)
		require.ErrorContains(t, err, "Contact: 1 spared")
		assert.EqualValues(t, 2, result.Run)
	}
	_, err := w.undo(sfmove.UndoOptions{Run: 1})
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1}, []int{w.to.Count("Account"), w.to.Count("Contact")})
	_, err = w.undo(sfmove.UndoOptions{})
	require.ErrorIs(t, err, sfmove.ErrNothingToUndo)
}

func TestUndoNeedsNoSourceAndNamesWhatItLeaves(t *testing.T) {
	w := newWorld(t).accounts(1).moving("Account", "Lead")
	w.from.MustInsert("Lead", row{"LastName": "L", "Company": "C"})
	w.run()
	_, err := w.moving("Account").undo(sfmove.UndoOptions{})
	require.ErrorContains(t, err, "Lead: not undone")

	target, err := w.to.Connect(t.Context())
	require.NoError(t, err)
	m, err := sfmove.New(nil, target, sfmove.Config{Stage: w.config.Stage})
	require.NoError(t, err)
	_, err = m.Undo(t.Context(), sfmove.UndoOptions{})
	require.NoError(t, err)
	assert.Empty(t, fixture.Contents(w.to, "Account", "Lead"))
}

func TestMappingAgainAfterAFinishedRunIsARunOfItsOwn(t *testing.T) {
	w := newWorld(t).accounts(1)
	w.run()
	id := w.to.Rows("Account")[0]["Id"]
	require.NoError(t, w.to.Update(id, row{"Site": "Theirs"}))
	w.config.Overwrite = true
	m := w.with(sfmove.Object{Name: "Account", Map: transform.Mapping{transform.Recode("Name", map[string]string{"Account 0": "B"})}}).migration()
	w.take(m.Map, m.Put)

	w.mustUndo()
	assert.Equal(t, []row{{"Name": "Account 0", "Site": "Theirs"}}, w.to.MustQuery("SELECT Name, Site FROM Account"))
}

func TestUndoAfterAParentWasDeletedAndLoadedAgain(t *testing.T) {
	w := newWorld(t).moving("Account")
	w.from.MustInsert("Account", row{"Name": "Child", "ParentId": w.from.MustInsert("Account", row{"Name": "Parent"})})
	w.run()
	_, err := w.migration().Delete(t.Context(), load.Deletion{Object: "Account", Where: "Name = 'Parent'"})
	require.NoError(t, err)
	w.run()
	w.mustUndo()
	w.mustUndo()
	assert.Zero(t, w.to.Count("Account"))
}
