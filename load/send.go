package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/sfmove/sfmove/internal/guarded"
	"github.com/sfmove/sfmove/internal/page"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// maxTries is how often a row is sent before a passing fault counts as failure.
// It leaves room to reach both one job at a time and one row a job.
const maxTries = 12

// write is one row on its way to the org.
type write struct {
	Write
	operation org.Operation
	record    sobject.Record
	// packed holds the record's values in its place, while they are needed only to try again.
	packed []byte
	layout *sobject.Layout
	// entry is the row's entry as it stands, and takes the outcome.
	entry  *Entry
	images []Image
	// lock is the key of the parent that the write locks.
	lock string
	// twin names the object whose ID a deletion has, if that is not the row's own.
	twin string
	// linking marks the update of a row that has arrived already.
	linking bool
	// fault is why the write is being sent again.
	fault class
}

// shelve frees much of the memory of writes that have been uploaded, since a job can take minutes. Others
// may have that memory until ended is called.
func (in *intake) shelve(writes []*write) (ended func()) {
	freed := 0
	for _, w := range writes {
		freed += page.Size(w.record) + 8*len(w.record.Values())
		w.packed, w.layout, w.record = page.Pack(w.record), w.record.Layout(), sobject.Record{}
	}
	in.change(func() { in.bytes -= freed; in.uploaded++ })
	return func() { in.change(func() { in.bytes += freed; in.uploaded-- }) }
}

func (w *write) unshelve() (err error) {
	if w.packed != nil {
		w.record, err = page.Unpack(w.layout, w.Entry.Key, w.packed)
		w.packed = nil
	}
	return err
}

// try is the terms of one attempt at some writes.
type try struct {
	number int
	// weight is how many of the loader's slots each job takes. Taking them all
	// makes the load serial.
	weight int
	// rows is the most rows to a job, or zero for as many as the API takes.
	rows int
	// queued is called once the jobs are counted.
	queued func()
}

func (t try) last() bool { return t.number == maxTries }

func (w *Writer) sendAll(ctx context.Context, writes outbox) error {
	return w.sendQueued(ctx, writes, func() {})
}

func (w *Writer) sendQueued(ctx context.Context, writes outbox, queued func()) error {
	if len(writes) > 0 && w.TooSoon() != nil {
		return w.TooSoon()
	}
	group, ctx := guarded.WithContext(ctx)
	group.SetLimit(w.breadth())
	for _, operation := range slices.Sorted(maps.Keys(writes)) {
		group.Go(func() error { return w.send(ctx, writes[operation], queued) })
	}
	return group.Wait()
}

// breadth is how many jobs of one batch may run at once.
func (l *Loader) breadth() int {
	if l.opts.Narrow {
		return 1
	}
	return l.opts.Concurrency
}

