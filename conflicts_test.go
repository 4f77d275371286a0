package sfmove_test

import (
	"bytes"
	"errors"
	"log/slog"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/internal/fixture"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/transform"
)

func TestEditsInTheTargetAreConflictsUnlessOverwritten(t *testing.T) {
	w := workload(t, 200)
	w.run()
	cases, account := w.from.Rows("Case"), w.from.Rows("Animal__c")[0]["Id"]
	edited := w.copyOf("Case", cases[0]["Id"])["Id"]
	require.NoError(t, w.to.Update(edited, row{"Subject": "Theirs"}))
	require.NoError(t, w.from.Update(cases[0]["Id"], row{"Origin": "Phone"}))
	require.NoError(t, w.to.Delete(w.copyOf("Case", cases[1]["Id"])["Id"]))
	require.NoError(t, w.to.Delete(w.copyOf("Animal__c", account)["Id"]))
	before := fixture.Contents(w.to, fixture.Objects...)

	result := w.runIncomplete()
	assert.EqualValues(t, 2, result.Object("Case").Conflict)
	assert.EqualValues(t, 1, result.Object("Animal__c").Conflict)
	assert.Positive(t, result.Object("Pet__c").Held)
	assert.Equal(t, edited+" was edited in the target: Subject", w.outcomes("Case")[cases[0]["Id"]].Reason)
	assert.Equal(t, before, fixture.Contents(w.to, fixture.Objects...))

	w.config.Overwrite = true
	w.run()
	w.requireExact(fixture.Objects...)
}

// onFirstWrite calls a function when the target is first asked to write.
func (w *world) onFirstWrite(do func()) {
	var once sync.Once
	w.to.Observe(func(r orgtest.Request) {
		if r.Kind == orgtest.Write {
			once.Do(do)
		}
	})
}

// The target is scanned before the parents load, which can take hours.
func TestAnEditMadeWhileTheRunGoesOnIsAConflict(t *testing.T) {
	w := newWorld(t).moving("Account", "Contact")
	account := w.from.MustInsert("Account", row{"Name": "A"})
	contact := w.from.MustInsert("Contact", row{"LastName": "C", "AccountId": account, "Title": "First"})
	w.run()
	id := w.copyOf("Contact", contact)["Id"]
	require.NoError(t, errors.Join(w.from.Update(account, row{"Name": "A2"}), w.from.Update(contact, row{"Title": "Second"})))
	scanned := make(chan struct{})
	var once sync.Once
	w.config.Logger = slog.New(slog.NewTextHandler(writerFunc(func(line []byte) {
		if bytes.Contains(line, []byte(`"putting rows" object=Contact`)) {
			once.Do(func() { close(scanned) })
		}
	}), nil))
	w.onFirstWrite(func() {
		<-scanned
		assert.NoError(t, w.to.Update(id, row{"Title": "Theirs"}))
	})

	assert.EqualValues(t, 1, w.runIncomplete().Total().Conflict)
	assert.Equal(t, "Theirs", w.to.Get(id)["Title"])
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

func TestRowsInACycleThatSomeoneDeletedStayDeleted(t *testing.T) {
	w := newWorld(t, fixture.Schema()...).moving("Account", "Contact")
	account := w.from.MustInsert("Account", row{"Name": "A"})
	require.NoError(t, w.from.Update(account, row{"Primary_Contact__c": w.from.MustInsert("Contact", row{"LastName": "C", "AccountId": account})}))
	w.run()
	require.NoError(t, w.to.Delete(w.copyOf("Account", account)["Id"]))

	assert.EqualValues(t, 1, w.runIncomplete().Object("Account").Conflict)
	assert.Empty(t, fixture.Contents(w.to, "Account", "Contact"))
}

func TestWhatSomeoneTypedInAFieldThatWasNotLoadedIsKept(t *testing.T) {
	for _, verified := range []bool{true, false} {
		w := newWorld(t).with(sfmove.Object{Name: "Contact", Map: transform.Mapping{transform.Drop("Title")}})
		account := w.from.MustInsert("Account", row{"Name": "A"})
		typed := w.from.MustInsert("Contact", row{"LastName": "Typed"})
		linked := w.from.MustInsert("Contact", row{"LastName": "Linked", "AccountId": account})
		if m := w.migration(); verified {
			w.run()
		} else {
			w.take(m.Get, m.Map, m.Put)
		}
		require.NoError(t, errors.Join(
			w.to.Update(w.copyOf("Contact", typed)["Id"], row{"Title": "Theirs"}),
			w.to.Update(w.copyOf("Contact", linked)["Id"], row{"AccountId": w.to.MustInsert("Account", row{"Name": "Theirs"})}),
		))
		before := fixture.Contents(w.to, "Contact")

		assert.EqualValues(t, 2, w.moving("Account", "Contact").runIncomplete().Total().Conflict)
		assert.Equal(t, before, fixture.Contents(w.to, "Contact"))
	}
}

func TestDeletingAnEditedRowIsAConflict(t *testing.T) {
	w := newWorld(t).accounts(2)
	w.run()
	require.NoError(t, w.to.Update(w.firstCopy("Account"), row{"Site": "Theirs"}))
	w.with(sfmove.Object{Name: "Account", Operation: load.Delete})
	assert.Equal(t, sfmove.Counts{Extracted: 2, Deleted: 1, Conflict: 1}, w.runIncomplete().Total())
}

func TestSourcesThatShareKeysNeverOverwriteEachOther(t *testing.T) {
	w := newWorld(t).moving("Account", "Contact")
	from := func(name, prefix string) *world {
		w.name, w.config.KeyPrefix = name, prefix
		return w.reading(map[string][]row{"Account": {{"Id": "1", "Name": name}}, "Contact": {{"Id": "1", "LastName": name, "AccountId": "1"}}})
	}
	from("crm", "").run()
	assert.Equal(t, sfmove.Counts{Extracted: 2, Rejected: 2}, from("erp", "").runIncomplete().Total())
	assert.Contains(t, w.outcomes("Account")["1"].Reason, "loaded from crm; give each source a key prefix")

	from("erp", "erp:").run()
	w.newStage()
	assert.Zero(t, from("erp", "erp:").moving("Contact").run().Writes, "a parent is found by its prefixed key")
	assert.Equal(t, []row{{"LastName": "crm", "Account.Name": "crm"}, {"LastName": "erp", "Account.Name": "erp"}},
		w.to.MustQuery("SELECT LastName, Account.Name FROM Contact ORDER BY LastName"))
}
