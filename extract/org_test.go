package extract_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/sobject"
)

const part = "Part__c"

// shop is an org whose parts are numbered from 0, in N__c and in their names.
type shop struct {
	*orgtest.Org
	source *extract.OrgSource
	ids    []string
}

func newShop(t *testing.T, parts int, more ...orgtest.Object) *shop {
	t.Helper()
	s := &shop{Org: orgtest.Start(t, orgtest.Options{Seed: 1, BulkPageSize: 50, Objects: append([]orgtest.Object{{
		Name: part, Fields: []orgtest.Field{
			orgtest.Number("N__c", 18, 2), orgtest.DateTime("At__c"), orgtest.Date("On__c"), orgtest.Checkbox("Sold__c"),
			orgtest.LongText("Notes__c", 1000), orgtest.Lookup("Maker__c", "Account"),
			orgtest.Text("Exact__c", 20).CaseSensitive(), orgtest.Typed("Count__c", sobject.TypeInt),
		},
	}}, more...)})}
	for i := range parts {
		s.ids = append(s.ids, s.MustInsert(part, orgtest.Row{"Name": fmt.Sprint("part ", i), "N__c": strconv.Itoa(i)}))
	}
	conn, err := s.Connect(t.Context())
	require.NoError(t, err)
	s.source = extract.Org(conn)
	_, err = s.source.Describe(t.Context(), part)
	require.NoError(t, err)
	s.ResetStats()
	return s
}

// requireRows checks that reading and counting both find just the wanted rows.
func (s *shop) requireRows(t *testing.T, q extract.Query, want ...string) []sobject.Record {
	t.Helper()
	rows := collect(t, extract.Rows(t.Context(), s.source, q))
	require.Equal(t, slices.Sorted(slices.Values(want)), sortedKeys(rows))
	n, err := s.source.Count(t.Context(), q)
	require.NoError(t, err)
	require.EqualValues(t, len(want), n)
	return rows
}

func TestRESTAndBulkGiveTheSameCanonicalRecords(t *testing.T) {
	s := newShop(t, 0)
	id := s.MustInsert(part, orgtest.Row{
		"Name": "Bolt", "N__c": "99999999.5", "At__c": "2020-01-02T03:04:05Z", "Notes__c": "a,\"b\"\r\n🦊",
	})
	q := extract.Query{Object: "part__C", Fields: []string{"notes__c", "N__c", "At__c", "On__c", "Sold__c"}}
	want := id + `{Notes__c: "a,\"b\"\r\n🦊", N__c: "99999999.5", At__c: "2020-01-02T03:04:05.000Z", On__c: null, Sold__c: "false"}`
	for jobs, bulkRows := range []int{2, 1} {
		s.source.BulkRows = bulkRows
		assert.Equal(t, want, s.requireRows(t, q, id)[0].String())
		assert.Equal(t, jobs, s.Stats().QueryJobs)
	}
	assert.Equal(t, s.ID(), s.source.Name())
}

func TestNoFieldsMeansAllThatBulkCanRead(t *testing.T) {
	s := newShop(t, 0)
	s.source.BulkRows = 1
	id := s.MustInsert("Account", orgtest.Row{"Name": "Fennel", "BillingCity": "Oulu"})
	account := s.requireRows(t, extract.Query{Object: "Account"}, id)[0]
	assert.Equal(t, text("Oulu"), account.Get("BillingCity"))
	assert.Equal(t, text(id), account.Get("Id"))
	assert.NotContains(t, account.Layout().Names(), "BillingAddress")
}

func TestASmallObjectCostsTwoRequestsOrOneWithAHint(t *testing.T) {
	s := newShop(t, 30)
	for hint, calls := range map[int64]int{0: 2, 30: 1, 1: 1} {
		s.ResetStats()
		assert.Len(t, collect(t, extract.Rows(t.Context(), s.source, extract.Query{Object: part, Rows: hint})), 30)
		assert.Equal(t, calls, s.Stats().Calls())
	}
}

func TestRowsAddedAfterCuttingFallInAChunk(t *testing.T) {
	s := newShop(t, 100)
	s.source.ChunkRows, s.source.BulkRows = 60, 1
	q := extract.Query{Object: part}
	chunks, err := s.source.Chunks(t.Context(), q)
	require.NoError(t, err)
	for range 100 {
		s.ids = append(s.ids, s.MustInsert(part, orgtest.Row{"Name": "late"}))
	}
	var all []sobject.Record
	for _, c := range chunks {
		all = append(all, collect(t, s.source.Read(t.Context(), q, c))...)
	}
	assert.Equal(t, slices.Sorted(slices.Values(s.ids)), sortedKeys(all))
	assert.Equal(t, len(chunks), s.Stats().QueryJobs)
}

func TestActivitiesAreReadWithTheArchiveAndWithoutTheRecycleBin(t *testing.T) {
	s := newShop(t, 0)
	var ids []string
	for range 6 {
		ids = append(ids, s.MustInsert("Task", orgtest.Row{"Status": "Completed", "ActivityDate": "2011-01-01"}))
	}
	require.NoError(t, s.Delete(ids[0]))
	require.Empty(t, s.MustQuery("SELECT Id FROM Task"), "a plain query leaves out archived rows")
	s.source.ChunkRows = 3
	for _, s.source.BulkRows = range []int{100, 1} {
		s.requireRows(t, extract.Query{Object: "Task"}, ids[1:]...)
	}
	assert.Positive(t, s.Stats().QueryJobs)
}

func TestAConditionTooLongForAURLStillHolds(t *testing.T) {
	s := newShop(t, 900)
	s.source.ChunkRows = 100
	q := extract.Query{Object: part, Where: "Id IN ('" + strings.Join(s.ids[:800], "','") + "')"}
	s.requireRows(t, q, s.ids[:800]...)
	q.In = extract.OneOf("Id", s.ids[790:]...)
	s.requireRows(t, q, s.ids[790:800]...)
}

func TestABadQueryFailsBeforeTheOrgIsQueried(t *testing.T) {
	s := newShop(t, 1)
	for want, q := range map[string]extract.Query{
		"did you mean Part__c?":     {Object: "Prat__c"},
		"did you mean Notes__c?":    {Object: part, Fields: []string{"Note__c"}},
		"did you mean Name?":        {Object: part, In: extract.OneOf("Nmae")},
		"has no field Name FROM":    {Object: part, Fields: []string{"Name FROM User"}},
		"is of type address":        {Object: "Account", Fields: []string{"BillingAddress"}},
		"a ) that closes nothing a": {Object: part, Where: "N__c = 1) OR (N__c > 0"},
	} {
		_, err := s.source.Count(t.Context(), q)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, failure(t, extract.Rows(t.Context(), s.source, q)), want)
		require.ErrorContains(t, failure(t, s.source.Read(t.Context(), q, extract.Chunk{})), want)
	}
	err := failure(t, s.source.Read(t.Context(), extract.Query{Object: part}, extract.Chunk{To: "250000"}))
	require.ErrorContains(t, err, "not one of this source's")
	assert.Zero(t, s.Stats().Requests[orgtest.Query])
}

func TestBreakingOffDeletesTheJobs(t *testing.T) {
	s := newShop(t, 200)
	s.source.BulkRows = 1
	for _, err := range extract.Rows(t.Context(), s.source, extract.Query{Object: part}) {
		require.NoError(t, err)
		break
	}
	assert.Equal(t, 1, s.Stats().Requests[orgtest.DeleteJob])
}
