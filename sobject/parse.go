package sobject

import (
	"errors"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
)

const (
	dateTimeLayout = "2006-01-02T15:04:05.000Z"
	timeLayout     = "15:04:05.000Z"

	// maxMagnitude bounds the digits and the exponent of a number, so that a
	// short text such as 1e99999 cannot expand into a huge one. It is above the
	// range of a double, which is the most that Salesforce holds.
	maxMagnitude = 400
)

// These errors never quote the value, which may be one that a mask must hide.
var (
	errNotBool     = errors.New("not true or false")
	errNotNumber   = errors.New("not a number")
	errNotInt      = errors.New("not a whole number within 64 bits")
	errNotDate     = errors.New("not a date of the form 2006-01-02")
	errNotDateTime = errors.New("not a date and time with a zone, such as 2006-01-02T15:04:05Z")
	errNotTime     = errors.New("not a time of the form 15:04:05")
)

func parseBool(s string) (bool, error) {
	switch {
	case s == "1" || strings.EqualFold(s, "true"):
		return true, nil
	case s == "0" || strings.EqualFold(s, "false"):
		return false, nil
	}
	return false, errNotBool
}

func parseDecimal(s string) (*apd.Decimal, error) {
	if len(s) > maxMagnitude {
		return nil, errNotNumber
	}
	d, _, err := apd.NewFromString(s)
	if err != nil || d.Form != apd.Finite || d.Exponent > maxMagnitude || d.Exponent < -maxMagnitude {
		return nil, errNotNumber
	}
	return d, nil
}

func parseInt(s string) (int64, error) {
	d, err := parseDecimal(s)
	if err != nil {
		return 0, err
	}
	n, err := d.Int64()
	if err != nil {
		return 0, errNotInt
	}
	return n, nil
}

func formatDecimal(d *apd.Decimal) string {
	if d.IsZero() {
		return "0"
	}
	var reduced apd.Decimal
	reduced.Reduce(d)
	return reduced.Text('f')
}

// canonicalNumber spells a number with no exponent and no needless zero.
func canonicalNumber(s string) (string, error) {
	// Most numbers need at most their trailing zeros cut, with no allocation.
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(s, "-"), ".")
	plain := whole != "" && whole[0] != '0' || whole == "0" && s[0] != '-'
	if plain && len(s) <= maxMagnitude && allDigits(whole) && allDigits(fraction) {
		if strings.Contains(s, ".") {
			s = strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
		}
		return s, nil
	}
	d, err := parseDecimal(s)
	if err != nil {
		return "", err
	}
	if s = formatDecimal(d); len(s) > maxMagnitude {
		return "", errNotNumber // it could not be read again
	}
	return s, nil
}

func allDigits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return true
}

func parseDate(s string) (time.Time, error) {
	t, err := time.Parse(time.DateOnly, s)
	if err != nil {
		return time.Time{}, errNotDate
	}
	return t, nil
}

func canonicalDate(s string) (_ string, err error) {
	// Most dates need no calendar, which would take a tenth of a wide load's time.
	plain := len(s) == len(time.DateOnly) && s[4] == '-' && s[7] == '-' && allDigits(s[:4]) && allDigits(s[5:7]) && allDigits(s[8:])
	if !plain || s[5:7] < "01" || s[5:7] > "12" || s[8:] < "01" || s[8:] > "28" {
		_, err = parseDate(s)
	}
	return s, err
}

func parseDateTime(s string) (time.Time, error) {
	layout := time.RFC3339
	if at := len(s) - len("-0700"); at > 0 && (s[at] == '+' || s[at] == '-') {
		layout = "2006-01-02T15:04:05-0700" // as REST writes it
	}
	t, err := time.Parse(layout, s)
	if err != nil {
		return time.Time{}, errNotDateTime
	}
	return t.UTC(), nil
}

func canonicalDateTime(s string) (string, error) {
	t, err := parseDateTime(s)
	if err != nil {
		return "", err
	}
	if t.Year() < 0 || t.Year() > 9999 {
		return "", errNotDateTime
	}
	if len(s) == len(dateTimeLayout) && s[19] == '.' && s[23] == 'Z' {
		return s, nil
	}
	return t.Format(dateTimeLayout), nil
}

func canonicalTime(s string) (string, error) {
	t, err := time.Parse(time.TimeOnly, strings.TrimSuffix(s, "Z"))
	if err != nil {
		return "", errNotTime
	}
	return t.Format(timeLayout), nil
}
