// Package stagetest defines what a stage must do, whatever database holds it. A driver's tests call [Run]:
//
//	func TestConformance(t *testing.T) {
//		stagetest.Run(t, func(t *testing.T) stagetest.Place { … })
//	}
//
// The suite runs whole migrations between fake orgs, and needs no network beyond loopback.
package stagetest

import (
	"iter"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/fixture"
	"github.com/sfmove/sfmove/internal/staging"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/stage"
	"github.com/sfmove/sfmove/transform"
)

// Place is where one stage is kept. It is empty at first.
type Place struct {
	// Open opens the stage as another process would. The suite closes it.
	Open func() (*stage.DB, error)
	// Query runs SQL as a user's client would. It gives each row as its cells with "|" between them, and NULL as nothing.
	Query func(sql string) ([]string, error)
}

// Run runs the suite, with a new place for each case.
func Run(t *testing.T, newPlace func(*testing.T) Place) {
	t.Helper()
	for _, c := range []struct {
		name string
		run  func(*world)
	}{
		{"a copy is exact, a second is free, and Undo takes it back", copyRerunUndo},
		{"a dry run predicts changes, and Undo restores them", dryRun},
		{"a delta takes changes and deletions", delta},
		{"rejects are exported and traced", rejects},
		{"a stopped run resumes after reopening", resume},
		{"Purge keeps only the ID map", purge},
		{"the documented views answer", views},
		{"odd keys and values are kept exactly", oddText},
		{"keys are compared as bytes", binaryKeys},
		{"long and odd names stay apart", longNames},
		{"an object can be wider than a table", wideObject},
		{"too wide an object is refused", tooWide},
		{"many rows are cut into batches by their parents", manyRows},
		{"pages from many processes get their own rows", manyWriters},
		{"a failed or cancelled write leaves nothing", rollback},
		{"a second holder is refused", secondHolder},
		{"a lease fences out the last worker", fencing},
		{"a holder ends every lease", holderEndsLeases},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(&world{T: t, Place: newPlace(t)}) })
	}
}

// world is a place, and the orgs of a case that has them.
type world struct {
	*testing.T
	Place

	from, to *orgtest.Org
	config   sfmove.Config
}

type row = orgtest.Row

func (w *world) open() *stage.DB {
	db, err := w.Open()
	require.NoError(w, err)
	w.Cleanup(func() { require.NoError(w, db.Close()) })
	return db
}

func (w *world) engine() *staging.DB { return (*staging.DB)(w.open()) }

func (w *world) query(sql string) []string {
	w.Helper()
	rows, err := w.Query(sql)
	require.NoError(w, err)
	return rows
}

// moving starts two orgs, and a config that copies some objects.
func (w *world) moving(objects ...string) {
	w.from = orgtest.Start(w, orgtest.Options{Objects: fixture.Schema()})
	w.to = orgtest.Start(w, orgtest.Options{Objects: fixture.Schema(), ExternalID: fixture.Key})
	w.config = sfmove.Config{ExternalID: fixture.Key, Masking: transform.Unmasked}
	for _, name := range objects {
		w.config.Objects = append(w.config.Objects, sfmove.Object{Name: name})
	}
}

// migration reopens the stage, so every step finds only what was stored.
func (w *world) migration() *sfmove.Migration {
	if w.config.Stage != nil {
		require.NoError(w, w.config.Stage.Close())
	}
	w.config.Stage = w.open()
	from, err := w.from.Connect(w.Context())
	require.NoError(w, err)
	to, err := w.to.Connect(w.Context())
	require.NoError(w, err)
	m, err := sfmove.New(extract.Org(from), to, w.config)
	require.NoError(w, err)
	return m
}

func (w *world) run() *sfmove.Result {
	w.Helper()
	result, err := w.migration().Run(w.Context())
	require.NoError(w, err, "%v", result)
	return result
}

func (w *world) undo() {
	w.Helper()
	_, err := w.migration().Undo(w.Context(), sfmove.UndoOptions{})
	require.NoError(w, err)
}

func (w *world) collect[T any](items iter.Seq2[T, error]) (all []T) {
	w.Helper()
	for item, err := range items {
		require.NoError(w, err)
		all = append(all, item)
	}
	return all
}
