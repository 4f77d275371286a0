package org_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/k-capehart/go-salesforce/v3"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	clientSecret = "s3cret-of-the-app"
	anID         = "003ak00000luKU1AAM"

	thingDescribe = `{"name":"Thing__c","keyPrefix":"003","fields":[
		{"name":"Id","type":"id"},{"name":"Name","type":"string"},{"name":"Key__c","type":"string"},
		{"name":"Price__c","type":"currency"},{"name":"Count__c","type":"int"},
		{"name":"Live__c","type":"boolean"},{"name":"Seen__c","type":"datetime"},
		{"name":"Parent__c","type":"reference","relationshipName":"Parent__r","referenceTo":["Thing__c"]},
		{"name":"WhatId","type":"reference","relationshipName":"What","referenceTo":["Thing__c"],"polymorphicForeignKey":true}]}`
)

// stub answers what connecting needs, and leaves the rest to a test's handler,
// for replies that the fake org would never give.
type stub struct {
	*httptest.Server
	client *http.Client // nil unless the stub is in memory

	valid  atomic.Int64 // the number of the token that works
	logins atomic.Int64
	calls  atomic.Int64 // that reached the handler
	// onLogin may answer a login itself, and then returns true.
	onLogin func(http.ResponseWriter, *http.Request) bool
}

func newStub(t *testing.T, handler http.HandlerFunc) *stub {
	s := unstartedStub(t, handler)
	s.Start()
	return s
}

// stubInMemory is for a test of timeouts, which runs under synctest so that a slow machine cannot trip them.
func stubInMemory(t *testing.T, handler http.HandlerFunc) *stub {
	s := unstartedStub(t, handler)
	s.client = s.Client()
	s.URL = "http://127.0.0.1:0" // in memory any address will do, and at this one nothing can listen
	return s
}

func unstartedStub(t *testing.T, handler http.HandlerFunc) *stub {
	s := &stub{}
	s.Server = httptest.NewTestServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/services/oauth2/token":
			s.logins.Add(1)
			if s.onLogin == nil || !s.onLogin(w, r) {
				_, _ = fmt.Fprintf(w, `{"access_token":%q,"instance_url":%q}`, s.token(), s.URL)
			}
		case r.Header.Get("Authorization") != "Bearer "+s.token():
			reply(401, `[{"message":"Session expired or invalid","errorCode":"INVALID_SESSION_ID"}]`)(w, r)
		case r.URL.Path == "/services/oauth2/userinfo":
			_, _ = fmt.Fprint(w, `{"user_id":"005ak000005hvjJAAQ"}`)
		case r.URL.Query().Get("q") == "SELECT Id, Name, IsSandbox FROM Organization":
			_, _ = fmt.Fprint(w, `{"done":true,"records":[{"Id":"00D000000000001","Name":"Acme","IsSandbox":true}]}`)
		case r.URL.Path == "/services/data/v66.0/sobjects/Thing__c/describe":
			_, _ = fmt.Fprint(w, thingDescribe)
		default:
			s.calls.Add(1)
			handler(w, r)
		}
	}))
	return s
}

func (s *stub) token() string { return fmt.Sprintf("00D!token-%d", s.valid.Load()) }
func (s *stub) expire()       { s.valid.Add(1) }

func (s *stub) creds() salesforce.Creds {
	return salesforce.Creds{Domain: s.URL, ConsumerKey: "app", ConsumerSecret: clientSecret}
}

func (s *stub) connect(t *testing.T, opts org.Options) *org.Conn {
	t.Helper()
	opts.HTTPClient = cmp.Or(opts.HTTPClient, s.client)
	conn, err := org.Connect(t.Context(), s.creds(), opts)
	require.NoError(t, err)
	return conn
}

func connectTo(t *testing.T, handler http.HandlerFunc) *org.Conn {
	t.Helper()
	return newStub(t, handler).connect(t, org.Options{})
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if body != "" && body[0] == '<' {
			w.Header().Set("Content-Type", http.DetectContentType([]byte(body)))
		}
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, body)
	}
}

// inTurn gives each request to the next handler, and the rest to the last.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var n atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(n.Add(1)), len(handlers))-1](w, r)
	}
}

func hangUp(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	panic(http.ErrAbortHandler)
}

func stall(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// partway sends the start of a body before going on as next does.
func partway(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, `[{"succ`)
		_ = http.NewResponseController(w).Flush()
		next(w, r)
	}
}

var (
	countOfSeven = reply(200, `{"totalSize":7,"done":true,"records":[]}`)
	savedOne     = reply(200, `[{"id":"`+anID+`","success":true}]`)
)

func count(ctx context.Context, conn *org.Conn) error {
	n, err := conn.Count(ctx, "SELECT COUNT() FROM Thing__c WHERE Name = 'Orla Finch'")
	if err == nil && n != 7 {
		err = fmt.Errorf("counted %d", n)
	}
	return err
}

func insertOne(ctx context.Context, conn *org.Conn) error {
	_, err := conn.Save(ctx, org.Write{Object: "Thing__c", Operation: org.Insert}, []sobject.Record{record("Name", "Orla Finch")})
	return err
}

// record makes a record from names and texts in turn. The empty text is null.
func record(pairs ...string) (r sobject.Record) {
	for i := 0; i < len(pairs); i += 2 {
		r.Set(pairs[i], sobject.Text(pairs[i+1]))
	}
	return r
}

func collect(records iter.Seq2[sobject.Record, error]) (all []sobject.Record, _ error) {
	for r, err := range records {
		if err != nil {
			return all, err
		}
		all = append(all, r)
	}
	return all, nil
}
