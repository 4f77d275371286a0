package xlsx_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/xlsx"
	"github.com/sfmove/sfmove/sobject"
)

var target = extract.Records("target", extract.Table{Schema: &sobject.Schema{Name: "Pet__c", Fields: []sobject.Field{
	{Name: "Text", Type: sobject.TypeString, Createable: true}, {Name: "Number", Type: sobject.TypeDouble, Createable: true},
	{Name: "Percent", Type: sobject.TypePercent}, {Name: "Date", Type: sobject.TypeDate}, {Name: "Instant", Type: sobject.TypeDateTime},
	{Name: "Time", Type: sobject.TypeTime}, {Name: "Flag", Type: sobject.TypeBoolean},
}}})

func read(t testing.TB, o xlsx.Object) (rows []sobject.Record, err error) {
	o.Name = "Pet__c"
	source, err := xlsx.New("legacy", target, xlsx.Options{Zone: time.UTC}, o)
	require.NoError(t, err)
	for r, err := range extract.Rows(t.Context(), source, extract.Query{Object: o.Name}) {
		if err != nil {
			return rows, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func save(t testing.TB, book *excelize.File) string {
	path := filepath.Join(t.TempDir(), "pets.xlsx")
	require.NoError(t, book.SaveAs(path))
	return path
}

// withRows returns a workbook whose sheet has a header for the field, and then the XML.
func withRows(t testing.TB, field, rows string) string { return withTexts(t, field, rows, "") }

// withTexts is withRows with the XML of shared texts.
func withTexts(t testing.TB, field, rows, texts string) string {
	book := excelize.NewFile()
	_, err := book.NewStyle(&excelize.Style{NumFmt: 22})
	require.NoError(t, errors.Join(err, book.SetCellStr("Sheet1", "A1", "Id")))
	empty, err := zip.OpenReader(save(t, book))
	require.NoError(t, err)
	defer empty.Close()
	file, err := os.Create(filepath.Join(t.TempDir(), "pets.xlsx"))
	require.NoError(t, err)
	out, parts := zip.NewWriter(file), map[string]string{
		"xl/worksheets/sheet1.xml": `<worksheet><sheetData><row><c t="str"><v>Id</v></c><c t="str"><v>` + field + `</v></c></row>` + rows + `</sheetData></worksheet>`,
		"xl/sharedStrings.xml":     `<sst>` + texts + `</sst>`,
	}
	for _, part := range empty.File {
		if parts[part.Name] == "" {
			require.NoError(t, out.Copy(part))
			continue
		}
		w, err := out.Create(part.Name)
		require.NoError(t, err)
		_, err = io.WriteString(w, parts[part.Name])
		require.NoError(t, err)
	}
	require.NoError(t, errors.Join(out.Close(), file.Close()))
	return file.Name()
}

// Some programs deflate the entry of a folder, which Go's own writer refuses to do.
func TestAFolderWithCompressedBytesIsIgnored(t *testing.T) {
	plain, err := zip.OpenReader(withRows(t, "Text", `<row><c t="str"><v>1</v></c><c t="str"><v>Rex</v></c></row>`))
	require.NoError(t, err)
	defer plain.Close()
	var book bytes.Buffer
	out := zip.NewWriter(&book)
	for _, part := range plain.File {
		require.NoError(t, out.Copy(part))
	}
	_, err = out.Create("folder!")
	require.NoError(t, errors.Join(err, out.Close()))
	path := filepath.Join(t.TempDir(), "pets.xlsx")
	require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(book.Bytes(), []byte("folder!"), []byte("folder/")), 0o600))

	rows, err := read(t, xlsx.Object{File: path})
	require.NoError(t, err)
	require.Len(t, rows, 1)
	assert.Equal(t, "Rex", rows[0].Get("Text").Text())
}

func TestAFormatSaysWhatANumberMeans(t *testing.T) {
	for _, tc := range []struct {
		field    string
		value    any
		format   string
		date1904 bool
		want     string
	}{
		{"Date", 43924, "dd/mm/yy", false, "2020-04-03"},
		{"Date", 42462, `[$-409]mmm\ yy`, true, "2020-04-03"},
		{"Date", 59, "d-mmm", false, "1900-02-28"},
		{"Date", "25/12/2020", "@", false, "2020-12-25"},
		{"Text", 43924, "m/d/yyyy", false, "2020-04-03"},
		{"Instant", 43924.6041666667, "m/d/yy h:mm", false, "2020-04-03T14:30:00.000Z"},
		{"Time", 0.75, "h:mm AM/PM", true, "18:00:00.000Z"},
		{"Text", 501, "00000", false, "00501"},
		{"Text", 5011234, `00000\-0000`, false, "00501-1234"},
		{"Text", "007", "General", false, "007"},
		{"Text", int64(12345678901234567), "0.00E+00", false, "12345678901234567"},
		{"Number", 1.234, `0.0 "days";[Red]0.0`, false, "1.234"},
		{"Number", 0.30000000000000004, "[Magenta]General", false, "0.3"},
		{"Percent", 0.075, "0%", false, "7.5"},
		{"Percent", 7.5, `0.0"%"`, false, "7.5"},
		{"Flag", true, "General", false, "true"},
	} {
		book := excelize.NewFile()
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &tc.format})
		require.NoError(t, errors.Join(err,
			book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &tc.date1904}),
			book.SetCellStr("Sheet1", "A1", "Pets"),
			book.SetSheetRow("Sheet1", "B3", &[]any{"Id", tc.field}),
			book.SetSheetRow("Sheet1", "B6", &[]any{1, tc.value}),
			book.SetCellStyle("Sheet1", "C6", "C6", style),
		))
		rows, err := read(t, xlsx.Object{File: save(t, book)})
		require.NoError(t, err, tc)
		assert.Equal(t, fmt.Sprintf(`[1{Id: "1", %s: %q}]`, tc.field, tc.want), fmt.Sprint(rows), tc)
	}
}

