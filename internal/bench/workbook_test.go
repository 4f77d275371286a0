package bench

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"html"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

// saveWorkbook puts every text among the shared ones, as Excel does and the streaming writer of excelize cannot.
func saveWorkbook(t *testing.T, path string, sheets []sheet) {
	book := excelize.NewFile()
	for _, sh := range sheets {
		_, err := book.NewSheet(sh.object)
		require.NoError(t, errors.Join(err, book.SetCellStr(sh.object, "A1", "Name")))
	}
	saved, err := book.WriteToBuffer()
	require.NoError(t, err)
	frame, err := zip.NewReader(bytes.NewReader(saved.Bytes()), int64(saved.Len()))
	require.NoError(t, err)
	file, err := os.Create(path)
	require.NoError(t, err)
	out, texts := zip.NewWriter(file), sharedTexts{numbers: map[string]int{}}
	written := map[string]bool{}
	write := func(name string, content func(*bufio.Writer)) {
		written[name] = true
		part, err := out.Create(name)
		require.NoError(t, err)
		w := bufio.NewWriter(part)
		content(w)
		require.NoError(t, w.Flush())
	}
	for i, sh := range sheets {
		write(fmt.Sprintf("xl/worksheets/sheet%d.xml", i+2), func(w *bufio.Writer) { texts.writeSheet(w, sh) })
	}
	write("xl/sharedStrings.xml", func(w *bufio.Writer) { _, _ = fmt.Fprintf(w, "<sst>%s</sst>", texts.xml.Bytes()) })
	for _, part := range frame.File {
		if !written[part.Name] {
			require.NoError(t, out.Copy(part))
		}
	}
	require.NoError(t, errors.Join(out.Close(), file.Close()))
}

type sharedTexts struct {
	numbers map[string]int
	xml     bytes.Buffer
}

// writeSheet leaves a failed write for Flush to report.
func (s *sharedTexts) writeSheet(w *bufio.Writer, sh sheet) {
	row := func(line int, cells []string) {
		_, _ = fmt.Fprintf(w, `<row r="%d" spans="1:%d">`, line, len(cells))
		for i, text := range cells {
			name, _ := excelize.CoordinatesToCellName(i+1, line) // the reader refuses what this does
			_, _ = fmt.Fprintf(w, `<c r="%s" t="s"><v>%d</v></c>`, name, s.number(text))
		}
		_, _ = w.WriteString("</row>")
	}
	_, _ = w.WriteString("<worksheet><sheetData>")
	row(1, sh.header())
	for n := range sh.rows {
		row(n+2, sh.row(n))
	}
	_, _ = w.WriteString("</sheetData></worksheet>")
}

func (s *sharedTexts) number(text string) int {
	n, known := s.numbers[text]
	if !known {
		n, s.numbers[text] = len(s.numbers), len(s.numbers)
		s.xml.WriteString("<si><t>" + html.EscapeString(text) + "</t></si>")
	}
	return n
}
