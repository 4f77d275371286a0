package csvfile_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/csvfile"
)

var mothers = extract.Query{Object: "Pet__c", Fields: []string{"Mother__c"}}

func TestAFieldOfTheParentBecomesItsKey(t *testing.T) {
	source := open(t, csvfile.Options{}, csvfile.Object{}, "Id,Old__c,Mother__r.Old__c\na,b,A\nb,a,\nc,x,c\n", "Id,Old__c,Mother__r.Old__c\nd,X,x\n")
	assert.Equal(t, `[a{Mother__c: "b"} b{Mother__c: null} c{Mother__c: "with Old__c c"} `+
		`d{Mother__c: "that alone has Old__c x (several rows have it)"}]`, shown(t, source, mothers))

	q := extract.Query{Object: "Pet__c", Fields: []string{"Old__c"}, In: extract.OneOf("Mother__c", "b")}
	assert.Equal(t, `[a{Old__c: "b"}]`, shown(t, source, q))
}

func TestKeysStandForTheExternalIDOnlyIfItIsNamed(t *testing.T) {
	const file = "Id,Mother__r.Old__c\n1,\n2,1\n"
	assert.Contains(t, shown(t, open(t, csvfile.Options{}, csvfile.Object{}, file), mothers), `2{Mother__c: "with Old__c 1"}`)
	assert.Contains(t, shown(t, open(t, csvfile.Options{ExternalID: "old__c"}, csvfile.Object{}, file), mothers), `2{Mother__c: "1"}`)
}

func TestParentsAreFoundAcrossBatchesAndChunks(t *testing.T) {
	const n = 25_000
	var file strings.Builder
	file.WriteString("Id,Old__c,Mother__r.Old__c\n")
	for i := range n {
		fmt.Fprintf(&file, "%d,%d,%[1]d\n", i, n-1-i)
	}
	rows, err := all(open(t, csvfile.Options{ChunkRows: 22_000}, csvfile.Object{}, file.String()), mothers)
	require.NoError(t, err)
	require.Len(t, rows, n)
	for i, row := range rows {
		require.Equal(t, strconv.Itoa(n-1-i), row.Get("Mother__c").Text())
	}
}

func TestRefusesAFieldOfTheParentIfTheTargetHasNoRows(t *testing.T) {
	source, err := csvfile.New("legacy", struct{ csvfile.Describer }{target}, csvfile.Options{},
		csvfile.Object{Name: "Pet__c", Files: []string{save(t, "Id,Mother__r.Old__c\n1,\n")}})
	require.NoError(t, err)
	_, err = all(source, mothers)
	assert.ErrorContains(t, err, "the target cannot be searched; give it the field Mother__c if it holds their keys")
}
