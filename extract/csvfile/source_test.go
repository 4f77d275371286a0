package csvfile_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/csvfile"
	"github.com/sfmove/sfmove/sobject"
)

func field(name, label string, t sobject.Type) sobject.Field {
	return sobject.Field{Name: name, Label: label, Type: t, Createable: true}
}

func lookup(name, relationship, parent string) sobject.Field {
	return sobject.Field{Name: name, Type: sobject.TypeReference, Createable: true, RelationshipName: relationship, ReferenceTo: []string{parent}}
}

var target = extract.Records("target", extract.Table{Schema: notes}, extract.Table{Schema: &sobject.Schema{Name: "Pet__c", Fields: []sobject.Field{
	field("Id", "Record ID", sobject.TypeID), field("Name", "Pet Name", sobject.TypeString), field("Zip__c", "Code", sobject.TypeString),
	field("Weight__c", "Weight", sobject.TypeDouble), field("Fee__c", "Fee", sobject.TypeCurrency), field("Share__c", "Share", sobject.TypePercent),
	field("Born__c", "Date of Birth", sobject.TypeDate), field("Seen__c", "Seen", sobject.TypeDateTime), field("Fed__c", "Fed", sobject.TypeTime),
	field("Tame__c", "Tame", sobject.TypeBoolean), field("Chip__c", "Code", sobject.TypeString), {Name: "Old__c", ExternalID: true},
	lookup("OwnerId", "Owner", "User"), lookup("RecordTypeId", "RecordType", "RecordType"), lookup("Mother__c", "Mother__r", "Pet__c"),
}}})

var pets = extract.Query{Object: "Pet__c"}

func save(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "pets.csv")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func open(t testing.TB, opts csvfile.Options, o csvfile.Object, contents ...string) extract.Source {
	o.Name = pets.Object
	for _, content := range contents {
		o.Files = append(o.Files, save(t, content))
	}
	source, err := csvfile.New("legacy", target, opts, o)
	require.NoError(t, err)
	return source
}

// all reads chunk by chunk.
func all(source extract.Source, q extract.Query) (rows []sobject.Record, err error) {
	chunks, err := source.Chunks(context.Background(), q)
	for _, c := range chunks {
		for r, err := range source.Read(context.Background(), q, c) {
			if err != nil {
				return rows, err
			}
			rows = append(rows, r)
		}
	}
	return rows, err
}

func shown(t testing.TB, source extract.Source, q extract.Query) string {
	t.Helper()
	rows, err := all(source, q)
	require.NoError(t, err)
	return fmt.Sprint(rows)
}

func zipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(content)) // to memory
	_ = w.Close()
	return out.String()
}

func TestFilesOfOneObjectMayDifferInColumns(t *testing.T) {
	files := []string{"Id,Name,Weight\n1,Rex,\n", zipped("weight;ID\n2,5;02\n")}
	assert.Equal(t, `[1{Id: "1", Name: "Rex", Weight__c: null} 02{Id: "02", Weight__c: "2.5"}]`,
		shown(t, open(t, csvfile.Options{}, csvfile.Object{}, files...), pets))
	assert.Equal(t, `[1{Id: "1", Name: "Rex"} 02{Id: "02", Weight__c: "2.5"}]`,
		shown(t, open(t, csvfile.Options{EmptyAbsent: true}, csvfile.Object{}, files...), pets))
}

func TestColumnsTakeTheNamesOfTheirFields(t *testing.T) {
	source := open(t, csvfile.Options{}, csvfile.Object{Key: "Pet No", Columns: map[string]csvfile.Column{
		"code": {Field: "Chip__c"}, "Died": {Type: sobject.TypeDate},
	}}, ",Pet No,date of birth,Owner.Id,RecordType.DeveloperName,Mother__r.Old__c,Mother__r.Name,Code,Died,Note,Note,Pet Name,Name\n"+
		"0, 7 ,,u1,Dog, 6,Lady,001,1 May 2020,x,y,Rexie,Rex\n")
	assert.Equal(t, `[7{(column 1): "0", Pet No: " 7 ", Born__c: null, OwnerId: "u1", RecordTypeId: "Dog", Mother__c: "with Old__c 6", Mother__r.Name: "Lady", `+
		`Chip__c: "001", Died: "2020-05-01", Note: "x", Note (column 11): "y", Pet Name: "Rexie", Name: "Rex"}]`, shown(t, source, pets))

	_, err := all(open(t, csvfile.Options{}, csvfile.Object{Columns: map[string]csvfile.Column{"Typo": {}}}, "Id\n1\n"), pets)
	assert.ErrorContains(t, err, `"Typo", named in Columns, is in no header`)
}