func TestAFormulaGivesItsSavedResult(t *testing.T) {
	rows, err := read(t, xlsx.Object{File: withRows(t, "Number", `<row><c><v>1</v></c><c><f>1+1</f><v>2</v></c></row>`+
		`<row><c><v>2</v></c><c t="str"><f>""</f><v/></c></row><row><c><v>3</v></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c></row>`)})
	require.NoError(t, err)
	assert.Equal(t, `[1{Id: "1", Number: "2"} 2{Id: "2", Number: null} 3{Id: "3", Number: "#DIV/0!"}]`, fmt.Sprint(rows))
}

func TestTextIsItsRunsUnescapedWithoutReadingAids(t *testing.T) {
	rows, err := read(t, xlsx.Object{File: withRows(t, "Text", `<row><c><v>1</v></c><c t="inlineStr"><is>
		<r><rPr><b/></rPr><t>a_x000D_&#10;</t></r> <r><t>_x005F_x0041_ _xD83D__xDC15_</t></r><rPh><t>aid</t></rPh></is></c></row>`)})
	require.NoError(t, err)
	require.Len(t, rows, 1)
	assert.Equal(t, "a\r\n_x0041_ 🐕", rows[0].Get("Text").Text())
}

func TestEverySpellingOfXMLGivesTheSameText(t *testing.T) {
	for _, cell := range []string{
		`<c t="inlineStr"><is><t xml:space="preserve"> a&lt;b&#10;é </t></is></c>`,
		`<x:c xmlns:x="x" r = 'B2' note='>' t='inline&#83;tr' ><x:is><x:t> a&#x3C;b&#xA;&#233; </x:t ></x:is></x:c>`,
		"<c t=\"str\"><v> a<![CDATA[<b\r\n]]><!-- <v>no</v> -->é<?no?> </v></c>",
		"<c t=\"str\"><f/><v> a&lt;b\r\né </v></c>",
	} {
		// The padding takes the cell across the ends of buffers.
		var sheet strings.Builder
		for i := range 2000 {
			fmt.Fprintf(&sheet, "<row><c><v>%d</v></c>%s%s</row>", i, strings.Repeat(" ", i*i%997), cell)
		}
		rows, err := read(t, xlsx.Object{File: withRows(t, "Text", sheet.String())})
		require.NoError(t, err, cell)
		require.Len(t, rows, 2000)
		for _, row := range rows {
			require.Equal(t, " a<b\né ", row.Get("Text").Text(), cell)
		}
	}
}

