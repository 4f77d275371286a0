package sobject

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Canonical returns v in the one spelling that this library uses for the
// field's type. It changes how a value is written, never what it is:
//
//	boolean   true, false
//	numbers   99999999, -1.5 (no exponent, no needless zero)
//	date      2006-01-02
//	datetime  2006-01-02T15:04:05.000Z (UTC)
//	time      15:04:05.000Z
//	id        18 characters
//
// Spaces around these are dropped. Text, null and absent are returned as they
// are. So are lookups, which may hold the keys of a source that is not an org.
// The error names the field and never quotes the value.
func (f *Field) Canonical(v Value) (Value, error) {
	if v.IsBlank() {
		return v, nil
	}
	text, err := f.Type.canonical(v.Text())
	if err != nil {
		return v, fmt.Errorf("%s: %w", f.Name, err)
	}
	return Text(text), nil
}

func (t Type) canonical(text string) (string, error) {
	switch s := trim(text); t {
	case TypeBoolean:
		b, err := parseBool(s)
		return Bool(b).Text(), err
	case TypeInt, TypeLong, TypeDouble, TypeCurrency, TypePercent:
		return canonicalNumber(s)
	case TypeDate:
		return canonicalDate(s)
	case TypeDateTime:
		return canonicalDateTime(s)
	case TypeTime:
		return canonicalTime(s)
	case TypeID:
		id, err := ParseID(s)
		return string(id), err
	default:
		return text, nil
	}
}

// Stored returns what an org holds after v is saved in the field, in canonical
// spelling. It applies only what Salesforce is known to do to every value: text
// is trimmed, an email address is put in lower case, a datetime loses its
// fraction of a second, a multi-select picklist loses its order, and a null
// checkbox is false. A value that the field cannot hold is returned as it is.
func (f *Field) Stored(v Value) Value {
	if v.IsAbsent() || v.IsNull() && f.Type != TypeBoolean {
		return v
	}
	s := trim(v.Text())
	if s == "" {
		if f.Type == TypeBoolean {
			return Bool(false)
		}
		return Null()
	}
	s, err := f.Type.canonical(s)
	if err != nil {
		return v
	}
	switch f.Type {
	case TypeEmail:
		s = lower(s)
	case TypeDateTime:
		if !strings.HasSuffix(s, ".000Z") {
			s = s[:len(s)-len("000Z")] + "000Z"
		}
	case TypeMultiPicklist:
		s = strings.Join(slices.Compact(slices.Sorted(slices.Values(selections(s)))), ";")
	default:
	}
	return Text(s)
}

// Equal reports whether an org would hold the same thing after saving a or b
// in the field.
func (f *Field) Equal(a, b Value) bool { return a == b || f.Stored(a) == f.Stored(b) }

// Fold returns the text by which an org matches v when the field is a key. Two
// values find the same row exactly when they fold alike. Letter case counts
// only in IDs and in fields that are both unique and case-sensitive.
func (f *Field) Fold(v Value) string {
	s := f.Stored(v).Text()
	if f.Type == TypeID || f.IsLookup() || f.Unique && f.CaseSensitive {
		return s
	}
	return lower(s)
}

// lower leaves text that is not UTF-8 alone, because [strings.ToLower] would
// make every bad byte the same valid character.
func lower(s string) string {
	if !utf8.ValidString(s) {
		return s
	}
	return strings.ToLower(s)
}

// trim drops the spaces and control characters that a save drops.
func trim(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	for s != "" && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	return s
}

// selections splits the value of a multi-select picklist.
func selections(s string) []string {
	parts := strings.Split(s, ";")
	for i := range parts {
		parts[i] = trim(parts[i])
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}