// send applies writes of one operation, trying again those that met a passing
// fault: with less parallelism after lock errors, and in smaller jobs after the
// org ran out of time.
func (w *Writer) send(ctx context.Context, writes []*write, queued func()) error {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.Multiplier, pause.MaxInterval = 20*time.Millisecond, 2, 15*time.Second
	for t := (try{number: 1, weight: 1, rows: w.pace.rows(), queued: queued}); ; t.number++ {
		again, err := w.attempt(ctx, t, writes)
		if err != nil || len(again) == 0 {
			return err
		}
		faults := map[class]int{}
		for _, write := range again {
			faults[write.fault]++
		}
		if faults[locked] > 0 {
			t.weight = min(4*t.weight, w.opts.Concurrency)
		}
		if faults[tooSlow] > 0 {
			t.rows = smaller(t.rows, faults[tooSlow])
			// One hard row says nothing of the object, but most of a batch does.
			if 2*faults[tooSlow] > len(writes) && len(writes) >= org.MaxCollection {
				w.pace.slow(t.rows)
			}
		}
		w.opts.Logger.InfoContext(ctx, "sending rows again", "object", w.name(), "rows", len(again),
			"locked", faults[locked], "too slow", faults[tooSlow], "unanswered", faults[unanswered])
		select {
		case <-time.After(pause.NextBackOff()):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		writes = again
	}
}

// attempt sends each write once, and returns those to send again, in order.
func (w *Writer) attempt(ctx context.Context, t try, writes []*write) ([]*write, error) {
	for _, write := range writes {
		if err := write.unshelve(); err != nil {
			return nil, err
		}
		write.fault = final
	}
	group, ctx := guarded.WithContext(ctx)
	group.SetLimit(w.breadth())
	var runs []func() error
	for _, r := range w.route(t, writes) {
		for _, lane := range lanes(r.writes, r.rows) {
			runs = append(runs, func() error {
				defer w.intake.add(-1, 0)
				for _, job := range lane {
					if err := w.run(ctx, t, r.courier, job); err != nil {
						return err
					}
				}
				return nil
			})
		}
	}
	w.intake.add(len(runs), 0)
	t.queued()
	for _, run := range runs {
		group.Go(run)
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(writes), func(w *write) bool { return w.fault == final }), nil
}

// run takes one job from the journal, through the org, and back to the journal.
func (w *Writer) run(ctx context.Context, t try, c courier, writes []*write) error {
	if err := w.gate.Acquire(ctx, int64(t.weight)); err != nil {
		return context.Cause(ctx)
	}
	release := sync.OnceFunc(func() { w.gate.Release(int64(t.weight)) })
	defer release()
	// Any pause comes before the journal, which goes by when a job was sent.
	if err := w.conn.Ready(ctx); err != nil {
		return err
	}

	job := &Job{Run: w.opts.Run, Purpose: w.purpose, API: c.api(), Object: w.name(), Operation: writes[0].operation}
	if job.Operation == org.Upsert {
		job.ExternalID = w.shape.key.Upsert().Name
	}
	var images []Image
	history := w.target.Columns.History()
	for _, write := range writes {
		if job.Operation == org.Update {
			write.Sets = history.Of(write.record)
		}
		job.Writes, images = append(job.Writes, &write.Write), append(images, write.images...)
	}
	begin := func() error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		job.Sent = w.conn.Now()
		w.writes.Add(int64(len(writes)))
		// Broken off, this could journal a job that is never sent, and leave its rows in doubt.
		return w.journal.Begin(context.WithoutCancel(ctx), job, images)
	}
	began := time.Now()
	a, err := c.deliver(ctx, job, writes, begin)
	if err != nil {
		return err
	}
	w.time(job, time.Since(began))
	job.Ended = w.conn.Now()
	stored := func() {}
	if len(writes) > fewRows {
		stored = w.intake.conclude()
	}
	// Should this fail, the writes stay in doubt, which is no worse than before.
	if err := w.ask(ctx, job, a); err != nil {
		w.opts.Logger.InfoContext(ctx, "could not ask what became of a job", "object", w.name(), "job", job.Number, "error", err)
	}

	entries := make([]Entry, len(writes))
	for i, write := range writes {
		w.conclude(t, job, write, a.replies[i])
		entries[i] = *write.entry
	}
	if w.reasonToStop(t, a) == nil {
		release() // the org need not wait for the journal
	}
	keepDoubts(job, a)
	// What the org has said must be kept even if the run is being stopped.
	err = w.commit(context.WithoutCancel(ctx), entries, job)
	if stored(); err != nil {
		return err
	}
	w.opts.Logger.DebugContext(ctx, "job done", "object", w.name(), "job", job.Number, "api", job.API,
		"operation", job.Operation, "rows", len(writes), "unanswered", len(job.Writes))
	if errors.Is(a.stop, org.ErrQuota) && a.quota != org.LimitFileStorage && w.conn.Budget().Wait {
		a.stop = w.conn.AwaitQuota(ctx, a.quota)
	}
	return w.reasonToStop(t, a)
}

// reasonToStop returns an error if the job shows that going on is pointless.
func (w *Writer) reasonToStop(t try, a *answer) error {
	switch {
	case a.stop != nil:
		return a.stop
	case t.last() && slices.ContainsFunc(a.replies, func(r reply) bool { return r.state != answered }):
		return fmt.Errorf("the org left rows unanswered %d times: %w", maxTries, org.ErrOutcomeUnknown)
	case slices.ContainsFunc(a.replies, func(r reply) bool { return classify(r.Err) == full }):
		return fmt.Errorf("the org's data storage is full: %w", org.ErrQuota)
	}
	return w.pace.hopeless()
}

// newUpdate returns a write that changes nothing yet of an entry's row.
func (w *Writer) newUpdate(e *Entry) *write {
	record := w.layout.Record(e.Key, nil)
	record.Set("Id", e.ID.Value())
	return &write{operation: org.Update, record: record, entry: e, Entry: *e}
}
