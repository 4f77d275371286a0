package org

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v7"
)

const (
	firstRetryDelay   = 20 * time.Millisecond
	longestRetryDelay = 15 * time.Second
)

// outcome is how one attempt ended.
type outcome struct {
	err error
	// passing says that another attempt may fare better.
	passing bool
	// applied says that the org may have acted on the request.
	applied bool
	// rejected says that the org refused the token.
	rejected bool
	// received counts the bytes read of a successful reply.
	received int64
	// after is how long the org asked to be left alone.
	after time.Duration
}

// retry repeats an attempt until it succeeds, fails for good or outlasts the
// patience. That starts at the first fault, and again whenever a download gets
// further than before.
func (c *Conn) retry(ctx context.Context, what string, attempt func() outcome) error {
	patience := c.opts.Patience
	if !c.connected {
		patience = min(patience, connectPatience)
	}
	delays := backoff.ExponentialBackOff{
		InitialInterval:     firstRetryDelay,
		MaxInterval:         longestRetryDelay,
		Multiplier:          2,
		RandomizationFactor: backoff.DefaultRandomizationFactor,
	}
	var deadline time.Time
	for furthest := int64(-1); ; {
		out := attempt()
		if out.err == nil || !out.passing {
			return out.err
		}
		if out.received > furthest {
			furthest, deadline = out.received, time.Now().Add(patience)
			delays.Reset()
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		delay := max(delays.NextBackOff(), out.after)
		if delay > time.Until(deadline) {
			return out.err
		}
		c.opts.Logger.InfoContext(ctx, "retrying", "request", what, "cause", loggable(out.err), "delay", delay)
		if err := sleep(ctx, delay); err != nil {
			return err
		}
	}
}

// loggable names a fault with none of the org's own words.
func loggable(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return (&Error{Status: e.Status, Code: e.Code}).Error()
	}
	if errors.Is(err, errStalled) {
		return errStalled.Error()
	}
	return "no complete reply"
}

// unanswered is the outcome of a request that got no reply.
func (c *Conn) unanswered(ctx context.Context, err error) outcome {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the wrapper quotes the URL, and so the query
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	// An org that has never answered is more likely misspelt than down.
	return outcome{err: fmt.Errorf("no reply from the org: %w", err), passing: c.connected && !untrusted}
}
