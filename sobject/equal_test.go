package sobject_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/sobject"
)

func fieldOf(typ sobject.Type) *sobject.Field { return &sobject.Field{Name: "F__c", Type: typ} }

func TestCanonicalSpelling(t *testing.T) {
	for typ, spellings := range map[sobject.Type]map[string]string{
		sobject.TypeBoolean: {"False": "false", "1": "true", "0": "false", "  true\t": "true"},
		sobject.TypeDouble: {
			"9.9999999E7": "99999999", "5.0": "5", "100": "100", "100.00": "100", "-1.50": "-1.5", "007": "7",
			"-0.0": "0", "+.5": "0.5", "5.": "5", "1e-3": "0.001", "  12": "12",
			"1234567890123456.78":     "1234567890123456.78",
			"1.7976931348623157E+308": "17976931348623157" + strings.Repeat("0", 292),
		},
		sobject.TypeDate: {"2024-02-29": "2024-02-29", "2024-02-29\r\n": "2024-02-29"},
		sobject.TypeDateTime: {
			"2017-04-25T15:17:55.000+0000": "2017-04-25T15:17:55.000Z",
			"2020-01-01T00:30:00+01:00":    "2019-12-31T23:30:00.000Z",
			"2020-01-02T03:04:05.6Z":       "2020-01-02T03:04:05.600Z",
			"2020-01-02T03:04:05.678Z":     "2020-01-02T03:04:05.678Z",
		},
		sobject.TypeTime:      {"09:30:00": "09:30:00.000Z", "23:59:59.999Z": "23:59:59.999Z"},
		sobject.TypeID:        {"003P000001avB4l": "003P000001avB4lIAE"},
		sobject.TypeReference: {"003P000001avB4l": "003P000001avB4l", "K-9": "K-9"},
		sobject.TypeTextArea:  {"  a\r\nb\t": "  a\r\nb\t", "007": "007"},
	} {
		for in, want := range spellings {
			got, err := fieldOf(typ).Canonical(text(in))
			require.NoError(t, err, "%s %q", typ, in)
			assert.Equal(t, text(want), got, "%s %q", typ, in)
		}
		for _, blank := range []sobject.Value{null, absent} {
			got, err := fieldOf(typ).Canonical(blank)
			require.NoError(t, err)
			assert.Equal(t, blank, got)
		}
	}
}

func TestCanonicalRefusesByFieldNameWithoutQuotingTheValue(t *testing.T) {
	for typ, texts := range map[sobject.Type][]string{
		sobject.TypeBoolean: {"yes", "2", "\t"},
		sobject.TypeDouble: {
			"NaN", "Infinity", "1,000", "1_000", "0x10", "1.2.3", "-", ".", "--5", "+-5", ".-5", "-.+5", "1e", "١٢",
			"1e99999", "1e400", "1e-400", strings.Repeat("9", 401),
		},
		sobject.TypeDate:     {"2023-02-29", "01/02/2023", "2023-1-2", "2023-01-02T00:00:00Z"},
		sobject.TypeDateTime: {"2023-01-02", "2023-01-02T03:04:05", "9999-12-31T23:59:59-01:00"},
		sobject.TypeTime:     {"24:00:00", "09:30", "09:30:00+01:00"},
		sobject.TypeID:       {"K-9"},
	} {
		for _, s := range texts {
			_, err := fieldOf(typ).Canonical(text(s))
			if assert.ErrorContains(t, err, "F__c: not ", "%s %q", typ, s) {
				assert.NotContains(t, err.Error(), s)
			}
		}
	}
}

func TestStoredIsWhatAnOrgKeeps(t *testing.T) {
	for _, tc := range []struct {
		typ      sobject.Type
		in, want sobject.Value
	}{
		{sobject.TypeString, text(" Elm \r\n"), text("Elm")},
		{sobject.TypeString, text("  "), null},
		{sobject.TypeTextArea, text("a\r\n B\u00a0"), text("a\r\n B\u00a0")},
		{sobject.TypeEmail, text("Mira@Example.TEST"), text("mira@example.test")},
		{sobject.TypeBoolean, null, text("false")},
		{sobject.TypeBoolean, absent, absent},
		{sobject.TypeDateTime, text("2020-01-02T03:04:05.999+0100"), text("2020-01-02T02:04:05.000Z")},
		{sobject.TypeTime, text("03:04:05.999"), text("03:04:05.999Z")},
		{sobject.TypeMultiPicklist, text("b; a;;b"), text("a;b")},
		{sobject.TypeMultiPicklist, text(";"), null},
		{sobject.TypeDouble, text(" many "), text(" many ")},
	} {
		assert.Equal(t, tc.want, fieldOf(tc.typ).Stored(tc.in), "%s %v", tc.typ, tc.in)
	}
}

func TestEqualKeepsRealDifferences(t *testing.T) {
	for _, tc := range []struct {
		typ  sobject.Type
		a, b sobject.Value
	}{
		{sobject.TypeString, null, absent},
		{sobject.TypeString, text("elm"), text("Elm")},
		{sobject.TypeString, text("1.0"), text("1")},
		{sobject.TypeTextArea, text("a\r\nb"), text("a\nb")},
		{sobject.TypeDouble, text("0"), null},
		{sobject.TypeDouble, text("9007199254740993"), text("9007199254740992")},
		{sobject.TypeDouble, text("one"), text("two")},
	} {
		assert.False(t, fieldOf(tc.typ).Equal(tc.a, tc.b), "%s: %v and %v", tc.typ, tc.a, tc.b)
	}
}

func TestFoldFollowsTheCaseRulesOfKeys(t *testing.T) {
	for _, tc := range []struct {
		field sobject.Field
		a, b  string
		match bool
	}{
		{sobject.Field{Type: sobject.TypeString}, "ab-17", "AB-17 ", true},
		{sobject.Field{Type: sobject.TypeString, Unique: true}, "é", "É", true},
		{sobject.Field{Type: sobject.TypeString, CaseSensitive: true}, "ab-17", "AB-17", true},
		{sobject.Field{Type: sobject.TypeString, Unique: true, CaseSensitive: true}, "ab-17", "AB-17", false},
		{sobject.Field{Type: sobject.TypeString}, "caf\xe9", "caf\xe8", false},
		{sobject.Field{Type: sobject.TypeEmail}, "\xe9@example.test", "\xe8@example.test", false},
		{sobject.Field{Type: sobject.TypeDouble}, "912260031", "9.12260031E8", true},
		{sobject.Field{Type: sobject.TypeID}, "003P000001avB4l", "003P000001avB4lIAE", true},
		{sobject.Field{Type: sobject.TypeID}, "003P000001avB4l", "003P000001avB4L", false},
		{sobject.Field{Type: sobject.TypeReference}, "003P000001avB4l", "003P000001avB4L", false},
	} {
		assert.Equal(t, tc.match, tc.field.Fold(text(tc.a)) == tc.field.Fold(text(tc.b)), "%q and %q", tc.a, tc.b)
	}
}

func TestADateIsWhatTheCalendarHas(t *testing.T) {
	dates := []string{"2021-1-011", "2021/01/01", "2021-0:-01", "2021-01-1/", "20x1-01-01", "+021-01-01", "2021-01-010"}
	for n := range 2 * 14 * 33 {
		dates = append(dates, fmt.Sprintf("%d-%02d-%02d", 2023+n%2, n/2%14, n/2/14))
	}
	for _, date := range dates {
		_, want := time.Parse(time.DateOnly, date)
		_, err := fieldOf(sobject.TypeDate).Canonical(sobject.Text(date))
		assert.Equal(t, want == nil, err == nil, date)
	}
}
