package sfmove_test

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/csvfile"
	"github.com/sfmove/sfmove/internal/fixture"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/sobject"
)

func TestASubsetArrivesWithEveryReferenceWhole(t *testing.T) {
	w := workload(t, 5000).with(
		sfmove.Object{Name: "Pet__c", Scope: extract.Sample(5)},
		sfmove.Object{Name: "Animal__c", Scope: extract.Referenced()},
		sfmove.Object{Name: "Contact", Scope: extract.Referenced()},
		sfmove.Object{Name: "Account", Scope: extract.Referenced()},
	)
	result := w.run()
	assert.EqualValues(t, 5, result.Object("Pet__c").Created)
	assert.Less(t, w.from.Stats().RowsRead, 10*int(result.Total().Extracted))
	for _, o := range result.Objects {
		assert.Empty(t, o.Blank, o.Name)
		assert.Equal(t, o.Extracted, o.Created)
		assert.Less(t, int(o.Created), w.from.Count(o.Name))
	}
	assert.Empty(t, fixture.DiffCopied(w.from, w.to, "Pet__c", "Animal__c", "Contact", "Account"))
	assert.Zero(t, w.run().Writes)
}

func TestWorkersTakeASubsetAndNoMore(t *testing.T) {
	w := workload(t, 1000).with(
		sfmove.Object{Name: "Account", Scope: extract.Sample(20)},
		sfmove.Object{Name: "Contact", Scope: extract.ChildrenOf("AccountId")},
	)
	plan := w.plan()
	_, err := w.driveCrew(w.crew(), w.plainly)
	require.NoError(t, err)
	for _, o := range plan.Objects {
		assert.EqualValues(t, o.Rows, w.to.Count(o.Name))
		assert.Less(t, int(o.Rows), w.from.Count(o.Name))
	}
}

func TestASubsetsGetResumesWithEachRowOnce(t *testing.T) {
	const chosen = 900
	w := newWorld(t).accounts(1000).with(sfmove.Object{Name: "Account", Scope: extract.Sample(chosen)})
	conn, err := w.from.Connect(t.Context())
	require.NoError(t, err)
	source := extract.Org(conn)
	w.source, source.ChunkRows = source, 30
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.config.Progress = func(p sfmove.Progress) {
		if p.Activity == sfmove.Getting && p.Done > chosen/2 {
			cancel()
		}
	}
	_, err = w.migration().Get(ctx)
	require.ErrorIs(t, err, context.Canceled)

	result, err := w.migration().Get(t.Context())
	require.NoError(t, err)
	assert.True(t, result.Resumed)
	assert.EqualValues(t, chosen, result.Total().Extracted)
}

func TestThePlanSaysWhetherASubsetFitsTheSandbox(t *testing.T) {
	w := newWorldWith(t, orgtest.Options{ExternalID: fixture.Key, Quotas: orgtest.Quotas{StorageMB: 2}}).accounts(2000)
	_, err := w.with(sfmove.Object{Name: "Account", Scope: extract.Sample(1100)}).migration().Plan(t.Context())
	require.ErrorContains(t, err, "data storage")

	plan, err := w.with(sfmove.Object{Name: "Account", Scope: extract.Sample(1000)}).migration().Plan(t.Context())
	require.NoError(t, err)
	assert.Regexp(t, `(?s)Account +1000 .*storage, MB +2 +2\n.*only a sample of 1000 rows`, plan)

	// Rows from another sample are no sign that these are there already.
	w.run()
	_, err = w.with(sfmove.Object{Name: "Account", Scope: extract.Keys(w.uncopied("Account")[:600]...)}).migration().Plan(t.Context())
	require.ErrorContains(t, err, "data storage")
}

func TestPlanningASubsetForAnEmptyTargetAsksForNoKeys(t *testing.T) {
	calls := func(sample int) int {
		w := newWorld(t).accounts(3000)
		_, err := w.with(sfmove.Object{Name: "Account", Scope: extract.Sample(sample)}).migration().Plan(t.Context())
		require.NoError(t, err)
		return w.to.Stats().Calls()
	}
	assert.Equal(t, calls(400), calls(3000))
}

// scanned counts the passes over a source that has no index.
type scanned struct {
	extract.Source
	passes atomic.Int64
}

func (s *scanned) Read(ctx context.Context, q extract.Query, c extract.Chunk) iter.Seq2[sobject.Record, error] {
	s.passes.Add(1)
	return s.Source.Read(ctx, q, c)
}

func TestASubsetOfAFileTakesNoMorePassesForMoreRows(t *testing.T) {
	var text strings.Builder
	text.WriteString("Id,Name\n")
	for n := range 50_001 {
		fmt.Fprintf(&text, "%d,Oak\n", n)
	}
	passes := func(sample int) int64 {
		w := newWorld(t).readingFiles(map[string]string{"Account": text.String()}, "Id", csvfile.Options{})
		source := &scanned{Source: w.source}
		w.source = source
		result, err := w.with(sfmove.Object{Name: "Account", Scope: extract.Sample(sample)}).migration().Get(t.Context())
		require.NoError(t, err)
		require.EqualValues(t, sample, result.Total().Extracted)
		return source.passes.Load()
	}
	assert.Equal(t, passes(1), passes(50_001))
}

// uncopied returns the IDs of the source's rows that the target lacks.
func (w *world) uncopied(object string) (ids []string) {
	copied := map[string]bool{}
	for _, r := range w.to.Rows(object) {
		copied[r[fixture.Key]] = true
	}
	for _, r := range w.from.Rows(object) {
		if !copied[r["Id"]] {
			ids = append(ids, r["Id"])
		}
	}
	return ids
}

// A run once resumed with the children of the earlier condition, and Verify, whose counts agreed, passed it.
func TestANewConditionOnAParentMakesItsStagedChildrenStale(t *testing.T) {
	w := newWorld(t).with(sfmove.Object{Name: "Account", Where: "Name = 'Oak'"}, sfmove.Object{Name: "Contact", Scope: extract.ChildrenOf("AccountId")})
	for _, name := range []string{"Oak", "Elm"} {
		w.from.MustInsert("Contact", row{"LastName": name, "AccountId": w.from.MustInsert("Account", row{"Name": name})})
	}
	_, err := w.migration().Get(t.Context())
	require.NoError(t, err)

	w.config.Objects[0].Where = "Name = 'Elm'"
	_, err = w.migration().Map(t.Context(), "Contact")
	require.ErrorIs(t, err, sfmove.ErrStale)
	w.run()
	contacts := w.to.Rows("Contact")
	require.Len(t, contacts, 1)
	assert.Equal(t, "Elm", contacts[0]["LastName"])
}
