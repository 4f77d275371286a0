package xlsx

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// texts holds the texts that a workbook's cells share, which is where Excel puts all of them. They are read
// only as far as cells ask, which is mostly for the next one. The first are kept in memory, since those
// that repeat tend to come early. The rest are in temporary files.
type texts struct {
	// part and unread are nil if the workbook has none.
	part   io.ReadCloser
	unread *tags
	// failure is why no more can be read.
	failure error

	first      []string
	firstBytes int
	// data has the others end to end, and bounds has where each starts and ends.
	data, bounds *spill
	spilled      int
	end          uint32
	// flushed is how many texts there were when the files were last brought up to date.
	flushed int
}

const (
	// spillBytes is how much of the texts stays in memory.
	spillBytes  = 4 << 20
	boundsBytes = 8
)

func (t *texts) open(archive *zip.ReadCloser) (err error) {
	i := slices.IndexFunc(archive.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, sharedTexts) })
	if i < 0 {
		return nil
	}
	t.part, err = archive.File[i].Open()
	t.unread = newTags(t.part)
	return err
}

// next reads and keeps one more text.
func (t *texts) next() (text string, _ error) {
	if t.failure == nil {
		text, t.failure = t.read()
	}
	if t.failure == nil {
		t.failure = t.add(text)
	}
	return text, t.failure
}

func (t *texts) read() (string, error) {
	for t.unread != nil {
		switch at, err := t.unread.next(); {
		case errors.Is(err, io.EOF):
			return "", errDamaged
		case err != nil:
			return "", err
		case !at.is("si"):
		case at.end:
			t.unread.part.size = 0
			return t.unread.take(), nil
		case len(t.unread.open) != 2: // the last did not end, which would shift all that follow
			return "", errDamaged
		}
	}
	return "", errDamaged
}

// check fails if the archive's checksum shows that the texts were damaged. None can be read after it.
func (t *texts) check() (err error) {
	if t.part != nil {
		_, err = io.Copy(io.Discard, t.part)
	}
	return err
}

func (t *texts) add(text string) (err error) {
	const header = 16 // of a string
	if t.firstBytes < spillBytes {
		t.first, t.firstBytes = append(t.first, text), t.firstBytes+header+len(text)
		return nil
	}
	if t.spilled++; t.spilled == 1 {
		if t.data, err = newSpill(); err != nil {
			return err
		}
		if t.bounds, err = newSpill(); err != nil {
			return err
		}
	}
	// A workbook has at most 4 GiB, so 32 bits hold any place. Flush reports a failed write.
	bounds := binary.LittleEndian.AppendUint32(t.bounds.AvailableBuffer(), t.end)
	t.end += uint32(len(text))
	_, _ = t.bounds.Write(binary.LittleEndian.AppendUint32(bounds, t.end))
	_, _ = t.data.WriteString(text)
	return nil
}

// get returns the text that a cell names by its number.
func (t *texts) get(number string) (string, error) {
	n, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || n < 0 {
		return "", errDamaged
	}
	for kept := len(t.first) + t.spilled; kept <= n; kept++ {
		if text, err := t.next(); err != nil || kept == n {
			return text, err
		}
	}
	if n < len(t.first) {
		return t.first[n], nil
	}
	if n >= t.flushed {
		if err := errors.Join(t.data.Flush(), t.bounds.Flush()); err != nil {
			return "", err
		}
		t.flushed = len(t.first) + t.spilled
	}
	var bounds [boundsBytes]byte
	if _, err := t.bounds.file.ReadAt(bounds[:], int64(n-len(t.first))*boundsBytes); err != nil {
		return "", err
	}
	start, end := binary.LittleEndian.Uint32(bounds[:]), binary.LittleEndian.Uint32(bounds[boundsBytes/2:])
	text := make([]byte, end-start)
	_, err = t.data.file.ReadAt(text, int64(start))
	return string(text), err
}

func (t *texts) close() (err error) {
	if t.part != nil {
		_ = t.part.Close() // it can only repeat what reading met
	}
	for _, s := range []*spill{t.data, t.bounds} {
		if s != nil {
			err = errors.Join(err, s.file.Close(), os.Remove(s.file.Name()))
		}
	}
	return err
}

// spill is a temporary file that only grows.
type spill struct {
	*bufio.Writer
	file *os.File
}

func newSpill() (*spill, error) {
	file, err := os.CreateTemp("", "sfmove-xlsx-")
	if err != nil {
		return nil, err
	}
	return &spill{bufio.NewWriter(file), file}, nil
}
