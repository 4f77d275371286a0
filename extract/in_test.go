package extract_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/org/orgtest"
)

func partsIn(field string, values ...string) extract.Query {
	return extract.Query{Object: part, In: extract.OneOf(field, values...)}
}

func TestALongListIsSpreadOverRequestsAndGivesEachRowOnce(t *testing.T) {
	s := newShop(t, 2000)
	var short, names []string
	for _, r := range s.Rows(part)[:1500] {
		short, names = append(short, r["Id"][:15]), append(names, "P"+r["Name"][1:], strings.ToUpper(r["Name"]))
	}
	s.requireRows(t, partsIn("id", slices.Concat(s.ids[:1500], short)...), s.ids[:1500]...)
	assert.Equal(t, 2*3, s.Stats().Calls(), "three to read and three to count")

	q := partsIn("Name", append(names, "part 1", "part 1499")...) // whose spellings sort far apart
	q.Where = "N__c < 10 OR N__c >= 1490"
	s.requireRows(t, q, slices.Concat(s.ids[:10], s.ids[1490:1500])...)
}

func TestValuesStayDataAndImpossibleOnesMatchNothing(t *testing.T) {
	s := newShop(t, 3)
	const odd = `O'Neil\') OR (Name != '%`
	maker := s.MustInsert("Account", orgtest.Row{"Name": "Fennel"})
	id := s.MustInsert(part, orgtest.Row{
		"Name": odd, "N__c": "7.5", "Count__c": "4", "On__c": "2020-01-31", "At__c": "2020-01-31T10:00:00Z",
		"Sold__c": "true", "Maker__c": maker, "Exact__c": "ab",
	})
	junk := []string{"", " ", "null", "1) OR (N__c > 0", "9999-01-01", "0.25", "\xff", "AB", strings.Repeat("x", 5000)}
	for field, value := range map[string]string{
		"Name": odd, "N__c": "75E-1", "Count__c": "4.0", "On__c": "2020-01-31", "At__c": "2020-01-31T12:00:00+02:00",
		"Sold__c": "TRUE", "Maker__c": maker[:15], "Id": id, "Exact__c": "ab",
	} {
		t.Run(field, func(t *testing.T) {
			s.requireRows(t, partsIn(field, junk...))
			s.requireRows(t, partsIn(field, slices.Concat(junk, []string{value})...), id)
		})
	}
	s.requireRows(t, partsIn("At__c", "2020-01-31T10:00:00Z", "2020-01-31t10:00:00.000z"), id)
}

func TestAnEmptyListCostsNoRequest(t *testing.T) {
	s := newShop(t, 3)
	s.requireRows(t, partsIn("Name"))
	s.requireRows(t, partsIn("Id", "legacy-7"))
	assert.Zero(t, s.Stats().Calls())
}

func TestManyIDsAreCutIntoRangesThatHoldEachRowOnce(t *testing.T) {
	s := newShop(t, 30)
	s.source.ChunkRows = 15
	s.Observe(func(r orgtest.Request) { assert.NotRegexp(t, "%3[CE]", r.URI, "a range, which some objects refuse") })
	ids := slices.Sorted(slices.Values(s.ids))
	q := partsIn("Id", ids[:29]...)
	chunks, err := s.source.Chunks(t.Context(), q)
	require.NoError(t, err)
	require.Len(t, chunks, 2)
	for i, want := range [][]string{ids[:15], ids[15:29]} {
		assert.Equal(t, want, sortedKeys(collect(t, s.source.Read(t.Context(), q, shipped(t, chunks)[i]))))
	}

	// Two spellings of one ID could fall in different ranges.
	chunks, err = s.source.Chunks(t.Context(), partsIn("Id", slices.Concat(ids[:29], []string{" " + ids[29], ids[29][:15]})...))
	require.NoError(t, err)
	assert.Len(t, chunks, 1)
}
