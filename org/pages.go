package org

import (
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// noID ends the URL of every row of an object that has no IDs, such as a view of set-up.
const noID = "/000000000000000AAA"

// errStopped carries an early break out of a page.
var errStopped = errors.New("the caller stopped reading")

// pager reads the pages of a query one record at a time, since a page of long texts
// can be hundreds of megabytes.
type pager struct {
	conn *Conn
	// each is given a record's JSON.
	each func(raw string) error

	done bool
	next string
	// given holds the URLs of the rows of the present attempt, and repeats those of
	// attempts that broke off. A first page that is asked for again is a new query,
	// which can bring those rows in any order and on any page.
	given   []string
	repeats map[string]bool
}

func (p *pager) read(ctx context.Context, path string, timing Timing) error {
	p.given = p.given[:0]
	err := p.conn.Do(ctx, Request{Path: path, Timing: timing, Read: func(_ http.Header, body io.Reader) error {
		for _, url := range p.given {
			p.repeats[url] = true
		}
		p.given, p.done, p.next = p.given[:0], false, ""
		err := p.decode(jsontext.NewDecoder(body, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		return err
	}})
	if err == nil && !p.done && (p.next == "" || p.next == path) {
		err = errors.New("the result is unfinished, and the org names no next page")
	}
	if err != nil {
		return fmt.Errorf("query: %w", err)
	}
	return nil
}

func (p *pager) decode(d *jsontext.Decoder) error {
	// Rows with no URL of their own to be known by, such as aggregates, wait for the page to end.
	var aggregates []string
	err := within(d, '{', func() error {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		key := token.String()
		if key == "records" {
			return within(d, '[', func() error { return p.record(d, &aggregates) })
		}
		value, err := d.ReadValue()
		switch {
		case err == nil && key == "done":
			return json.Unmarshal(value, &p.done)
		case err == nil && key == "nextRecordsUrl":
			return json.Unmarshal(value, &p.next)
		}
		return err
	})
	for _, raw := range aggregates {
		if err == nil {
			err = p.each(raw)
		}
	}
	return err
}

func (p *pager) record(d *jsontext.Decoder, aggregates *[]string) error {
	value, err := d.ReadValue()
	if err != nil {
		return err
	}
	switch url := gjson.GetBytes(value, "attributes.url").Str; {
	case url == "" || strings.HasSuffix(url, noID):
		*aggregates = append(*aggregates, string(value))
	case !p.repeats[url]:
		p.given = append(p.given, url)
		return p.each(string(value))
	}
	return nil
}

// within calls member for each member of the object or array that comes next.
func within(d *jsontext.Decoder, opening jsontext.Kind, member func() error) error {
	if token, err := d.ReadToken(); err != nil {
		return err
	} else if token.Kind() != opening {
		return fmt.Errorf("the reply is not a query result: %w", io.ErrUnexpectedEOF)
	}
	for next := d.PeekKind(); next != '}' && next != ']'; next = d.PeekKind() {
		if err := member(); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}
