package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/sfmove/sfmove/extract/internal/table"
)

const (
	// maxUnzipped is above a full sheet of 1,048,576 rows by 50 columns.
	maxUnzipped = 4 << 30
	// maxResident limits the parts that excelize is given, and keeps in memory.
	maxResident = 256 << 20

	sharedTexts = "xl/sharedstrings.xml"
)

// book is an open workbook.
type book struct {
	*excelize.File
	archive  *zip.ReadCloser
	date1904 bool
	formats  map[int]format // by style
	texts    texts
}

// withBook opens a workbook for as long as use runs.
func withBook(name string, use func(*book) error) (err error) {
	b := &book{formats: map[int]format{}}
	defer func() {
		if failure := b.texts.close(); err == nil {
			err = failure
		}
	}()
	if b.archive, err = zip.OpenReader(name); errors.Is(err, zip.ErrFormat) {
		return &Error{File: name, Problem: "it is not an xlsx workbook, or it has a password; save it as xlsx with none"}
	} else if err != nil {
		return &Error{File: name, Problem: err.Error()}
	}
	defer b.archive.Close()
	if err = b.checkSize(); err == nil {
		b.File, err = b.openRest()
	}
	if b.File != nil {
		defer b.Close()
	}
	var props excelize.WorkbookPropsOptions
	if err == nil {
		props, err = b.GetWorkbookProps()
	}
	if err == nil {
		err = b.texts.open(b.archive)
	}
	if err != nil {
		return &Error{File: name, Problem: err.Error()}
	}
	b.date1904 = props.Date1904 != nil && *props.Date1904
	return use(b)
}

// resident reports whether excelize is given a part. Sheets and their text are streamed, and
// pictures and the entries of folders are of no use.
func resident(part *zip.File) bool {
	name := strings.ToLower(part.Name)
	return !strings.HasPrefix(name, "xl/worksheets/sheet") && name != sharedTexts && !strings.HasPrefix(name, "xl/media/") && !strings.HasSuffix(name, "/")
}

// openRest gives excelize only the resident parts, since it would unzip sheets to disk.
func (b *book) openRest() (*excelize.File, error) {
	var rest bytes.Buffer
	w := zip.NewWriter(&rest)
	for _, part := range b.archive.File {
		if !resident(part) {
			continue
		}
		if err := w.Copy(part); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return excelize.OpenReader(&rest, excelize.Options{UnzipSizeLimit: maxResident})
}

// checkSize goes by the sizes that the archive declares, to which its reader holds it.
func (b *book) checkSize() error {
	var packed, unpacked, kept int64
	for _, f := range b.archive.File {
		size := int64(min(f.UncompressedSize64, maxUnzipped+1))
		packed, unpacked = packed+int64(min(f.CompressedSize64, maxUnzipped)), unpacked+size
		if resident(f) {
			kept += max(size, int64(min(f.CompressedSize64, maxUnzipped)))
		}
	}
	switch {
	case unpacked > maxUnzipped:
		return fmt.Errorf("it unzips to more than %d GiB", maxUnzipped>>30)
	case table.Bomb(packed, unpacked):
		return fmt.Errorf("it unzips to more than %d times its size", table.MaxExpansion)
	case kept > maxResident:
		return fmt.Errorf("it has more than %d MiB of pivot tables and the like; save the data alone", maxResident>>20)
	}
	return nil
}

// sheetXML opens the part of the archive that holds a sheet.
func (b *book) sheetXML(sheet string) (fs.File, error) {
	main, err := b.related("", func(_, kind string) bool { return strings.HasSuffix(kind, "/officeDocument") })
	if err != nil {
		return nil, err
	}
	for _, s := range b.WorkBook.Sheets.Sheet {
		if s.Name == sheet {
			part, err := b.related(main, func(id, _ string) bool { return id == s.ID })
			if err != nil {
				return nil, err
			}
			return b.archive.Open(part)
		}
	}
	return nil, errors.New("the sheet is gone")
}

// related returns the part that one of another's relationships points at.
func (b *book) related(from string, wanted func(id, kind string) bool) (string, error) {
	dir, name := path.Split(from)
	data, err := fs.ReadFile(b.archive, dir+"_rels/"+name+".rels")
	if err != nil {
		return "", err
	}
	var list struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:",attr"`
			Target string `xml:",attr"`
		}
	}
	if err := xml.Unmarshal(data, &list); err != nil {
		return "", err
	}
	for _, r := range list.Relationship {
		if !wanted(r.ID, r.Type) {
			continue
		}
		if absolute, ok := strings.CutPrefix(r.Target, "/"); ok {
			return absolute, nil
		}
		return path.Join(dir, r.Target), nil
	}
	return "", errors.New("a part of the workbook is missing")
}
