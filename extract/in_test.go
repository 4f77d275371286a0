package extract_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/sobject"
)

func partsIn(field string, values ...string) extract.Query {
	return extract.Query{Object: part, In: extract.OneOf(field, values...)}
}

func TestALongListIsSpreadOverRequestsAndGivesEachRowOnce(t *testing.T) {
	s := newShop(t, 2000)
	var short, names []string
	for _, r := range s.Rows(part)[:1500] {
		short, names = append(short, r["Id"][:15]), append(names, r["Name"], strings.ToUpper(r["Name"]))
	}
	s.requireRows(t, partsIn("id", slices.Concat(s.ids[:1500], short)...), s.ids[:1500]...)
	assert.Equal(t, 2*3, s.Stats().Calls(), "three to read and three to count")

	slices.Sort(names) // so that the two spellings of a name are far apart
	q := partsIn("Name", append(names, strings.ToLower(names[0]), strings.ToLower(names[len(names)-1]))...)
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
}

func TestAnEmptyListCostsNoRequest(t *testing.T) {
	s := newShop(t, 3)
	s.requireRows(t, partsIn("Name"))
	s.requireRows(t, partsIn("Id", "legacy-7"))
	assert.Zero(t, s.Stats().Calls())
}

func TestAGreatManyIDsAreCutIntoRangesThatHoldEachRowOnce(t *testing.T) {
	s := newShop(t, 30)
	ids := slices.Sorted(slices.Values(s.ids))
	in := extract.OneOf("Id", ids[:29]...)
	for n := range 50_000 - 15 { // which sort first, so that a chunk ends among the org's own
		id, err := sobject.ParseID(fmt.Sprintf("%015d", n))
		require.NoError(t, err)
		in.Values.Add(string(id))
	}
	q := extract.Query{Object: part, In: in}
	chunks, err := s.source.Chunks(t.Context(), q)
	require.NoError(t, err)
	require.Len(t, chunks, 2)
	for i, want := range [][]string{ids[:15], ids[15:29]} {
		assert.Equal(t, want, sortedKeys(collect(t, s.source.Read(t.Context(), q, shipped(t, chunks)[i]))))
	}
	assert.Less(t, s.Stats().Calls(), 110, "each ID is asked for once")

	in.Values.Add(" " + ids[29]) // which does not sort as its row does
	s.requireRows(t, q, ids...)
}
