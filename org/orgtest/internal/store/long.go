package store

import (
	"bytes"
	"compress/flate"
	"io"
	"strings"
	"sync"
)

// A long cell is kept compressed, after a byte that starts no UTF-8. Tests make their long texts
// by repeating short ones, so a million of them then fit in memory.
const (
	longCell   = 4 << 10
	compressed = 0xff
)

var deflaters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // which is a valid level
	return w
}}

// shrink returns what to keep for a cell that is not null.
func shrink(cell string) string {
	if len(cell) < longCell && cell[0] != compressed {
		return cell
	}
	return deflate(cell)
}

func deflate(cell string) string {
	kept := bytes.NewBuffer([]byte{compressed})
	w, _ := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(w)
	w.Reset(kept)
	_, _ = io.WriteString(w, cell) // a buffer takes everything
	_ = w.Close()
	return kept.String()
}

// expand is the reverse of shrink.
func expand(kept string) string {
	if kept == "" || kept[0] != compressed {
		return kept
	}
	return inflate(kept[1:])
}

func inflate(deflated string) string {
	var cell strings.Builder
	_, _ = io.Copy(&cell, flate.NewReader(strings.NewReader(deflated))) // shrink wrote it
	return cell.String()
}