func TestASharedTextThatDoesNotEndIsRefused(t *testing.T) {
	rows, err := read(t, xlsx.Object{File: withTexts(t, "Text", `<row><c><v>1</v></c><c t="s"><v>0</v></c></row>`, `<si><t>a</t><si><t>b</t></si><si><t>c</t></si>`)})
	assert.ErrorContains(t, err, "damaged")
	assert.Empty(t, rows)
}

func TestSharedTextsThatFailTheirChecksumAreRefused(t *testing.T) {
	book := excelize.NewFile()
	require.NoError(t, book.SetSheetCol("Sheet1", "A1", &[]string{"Id", "Rex"}))
	// The sheet has no need of the last text, and the checksum is known only at the end.
	require.NoError(t, book.SetCellStr("Sheet1", "A3", strings.Repeat("a", 30_000)))
	require.NoError(t, book.SetCellStr("Sheet1", "A3", strings.Repeat("b", 30_000)))
	require.NoError(t, book.RemoveRow("Sheet1", 3))
	whole, err := zip.OpenReader(save(t, book))
	require.NoError(t, err)
	defer whole.Close()
	var damaged bytes.Buffer
	out := zip.NewWriter(&damaged)
	for _, part := range whole.File {
		if strings.HasSuffix(part.Name, "sharedStrings.xml") {
			part.CRC32++
		}
		require.NoError(t, out.Copy(part))
	}
	path := filepath.Join(t.TempDir(), "pets.xlsx")
	require.NoError(t, errors.Join(out.Close(), os.WriteFile(path, damaged.Bytes(), 0o600)))
	rows, err := read(t, xlsx.Object{File: path})
	assert.ErrorContains(t, err, "checksum")
	assert.Empty(t, rows)
}

func TestSharedTextsBeyondMemoryAreReadAndLeaveNoFile(t *testing.T) {
	const n = 600
	text := func(i int) string {
		if i%2 == 1 { // some have been seen before, lately or long ago
			i = []int{i - 1, i / 4 * 2}[i/2%2]
		}
		return strings.Repeat(fmt.Sprintf("%x", sha256.Sum256([]byte{byte(i), byte(i >> 8)})), 400) + strings.Repeat("é", i)
	}
	book := excelize.NewFile()
	require.NoError(t, book.SetSheetRow("Sheet1", "A1", &[]string{"Id", "Text"}))
	for i := range n {
		require.NoError(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+2), &[]string{fmt.Sprint("k", i), text(i)}))
	}
	path, temp := save(t, book), t.TempDir()
	t.Setenv("TMPDIR", temp)
	rows, err := read(t, xlsx.Object{File: path})
	require.NoError(t, err)
	require.Len(t, rows, n)
	for i, row := range rows {
		require.Equal(t, fmt.Sprint("k", i), row.Key)
		require.Equal(t, text(i), row.Get("Text").Text())
	}
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)

	// With nowhere to put them, the headers of later sheets cannot be read, and one of those might be the object's.
	for _, sheet := range []string{"Second", "Third"} {
		_, err := book.NewSheet(sheet)
		require.NoError(t, errors.Join(err, book.SetCellStr(sheet, "A1", sheet)))
	}
	path = save(t, book)
	t.Setenv("TMPDIR", filepath.Join(temp, "missing"))
	_, err = read(t, xlsx.Object{File: path})
	assert.ErrorContains(t, err, "missing")
}