func TestInSelectsByKeyOrField(t *testing.T) {
	source := open(t, csvfile.Options{}, csvfile.Object{Key: "Old__c"}, "Old__c,Name,Weight\na,Rex,1.0\nb,Tom,2\nc,Kit,1\n")
	q := extract.Query{Object: "pet__c", Fields: []string{"name"}, In: extract.OneOf("Id", "b", "z")}
	assert.Equal(t, `[b{Name: "Tom"}]`, shown(t, source, q))
	q.In = extract.OneOf("Weight__c", "1.00")
	assert.Equal(t, `[a{Name: "Rex"} c{Name: "Kit"}]`, shown(t, source, q))
	n, err := source.Count(t.Context(), q)
	require.NoError(t, err)
	assert.EqualValues(t, 2, n)
}

func TestRefusesWhatItCannotAnswer(t *testing.T) {
	source := open(t, csvfile.Options{}, csvfile.Object{}, "Id\n1\n")
	for want, q := range map[string]extract.Query{
		"Where": {Object: "Pet__c", Where: "x"}, "Since": {Object: "Pet__c", Since: time.Now()},
		"did you mean Pet__c": {Object: "Pets__c"}, "has no field Name": {Object: "Pet__c", Fields: []string{"Name"}},
	} {
		_, err := source.Count(t.Context(), q)
		assert.ErrorContains(t, err, want)
	}
}

func TestAChunkIsReadAloneUntilItsFileChanges(t *testing.T) {
	o := csvfile.Object{Files: []string{save(t, "\uFEFFId,Born\n1,13/01/2020\n2,03/04/2020\n")}}
	chunks, err := open(t, csvfile.Options{ChunkRows: 1}, o).Chunks(t.Context(), pets)
	require.NoError(t, err)
	require.Len(t, chunks, 2)

	source := open(t, csvfile.Options{}, o)
	last := func() (row sobject.Record, err error) {
		for row, err = range source.Read(t.Context(), pets, chunks[1]) {
			require.NotEqual(t, "1", row.Key)
		}
		return row, err
	}
	row, err := last()
	require.NoError(t, err)
	assert.Equal(t, `2{Id: "2", Born__c: "2020-04-03"}`, row.String())

	require.NoError(t, os.WriteFile(o.Files[0], []byte("Id\n1\n2\n3\n"), 0o600))
	_, err = last()
	require.ErrorIs(t, err, csvfile.ErrChanged)
	n, err := source.Count(t.Context(), pets)
	require.NoError(t, err)
	assert.EqualValues(t, 3, n)
}

func TestWrittenFilesReadBackTheSame(t *testing.T) {
	path := save(t, "")
	rapid.Check(t, func(t *rapid.T) {
		bodies := rapid.SliceOf(rapid.StringOf(rapid.RuneFrom([]rune("'=+-@\t\r\n\",;| aé\uFEFF")))).Draw(t, "bodies")
		var want []sobject.Record
		for i, body := range bodies {
			want = append(want, note(fmt.Sprint(-i), body, rapid.SampledFrom([]string{"-1.234", "", "=1"}).Draw(t, "size")))
		}
		require.NoError(t, os.WriteFile(path, []byte(written(t, csvfile.WriterOptions{}, want...)), 0o600))
		source, err := csvfile.New("backup", target, csvfile.Options{ChunkRows: rapid.IntRange(1, 5).Draw(t, "chunk")},
			csvfile.Object{Name: notes.Name, Files: []string{path}})
		require.NoError(t, err)
		got, err := all(source, extract.Query{Object: notes.Name, Fields: []string{"Body__c", "Size__c"}})
		require.NoError(t, err)
		require.Equal(t, fmt.Sprint(want), fmt.Sprint(got))
	})
}

// FuzzRead checks that a file is either refused with a reason before any row, or read
// alike however it is cut.
func FuzzRead(f *testing.F) {
	for _, content := range savedForms {
		f.Add(content)
	}
	f.Add("Id,Born,Seen,Fee,Share,Fed\n1,13 Jan 20,1/2/2020 3:04 PM,\"($1,234.5)\",5%,9:30\n")
	f.Fuzz(func(t *testing.T, content string) {
		o := csvfile.Object{Files: []string{save(t, content)}}
		opts := csvfile.Options{Zone: time.UTC, FirstYear: 1950}
		rows, err := all(open(t, opts, o), pets)
		if _, explained := errors.AsType[*csvfile.Error](err); explained {
			require.Empty(t, rows)
			return
		}
		require.NoError(t, err)
		opts.ChunkRows = 1
		require.Equal(t, fmt.Sprint(rows), shown(t, open(t, opts, o), pets))
	})
}

func TestRefusesFilesPastTheLimits(t *testing.T) {
	for want, content := range map[string]string{
		"longer than 8 MiB":            "Id\n\"" + strings.Repeat("x\n", 5<<20),
		"more than 16384 cells":        "Id\n" + strings.Repeat(",", 20_000),
		"more than 300 times its size": zipped("Id\n") + strings.Repeat(zipped(strings.Repeat(" ", 1<<20)+"\n"), 200),
	} {
		_, err := all(open(t, csvfile.Options{}, csvfile.Object{}, content), pets)
		assert.ErrorContains(t, err, want)
	}
}
