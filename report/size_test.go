package report

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/verify"
)

func TestStableLeavesWhatRowsHaveInCommon(t *testing.T) {
	for reason, want := range map[string]string{
		"AccountId: the parent Jo is Bo is not in the target":                          "AccountId: the parent … is not in the target",
		"the key matches 001000000000001AAA, which was loaded from the source row A B": "the key matches …, which was loaded from the source row …",
		"a0B5g00000XyZ12EAF was edited in the target: Line2__c, Name":                  "… was edited in the target: Line2__c, Name",
		"Type: bad value for restricted picklist field: Big Fish":                      "Type: bad value for restricted picklist field: …",
		"the org can't take 'Jo' or jo@example.com before 2026-01-02":                  "the org can't take … or … before …",
	} {
		assert.Equal(t, want, stable(reason))
	}
}

func TestDecimalGroupsThousands(t *testing.T) {
	assert.Equal(t, []string{"0", "-100", "-1,000.00001", "12,345,678,901,234,567,890.5"},
		each([]string{"0", "-100", "-1000.00001", "12345678901234567890.5"}, decimal))
}

func TestEndlessReasonsAndCodesMakeFewCauses(t *testing.T) {
	g := grouping{causes: map[causeKey]*Cause{}}
	const rows = 20_000
	for n := range rows {
		g.add(load.Result{Key: "k"}, causeKey{"failed", fmt.Sprint("CODE_", n), fmt.Sprint("word", n)}, "", true)
	}
	var counted int64
	for _, c := range g.causes {
		counted += c.Rows
	}
	assert.EqualValues(t, rows, counted)
	assert.Len(t, g.causes, 2*maxReasons+1)
	list := g.largest()
	assert.Equal(t, various, list.Items[0].Reason)
	assert.Len(t, list.Items[0].Examples, maxExamples)
	assert.EqualValues(t, len(g.causes)-maxGroups, list.Omitted)
}

func TestTenMillionRowsMakeASmallPage(t *testing.T) {
	long := strings.Repeat("é", 32_000)
	v := &sfmove.Verification{SourceRows: 10_000_000, Totals: []verify.Totalled{{By: []string{"Name"}}}}
	for n := range verify.MaxGroups {
		v.Totals[0].Groups = append(v.Totals[0].Groups, verify.Group{Values: []string{fmt.Sprint("group ", n)}, Agrees: n != 9_000})
	}
	for range 1000 {
		v.Spots = append(v.Spots, sfmove.Spotted{Named: "k", Fields: []sfmove.SpottedField{{Name: "Notes", Source: long, Mapped: long, Target: long}}})
	}
	result := &sfmove.Result{Objects: []sfmove.ObjectResult{{Name: "Task", Extracted: 10_000_000, Failed: 10_000_000, Verified: v}}}
	all := objects(&sfmove.Plan{}, result, false)
	r := Report{Verdict: judge(all, result, 1, nil, false), Objects: first(all, maxObjects), Run: &Run{Total: result.Total()}}

	var page bytes.Buffer
	require.NoError(t, r.WriteHTML(&page))
	assert.Less(t, page.Len(), 50_000)
	for _, text := range []string{"10,000,000 of 10,000,000 rows", "group 9000", "9,980 more not shown", "990 more not shown"} {
		assert.Contains(t, page.String(), text)
	}
}
