package extract_test

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/org/orgtest"
)

var (
	_ extract.Clock   = (*extract.OrgSource)(nil)
	_ extract.Sampler = (*extract.OrgSource)(nil)
)

func TestSinceGoesByTheOrgsClockAndKeepsItsOwnSecond(t *testing.T) {
	start := time.Date(2019, 5, 1, 10, 0, 0, 0, time.UTC)
	var hours atomic.Int64
	fake := orgtest.Start(t, orgtest.Options{Now: func() time.Time { return start.Add(time.Duration(hours.Load()) * time.Hour) }})
	conn, err := fake.Connect(t.Context())
	require.NoError(t, err)
	s := &shop{Org: fake, source: extract.Org(conn)}
	s.MustInsert("Account", orgtest.Row{"Name": "Untouched"})
	edited := s.MustInsert("Account", orgtest.Row{"Name": "Edited"})

	hours.Store(1)
	now, err := s.source.Now(t.Context())
	require.NoError(t, err)
	assert.WithinDuration(t, start.Add(time.Hour), now, time.Minute)
	require.NoError(t, s.Update(edited, orgtest.Row{"Phone": "1"}))
	since := start.Add(time.Hour + 900*time.Millisecond).In(time.FixedZone("", 7200))
	s.requireRows(t, extract.Query{Object: "Account", Since: since}, edited)
	s.requireRows(t, extract.Query{Object: "Account", Since: since.Add(time.Second)})
}

func TestASampleReadsOnlyItsOwnRows(t *testing.T) {
	s := newShop(t, 1200)
	sample := func(q extract.Query, n int) []string {
		keys, err := s.source.Sample(t.Context(), q, n)
		require.NoError(t, err)
		return keys
	}
	q := extract.Query{Object: part, Where: "N__c >= 100"}
	want := slices.Sorted(slices.Values(s.ids[100:]))
	assert.Equal(t, want[:7], sample(q, 7))
	assert.Equal(t, 7, s.Stats().RowsRead)
	assert.Equal(t, want, sample(q, 5000))
	assert.Empty(t, sample(q, 0))
	q.In = extract.OneOf("Id", s.ids...)
	assert.Equal(t, want[:7], sample(q, 7))
}
