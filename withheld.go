package sfmove

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/foreign"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// WithheldError is an error of a migration that masks, less the words of an org, a database or a
// user's own source. Those can quote a masked field's original, and errors end up in logs.
type WithheldError struct {
	text  string
	whole error
}

// Error gives the rest of the text, with the code of an org's refusal.
func (e *WithheldError) Error() string { return e.text }

// Unwrap returns the whole error, whose text is as sensitive as the source.
func (e *WithheldError) Unwrap() error { return e.whole }

const withheldMessage = "the message is withheld, as it could quote a masked value"

// discreet is the last thing done to an error that leaves the migration.
func (m *Migration) discreet(err error) error {
	if err == nil || !m.Masks() {
		return err
	}
	swaps := withholdings(err)
	// One message can be the beginning of another.
	slices.SortFunc(swaps, func(a, b [2]string) int { return len(b[0]) - len(a[0]) })
	var pairs []string
	for _, swap := range swaps {
		pairs = append(pairs, swap[:]...)
	}
	if text := strings.NewReplacer(pairs...).Replace(err.Error()); text != err.Error() {
		return &WithheldError{text, err}
	}
	return err
}

// withholdings lists the text of each part of an error that others worded, with what to say instead.
func withholdings(err error) (swaps [][2]string) {
	switch e := err.(type) { //nolint:errorlint // it visits every link of the chain itself
	case *foreign.Error:
		return [][2]string{{e.Error(), withheldMessage}}
	case *org.Error:
		if e.Message != "" && !quotesNoValue(e) {
			return [][2]string{{e.Error(), (&org.Error{Status: e.Status, Code: e.Code, Message: withheldMessage, Fields: e.Fields}).Error()}}
		}
	case interface{ Unwrap() error }:
		return withholdings(e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, part := range e.Unwrap() {
			swaps = append(swaps, withholdings(part)...)
		}
	}
	return swaps
}

// quotesNoValue reports whether a refusal is about the session or a quota.
func quotesNoValue(e *org.Error) bool {
	return errors.Is(e, org.ErrAuth) || e.Code == "REQUEST_LIMIT_EXCEEDED"
}

// countSource asks the source how many rows a query matches.
func (m *Migration) countSource(ctx context.Context, q extract.Query) (int64, error) {
	n, err := m.source.Count(ctx, q)
	return n, foreign.FromSource(err)
}

// describeSource asks a source for an object's schema, which some work out from their rows.
func describeSource(ctx context.Context, source extract.Source, object string) (*sobject.Schema, error) {
	schema, err := source.Describe(ctx, object)
	if _, fromOrg := sourceOrg(source); fromOrg || errors.As(err, new(*sobject.UnknownError)) {
		return schema, err
	}
	return schema, foreign.FromSource(err)
}
