package setup

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/org"
)

// ErrNoAccess says that the connected user may not read the org's set-up.
var ErrNoAccess = errors.New(`this user may not read set-up, which takes the permission "View Setup and Configuration"`)

// The resources that answer queries.
const (
	dataAPI    = "query"
	toolingAPI = "tooling/query"
)

// client makes calls under one timing.
type client struct {
	conn   *org.Conn
	timing org.Timing
}

// query decodes whole rows. Those of the Tooling API hold nested metadata and have no describe,
// so they are no [sobject.Record].
func (c client) query[T any](ctx context.Context, api, soql string) ([]T, error) {
	var rows []T
	for path := api + "?q=" + url.QueryEscape(soql); path != ""; {
		var page struct {
			Records        []T
			NextRecordsURL string
		}
		if err := c.conn.Do(ctx, org.Request{Path: path, Timing: c.timing, Into: &page}); err != nil {
			if denied(err) {
				err = fmt.Errorf("%w (%w)", ErrNoAccess, err)
			}
			return nil, err
		}
		rows, path = append(rows, page.Records...), page.NextRecordsURL
	}
	return rows, nil
}

// denied reports a want of permission. An org hides the objects that a user may not read.
func denied(err error) bool {
	refusal, ok := errors.AsType[*org.Error](err)
	return ok && (refusal.Code == "INVALID_TYPE" || strings.HasPrefix(refusal.Code, "INSUFFICIENT_ACCESS"))
}

// write is for changes that are harmless to repeat, or that the org refuses the second time.
func (c client) write(ctx context.Context, method, path string, body any) error {
	return c.conn.Do(ctx, org.Request{Method: method, Path: path, JSON: body, Idempotent: true, Timing: c.timing})
}

// ensure returns the row that a query finds, having created it if there was none. A creation
// whose reply was lost is repeated and refused, so it is the query that says how it went.
func (c client) ensure[T any](ctx context.Context, api, soql, path string, body any) (row T, err error) {
	rows, err := c.query[T](ctx, api, soql)
	if err == nil && len(rows) == 0 {
		refusal := c.write(ctx, http.MethodPost, path, body)
		if rows, err = c.query[T](ctx, api, soql); len(rows) == 0 && refusal != nil {
			return row, refusal
		}
	}
	if err != nil {
		return row, err
	}
	if len(rows) == 0 {
		return row, errors.New("the org accepted it, and then did not list it")
	}
	return rows[0], nil
}

func in(values []string) string {
	quoted := slices.Clone(values)
	for i := range quoted {
		quoted[i] = org.Quote(quoted[i])
	}
	return " IN (" + strings.Join(quoted, ", ") + ")"
}
