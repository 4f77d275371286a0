package postgres

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/sfmove/sfmove/stage/driver"
)

// oids has the server's type for each of the driver's, and listOIDs that of a list of them.
var (
	oids = [...]uint32{
		driver.Int: pgtype.Int8OID, driver.Text: pgtype.TextOID, driver.Blob: pgtype.ByteaOID,
		driver.Ints: pgtype.Int8ArrayOID, driver.Texts: pgtype.TextArrayOID,
	}
	listOIDs = [...]uint32{driver.Int: pgtype.Int8ArrayOID, driver.Text: pgtype.TextArrayOID, driver.Blob: pgtype.ByteaArrayOID}
)

const (
	lengthBytes = 4
	// listBytes is room for an item of a list, which is mostly a number or an ID.
	listBytes = 24
)

// parameters returns arguments in the server's binary form, with their types.
func parameters(args []driver.Arg) (values [][]byte, types []uint32) {
	values, types = make([][]byte, len(args)), make([]uint32, len(args))
	for i := range args {
		if types[i] = oids[args[i].Type]; !args[i].Null {
			values[i] = appendValue(nil, &args[i])[lengthBytes:]
		}
	}
	return values, types
}

// appendValue adds a value after its length, as both COPY and arrays have them.
func appendValue(buf []byte, arg *driver.Arg) []byte {
	if buf = binary.BigEndian.AppendUint32(buf, math.MaxUint32); arg.Null {
		return buf
	}
	start := len(buf)
	switch arg.Type {
	case driver.Int:
		buf = binary.BigEndian.AppendUint64(buf, uint64(arg.Int))
	case driver.Text:
		buf = appendEscaped(buf, arg.Text)
	case driver.Blob:
		buf = append(buf, arg.Blob...)
	case driver.Ints:
		buf = appendListHeader(slices.Grow(buf, listBytes*len(arg.Ints)), driver.Int, len(arg.Ints))
		for _, n := range arg.Ints {
			buf = appendValue(buf, &driver.Arg{Type: driver.Int, Int: n})
		}
	case driver.Texts:
		buf = appendListHeader(slices.Grow(buf, listBytes*len(arg.Texts)), driver.Text, len(arg.Texts))
		for _, s := range arg.Texts {
			buf = appendValue(buf, &driver.Arg{Type: driver.Text, Text: s})
		}
	}
	binary.BigEndian.PutUint32(buf[start-lengthBytes:], uint32(len(buf)-start))
	return buf
}

func appendListHeader(buf []byte, of driver.Type, length int) []byte {
	const dimensions, hasNulls, firstIndex = 1, 1, 1
	for _, n := range []uint32{dimensions, hasNulls, oids[of], uint32(length), firstIndex} {
		buf = binary.BigEndian.AppendUint32(buf, n)
	}
	return buf
}

// The server's text holds neither NUL nor invalid UTF-8. Such a byte is stored as one of the last 256
// code points, which are for private use, and so is each byte of any of those that a value has itself.
const (
	firstEscape = utf8.MaxRune - 0xff
	escapeLead  = 0xf4 // the first byte of each
)

func appendEscaped(buf []byte, s string) []byte {
	if utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 && strings.IndexByte(s, escapeLead) < 0 {
		return append(buf, s...)
	}
	from := 0
	for i := 0; i < len(s); {
		if s[i]-1 < utf8.RuneSelf-1 {
			i++
		} else if r, size := utf8.DecodeRuneInString(s[i:]); size > 1 && r < firstEscape {
			i += size
		} else {
			buf = utf8.AppendRune(append(buf, s[from:i]...), firstEscape+rune(s[i]))
			i++
			from = i
		}
	}
	return append(buf, s[from:]...)
}

func unescape(stored []byte) []byte {
	if bytes.IndexByte(stored, escapeLead) < 0 {
		return stored
	}
	plain := make([]byte, 0, len(stored))
	for _, r := range string(stored) {
		if r >= firstEscape {
			plain = append(plain, byte(r-firstEscape))
		} else {
			plain = utf8.AppendRune(plain, r)
		}
	}
	return plain
}
