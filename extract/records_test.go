package extract_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/sobject"
)

var firm = &sobject.Schema{Name: "Firm", Fields: []sobject.Field{
	{Name: "Name"},
	{Name: "Staff", Type: sobject.TypeDouble},
	{Name: "Logo", Type: sobject.TypeBase64},
	{Name: "Site", Type: sobject.TypeAddress},
}}

func firms(records ...sobject.Record) *extract.RecordSource {
	return extract.Records("crm", extract.Table{Schema: firm, Records: records})
}

func numbered(n, chunkRows int) *extract.RecordSource {
	records := make([]sobject.Record, n)
	for i := range records {
		records[i].Key = fmt.Sprintf("%05d", i)
	}
	source := firms(records...)
	source.ChunkRows = chunkRows
	return source
}

func TestRecordsOfAnyLayoutComeOutInOne(t *testing.T) {
	pike := record("1", row{"name": text("Pike")})
	source := firms(pike,
		record("2", row{"Name": sobject.Null(), "Staff": text("1.50E1")}),
		record("", row{"Id": text("003P000001avB4l"), "Staff": text("many")}))
	got := collect(t, extract.Rows(t.Context(), source, extract.Query{Object: "firm"}))
	assert.Equal(t, `[1{Name: "Pike"} 2{Name: null, Staff: "15"} 003P000001avB4lIAE{Staff: "many"}]`, fmt.Sprint(got))
	assert.Equal(t, []string{"Name", "Staff"}, got[0].Layout().Names())
	assert.Same(t, got[0].Layout(), got[2].Layout())

	got[0].Set("Name", text("changed"))
	assert.Equal(t, text("Pike"), pike.Get("Name"))
	assert.Equal(t, "crm", source.Name())
}

func TestRecordsAreSelectedByValueOrKey(t *testing.T) {
	source := firms(record("a", row{"Name": text("Pike"), "Staff": text("2.0")}), record("A", row{"Name": sobject.Null()}))
	for _, tt := range []struct {
		in   *extract.In
		want []string
	}{
		{extract.OneOf("name", "PIKE", "pike"), []string{"a"}},
		{extract.OneOf("Name", "", " "), nil},
		{extract.OneOf("Name"), nil},
		{&extract.In{Field: "Name"}, nil},
		{extract.OneOf("Name", "pike"), []string{"a"}},
		{extract.OneOf("Staff", "2", "two"), []string{"a"}},
		{extract.OneOf("Id", "A", "z"), []string{"A"}},
	} {
		q := extract.Query{Object: "Firm", In: tt.in}
		assert.Equal(t, tt.want, sortedKeys(collect(t, extract.Rows(t.Context(), source, q))), tt.in)
		n, err := source.Count(t.Context(), q)
		require.NoError(t, err)
		assert.EqualValues(t, len(tt.want), n, tt.in)
	}
}

func TestChunksOfRecordsHoldEachOnce(t *testing.T) {
	for n := range 8 {
		source, q := numbered(n, 3), extract.Query{Object: "Firm"}
		chunks, err := source.Chunks(t.Context(), q)
		require.NoError(t, err)
		assert.Len(t, chunks, max(1, (n+2)/3))
		var all []sobject.Record
		for _, c := range shipped(t, chunks) {
			part := collect(t, source.Read(t.Context(), q, c))
			assert.Len(t, part, int(c.Rows))
			all = append(all, part...)
		}
		assert.Equal(t, sortedKeys(collect(t, source.Read(t.Context(), q, extract.Chunk{}))), sortedKeys(all))
		assert.Len(t, all, n)
	}
}

func TestRecordsRefuseWhatTheyCannotHonour(t *testing.T) {
	all := extract.Query{Object: "Firm"}
	for want, tt := range map[string]struct {
		source extract.Source
		q      extract.Query
		chunk  extract.Chunk
	}{
		"cannot be read with Where":        {source: firms(), q: extract.Query{Object: "Firm", Where: "Staff > 1"}},
		"cannot be read with Since":        {source: firms(), q: extract.Query{Object: "Firm", Since: time.Unix(1, 0)}},
		"did you mean Firm?":               {source: firms(), q: extract.Query{Object: "Frim"}},
		"did you mean Staff?":              {source: firms(), q: extract.Query{Object: "Firm", In: extract.OneOf("Staf")}},
		"Logo is of type base64":           {source: firms(), q: extract.Query{Object: "Firm", Fields: []string{"Logo"}}},
		"Name is named twice":              {source: firms(), q: extract.Query{Object: "Firm", Fields: []string{"Name", "NAME"}}},
		"record 1: it has neither":         {source: firms(sobject.Record{}), q: all},
		"record 1: Firm has no field Nmae": {source: firms(record("1", row{"Nmae": text("x")})), q: all},
		"not one of this source's":         {source: firms(), q: all, chunk: extract.Chunk{From: "7"}},
		"has no schema":                    {source: extract.Records("crm", extract.Table{}), q: all},
		"two tables are named Firm":        {source: extract.Records("crm", extract.Table{Schema: firm}, extract.Table{Schema: firm}), q: all},
	} {
		assert.ErrorContains(t, failure(t, tt.source.Read(t.Context(), tt.q, tt.chunk)), want)
	}
}
