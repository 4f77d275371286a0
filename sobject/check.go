package sobject

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sfmove/sfmove/internal/plural"
)

// Salesforce holds dates within these years.
const (
	firstYear = "1700"
	lastYear  = "4000"
)

// Check reports why an org would refuse v in the field, as far as describe can
// tell: its type, length, digits before the point, year, restricted picklist,
// or the outline of an email address. Null and absent pass, because whether a
// field is required depends on the operation. The error names the field and
// never quotes the value.
func (f *Field) Check(v Value) error {
	if err := f.check(trim(v.Text())); err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	return nil
}

func (f *Field) check(s string) error {
	if s == "" {
		return nil
	}
	s, err := f.Type.canonical(s)
	switch {
	case err != nil:
		return err
	case f.Type.IsNumber():
		return f.checkDigits(s)
	case f.Type == TypeDate || f.Type == TypeDateTime:
		if year := s[:len(firstYear)]; year < firstYear || year > lastYear {
			return fmt.Errorf("year is outside %s to %s", firstYear, lastYear)
		}
		return nil
	case f.Type == TypeBoolean || f.Type == TypeTime || f.Type == TypeBase64 || f.IsLookup():
		return nil
	}
	return f.checkText(s)
}

func (f *Field) checkDigits(number string) error {
	whole, fraction, _ := strings.Cut(strings.TrimLeft(number, "-0"), ".")
	most, known := f.Precision-f.Scale, f.Precision > 0
	if f.Type == TypeInt || f.Type == TypeLong {
		if fraction != "" {
			return errors.New("not a whole number")
		}
		most, known = f.Digits, f.Digits > 0
	}
	if known && len(whole) > most {
		return fmt.Errorf("%s before the point, and the field holds %d", plural.Of(len(whole), "digit"), most)
	}
	return nil
}

func (f *Field) checkText(s string) error {
	if !utf8.ValidString(s) {
		return errors.New("text is not UTF-8")
	}
	if f.Length > 0 && len(s) > f.Length {
		if n := utf8.RuneCountInString(s); n > f.Length {
			return fmt.Errorf("%d characters, and the field holds %d", n, f.Length)
		}
	}
	if f.Type == TypeEmail && !isEmail(s) {
		return errors.New("not an email address")
	}
	if !f.RestrictedPicklist || len(f.PicklistValues) == 0 {
		return nil
	}
	unlisted := func(choice string) bool {
		return !slices.ContainsFunc(f.PicklistValues, func(p PicklistValue) bool {
			return p.Active && strings.EqualFold(p.Value, choice)
		})
	}
	if f.Type == TypeMultiPicklist && slices.ContainsFunc(selections(s), unlisted) ||
		f.Type != TypeMultiPicklist && unlisted(s) {
		return errors.New("not an active value of this restricted picklist")
	}
	return nil
}

// isEmail refuses only what is plainly not one address. Salesforce takes some that
// net/mail does not, and a row refused here never gets the org's own verdict.
func isEmail(s string) bool {
	local, domain, found := strings.CutLast(s, "@")
	if !found || local == "" {
		return false
	}
	const never = " \t\r\n@,;<>"
	return strings.Contains(strings.Trim(domain, "."), ".") && !strings.ContainsAny(domain, never) &&
		(local[0] == '"' || !strings.ContainsAny(local, never))
}
