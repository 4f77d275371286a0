package sfmove_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/internal/fixture"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/transform"
	"github.com/sfmove/sfmove/verify"
)

// clocked is a world whose source has a clock that the test sets, years from this machine's.
type clocked struct {
	*world
	now atomic.Int64
}

func newClocked(t *testing.T) *clocked {
	c := &clocked{world: newWorld(t).moving("Account", "Contact")}
	c.now.Store(time.Date(2020, 1, 1, 10, 0, 0, 0, time.UTC).UnixNano())
	c.from = orgtest.Start(t, orgtest.Options{Now: func() time.Time { return time.Unix(0, c.now.Load()) }})
	c.config.Delta = &sfmove.Delta{}
	return c
}

func (c *clocked) pass(d time.Duration) { c.now.Add(int64(d)) }

// loaded gives the source accounts with a contact each, and loads them an hour later.
func (c *clocked) loaded(n int) (accounts, contacts []string) {
	for range n {
		accounts = append(accounts, c.from.MustInsert("Account", row{"Name": "A"}))
		contacts = append(contacts, c.from.MustInsert("Contact", row{"LastName": "C", "AccountId": accounts[len(accounts)-1]}))
	}
	c.pass(time.Hour)
	c.run()
	c.pass(time.Hour)
	return accounts, contacts
}

func TestADeltaTakesOnlyWhatChanged(t *testing.T) {
	c := newClocked(t)
	accounts, contacts := c.loaded(5)
	require.NoError(t, c.from.Update(contacts[0], row{"Title": "New"}))
	c.from.MustInsert("Contact", row{"LastName": "New", "AccountId": accounts[1]})
	c.pass(time.Hour)

	assert.Equal(t, sfmove.Counts{Extracted: 2, Created: 1, Updated: 1}, c.run().Total())
	c.requireExact("Account", "Contact")
	_, err := c.migration().Verify(t.Context())
	require.NoError(t, err, "the run is still judged by the rows that it took")
	assert.Zero(t, c.run().Total().Extracted)

	c.config.Objects[0].Map = transform.Mapping{transform.Set("Site", sobject.Text("North"))}
	assert.Equal(t, sfmove.Counts{Extracted: 5, Updated: 5}, c.run().Total(), "a new mapping concerns every row")
	c.mustUndo()
	assert.EqualValues(t, 5, c.run().Total().Updated, "and so does an Undo")
}

func TestADeltaBringsARowThatCommittedAfterItsStamp(t *testing.T) {
	c := newClocked(t)
	c.pass(8 * time.Second)
	c.from.MustInsert("Contact", row{"FirstName": "Nia", "LastName": "Holt"})
	c.pass(2 * time.Second)
	c.run()
	c.pass(-4 * time.Second)
	c.from.MustInsert("Contact", row{"FirstName": "Mo", "LastName": "Tarrant"})
	c.pass(time.Hour)

	assert.Equal(t, sfmove.Counts{Extracted: 2, Created: 1, Unchanged: 1}, c.run().Total())
	c.requireExact("Contact")
}

func TestADeltaTakesFailedRowsAgain(t *testing.T) {
	c := newClocked(t)
	accounts, _ := c.loaded(2)
	require.NoError(t, c.from.Update(accounts[0], row{"Name": "Refused"}))
	fixed := c.refuse("Account", "Name", "Refused")
	for range 2 {
		c.pass(time.Hour)
		assert.Equal(t, sfmove.Counts{Extracted: 1, Failed: 1}, c.runIncomplete().Total())
	}
	fixed()
	c.run()
	c.requireExact("Account")
}