func TestDoubtfulSheetsAreRefusedByName(t *testing.T) {
	const key = `<row r="4"><c><v>1</v></c>`
	for _, tc := range []struct{ field, rows, want string }{
		{"Number", key + `<c t="str"><v>1.234</v></c></row>`, `sheet "Sheet1", line 4: the point or comma`},
		{"Text", key + `<c t="e"><v>#REF!</v></c></row>`, "line 4: the formula"},
		{"Text", key + `<c><f>A1</f><v></v></c></row>`, "line 4: the formula"},
		{"Text", key + `<c t="s"><v>99</v></c></row>`, "damaged"},
		{"Text", key + `<c><v>1</c></row>`, "damaged"},
		{"Text", key + `</row><c><v>2</v></c>`, "damaged"},
		{"Text", key + `<c t="str"><v>a</t></c></row>`, "damaged"},
		{"Text", key + `<c t="str"><v>a &nbsp; b</v></c></row>`, "damaged"},
		{"Text", key + "<c t=\"str\"><v>caf\xe9</v></c></row>", "damaged"},
		{"Text", key + `<c t=str><v>a</v></c></row>`, "damaged"},
		{"Text", key + `<c r="B"><v>2</v></c></row>`, "damaged"},
		{"Text", key + `</row><!-- to the end`, "damaged"},
		{"Text", key + `</row></sheetData></worksheet><worksheet><more><sheetData>`, "damaged"},
		{"Text", key + `</row>` + strings.Repeat("<a>", 300) + strings.Repeat("</a>", 300), "damaged"},
		{"Text", key + `</row><row r="3"/>`, "damaged"},
		{"Text", key + `</row><row r="2000000"/>`, "damaged"},
		{"Text", key + `<c t="str"><v>` + strings.Repeat("x", 9<<20) + `</v></c></row>`, "longer than 8 MiB"},
		{"Text", strings.Repeat(" ", 100<<20), "more than 300 times its size"},
	} {
		rows, err := read(t, xlsx.Object{File: withRows(t, tc.field, tc.rows)})
		assert.ErrorContains(t, err, tc.want)
		assert.Empty(t, rows)
	}
	_, err := read(t, xlsx.Object{File: "doc.go"})
	assert.ErrorContains(t, err, "not an xlsx workbook")
}

func TestFindsTheObjectsSheet(t *testing.T) {
	book := excelize.NewFile()
	add := func(sheet string) string {
		_, err := book.NewSheet(sheet)
		require.NoError(t, errors.Join(err, book.SetSheetCol(sheet, "A1", &[]string{"Id", sheet})))
		return save(t, book)
	}
	key := func(o xlsx.Object) string {
		rows, err := read(t, o)
		if err != nil {
			return err.Error()
		}
		return rows[0].Key
	}
	assert.Equal(t, "Dogs", key(xlsx.Object{File: add("Dogs")}))
	two := add("Cats")
	assert.Contains(t, key(xlsx.Object{File: two}), "the option Sheet")
	assert.Contains(t, key(xlsx.Object{File: two, Sheet: "Birds"}), `["Sheet1" "Dogs" "Cats"]`)
	assert.Equal(t, "Cats", key(xlsx.Object{File: two, Sheet: "cats"}))
	assert.Equal(t, "pet__c", key(xlsx.Object{File: add("pet__c")}))
}

// FuzzSheet checks that a sheet is read whole, or refused with a reason before any row.
func FuzzSheet(f *testing.F) {
	f.Add(`<row r="3"><c r="A3"><v>1.5e3</v></c><c r="B3" s="1"><v>43924.5</v></c></row>`, "")
	f.Add(`<row><c t="inlineStr"><is><t>a</t></is></c><c t="b"><f>A1</f><v>1</v></c></row><row/>`, "")
	f.Add(`<row><c t="s"><v>1</v></c><c t="s"><v>0</v></c></row>`, `<si><t>a&amp;</t></si><!-- b --><si><r><t><![CDATA[c]]></t></r></si>`)
	f.Fuzz(func(t *testing.T, sheet, texts string) {
		rows, err := read(t, xlsx.Object{File: withTexts(t, "Text", sheet, texts)})
		if _, explained := errors.AsType[*xlsx.Error](err); explained {
			require.Empty(t, rows)
		} else {
			require.NoError(t, err)
		}
	})
}