func TestSourceDeletionsAreReportedAndAppliedOnlyIfAsked(t *testing.T) {
	c := newClocked(t)
	c.config.Objects[1].Where = "LastName = 'C'"
	accounts, contacts := c.loaded(4)
	edited := c.copyOf("Contact", contacts[1])["Id"]
	require.NoError(t, errors.Join(
		c.from.Delete(accounts[0]), c.from.Delete(contacts[1]), c.to.Update(edited, row{"Title": "Theirs"}),
		c.from.Update(contacts[2], row{"LastName": "No longer chosen"}),
	))
	c.from.EmptyRecycleBin()

	result := c.run()
	assert.Equal(t, []sfmove.Sweep{{Orphans: 1}, {Orphans: 2}}, []sfmove.Sweep{result.Objects[0].Swept, result.Objects[1].Swept})
	assert.Contains(t, result.String(), "Contact: 2 deleted in the source, and left in the target")
	assert.Zero(t, result.Writes)

	c.config.Delta.ApplyDeletions = true
	result = c.runIncomplete()
	assert.Equal(t, sfmove.Sweep{Deleted: 1}, result.Object("Account").Swept)
	assert.Equal(t, sfmove.Counts{}, result.Total())
	assert.Equal(t, []int{3, 3}, []int{c.to.Count("Account"), c.to.Count("Contact")})
	var left []verify.Finding
	for finding, err := range c.migration().Findings(t.Context(), "Contact") {
		require.NoError(t, err)
		left = append(left, finding)
	}
	assert.Equal(t, []verify.Finding{{Kind: verify.Orphan, Key: contacts[1], ID: sobject.ID(edited)}}, left)
	_, err := c.undo(sfmove.UndoOptions{})
	assert.ErrorContains(t, err, "not brought back")
}

func TestASourceThatSeemsToHaveLostMostRowsDeletesNothing(t *testing.T) {
	c := newClocked(t)
	accounts, _ := c.loaded(150)
	for _, id := range accounts[10:] {
		require.NoError(t, c.from.Delete(id))
	}
	c.config.Delta.ApplyDeletions = true
	_, err := c.try()
	require.ErrorContains(t, err, "140 deleted in the source and not in the target, as they are most of its rows")
	assert.Len(t, fixture.Contents(c.to, "Account", "Contact"), 300)
}

func TestARunSaysWhenTheSourceChangedUnderIt(t *testing.T) {
	c := newClocked(t)
	c.config.Delta = nil
	id := c.from.MustInsert("Account", row{"Name": "A"})
	change := func(name string) {
		c.pass(time.Minute)
		assert.NoError(t, c.from.Update(id, row{"Name": name}))
	}
	c.onFirstWrite(func() { change("During") })
	assert.Contains(t, c.run().String(), "Account: 1 changed in the source since the Get")

	// Rows that an earlier call got are got again.
	_, err := c.migration().Get(t.Context())
	require.NoError(t, err)
	change("After")
	c.run()
	c.requireExact("Account")

	// Once some are written, the run keeps to them, whatever their age, so there it is a fault.
	change("Put")
	c.take(c.migration().Get, c.migration().Map, c.migration().Put)
	change("Late")
	_, err = c.try()
	require.ErrorContains(t, err, "1 changed in the source since this run got the rows at 2020-01-01T10:03")
	c.run()
	c.requireExact("Account")
}

func TestATargetRowThatANewSourceRowHasTakenOverIsNotSwept(t *testing.T) {
	c := newClocked(t)
	c.with(sfmove.Object{Name: "Account", MatchBy: []string{"Name"}})
	c.config.Delta.ApplyDeletions = true
	old := c.from.MustInsert("Account", row{"Name": "Oak"})
	c.pass(time.Hour)
	c.run()
	require.NoError(t, c.from.Delete(old))
	c.from.MustInsert("Account", row{"Name": "Oak", "Site": "Again"})
	for range 2 {
		c.pass(time.Hour)
		c.run()
		assert.Equal(t, []string{"Again"}, column(c.to.Rows("Account"), "Site"))
	}
}

// A full run once said that all was accounted for, while the target had rows that the source had lost.
func TestAFullRunReportsWhatTheSourceHasDeleted(t *testing.T) {
	w := newWorld(t).accounts(3)
	w.run()
	require.NoError(t, w.from.Delete(w.from.Rows("Account")[0]["Id"]))
	assert.Equal(t, sfmove.Sweep{Orphans: 1}, w.run().Object("Account").Swept)

	w.config.Objects[0].Where = "Name = 'none'"
	assert.Equal(t, sfmove.Sweep{Orphans: 1}, w.run().Object("Account").Swept, "rows that only fail the condition are not deleted")
	assert.Equal(t, 3, w.to.Count("Account"))
}
