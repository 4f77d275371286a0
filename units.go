package sfmove

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"time"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/foreign"
	"github.com/sfmove/sfmove/internal/page"
	"github.com/sfmove/sfmove/internal/staging"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/stage"
)

const (
	// partKeys is the most late parents that one unit gets.
	partKeys = 50_000
	// maxRounds bounds the rounds of loading, in case the source never stops
	// gaining parents.
	maxRounds = 5
)

// part is the spec of a Get unit: a chunk, or the rows that have certain keys, in a subset or not.
type part struct {
	Chunk extract.Chunk `json:"chunk"`
	Keys  []string      `json:"keys,omitempty"`
}

func (p part) task(o *object) (staging.Task, error) {
	spec, err := json.Marshal(p)
	return staging.Task{Kind: staging.Get, Object: o.name, Spec: spec}, err
}

func (s *session) split(ctx context.Context, o *object, u staging.Unit) error {
	chunks, err := s.source.Chunks(ctx, o.query)
	if err != nil {
		return fmt.Errorf("get %s: %w", o.name, foreign.FromSource(err))
	}
	tasks := make([]staging.Task, len(chunks))
	for i, chunk := range chunks {
		if tasks[i], err = (part{Chunk: chunk}).task(o); err != nil {
			return err
		}
	}
	return s.journal.Finish(ctx, u, tasks...)
}

func (s *session) get(ctx context.Context, o *object, u staging.Unit, added func()) error {
	spec, err := s.journal.Spec(ctx, u)
	if err != nil {
		return err
	}
	var p part
	if err := json.Unmarshal(spec, &p); err != nil {
		return fmt.Errorf("%w: unit %d: %w", stage.ErrDamaged, u.ID, err)
	}
	query := o.query
	if p.Keys != nil {
		query.In, query.Rows, query.Since = extract.OneOf("Id", p.Keys...), 0, time.Time{}
	}
	read := func(ctx context.Context) iter.Seq2[staging.Got, error] {
		return s.pages(o, s.source.Read(ctx, query, p.Chunk))
	}
	err = o.table.AddPages(ctx, u, read, func(got staging.Got) {
		s.meter.advance(o.name, Getting, int64(len(got.Records)))
		if s.meter.advance(o.name, Mapping, int64(len(got.Mapped))); got.Mapped == nil {
			added()
		}
	})
	if err != nil {
		return err
	}
	return s.journal.Finish(ctx, u)
}

// pages maps each page while it is at hand, unless the mapping could be slow or must wait.
func (s *session) pages(o *object, rows iter.Seq2[sobject.Record, error]) iter.Seq2[staging.Got, error] {
	return func(yield func(staging.Got, error) bool) {
		pageRows, pageBytes := s.db.PageSize()
		for records, err := range page.Records(rows, pageRows, pageBytes) {
			got := staging.Got{Records: records}
			if err != nil {
				err = fmt.Errorf("get %s: %w", o.name, foreign.FromSource(err))
			} else if s.steps.has(stepMap) && !o.mapper.HasFunc() && !o.surveys() && len(o.corrections) == 0 {
				got.Mapped, err = s.mapRecords(o, records)
			}
			if !yield(got, err) {
				return
			}
		}
	}
}

// cut settles what earlier jobs left open, looks at the target, and cuts the rows
// that still need putting into batches.
func (s *session) cut(ctx context.Context, o *object, u staging.Unit) error {
	if _, err := o.writer.Settle(ctx); err != nil {
		return err
	}
	pending, err := o.table.Reopen(ctx, u.Wave == 0)
	if err != nil {
		return err
	}
	if pending == 0 {
		return s.journal.Finish(ctx, u)
	}
	mapped, err := o.table.Mapped(ctx)
	if err != nil {
		return err
	}
	if err := o.writer.Survey(ctx, pending, mapped); err != nil {
		return err
	}
	s.config.Logger.InfoContext(ctx, "putting rows", "object", o.name, "rows", pending)
	s.meter.expect(o.name, s.writing(Putting), pending)
	skewed, err := o.table.Cut(ctx, u, staging.CutOptions{Pending: pending, MaxWaves: o.shape.MaxWaves(), Rows: s.batchRows})
	if err == nil && len(skewed) > 0 {
		err = s.journal.SetNote(ctx, o.name, noteSkewed, skewed)
		s.config.Logger.WarnContext(ctx, "some parents have so many rows that these go one job at a time", "object", o.name, "parents", len(skewed))
	}
	return err
}

func (s *session) batchRows(rows int64) int { return load.BatchRows(rows, s.config.Concurrency) }

func (s *session) put(ctx context.Context, o *object, u staging.Unit) error {
	var rows []load.Row
	err := o.writer.Put(ctx, u.Among, func() (_ []load.Row, err error) {
		rows, err = o.table.Batch(ctx, u, o.writer.Layout())
		return rows, err
	})
	if err != nil {
		return err
	}
	s.meter.advance(o.name, s.writing(Putting), int64(len(rows)))
	return s.journal.Finish(ctx, u)
}

func (s *session) relink(ctx context.Context, o *object, u staging.Unit) error {
	rows, err := o.table.CutLinks(ctx, u, s.batchRows)
	s.meter.expect(o.name, s.writing(Linking), rows)
	return err
}

func (s *session) link(ctx context.Context, o *object, u staging.Unit) error {
	incomplete, err := o.incomplete(ctx, u.Wave)
	if err != nil {
		return err
	}
	var entries []load.Entry
	err = o.writer.Link(ctx, u.Among, func() (_ []load.Entry, err error) {
		entries, err = o.table.Linked(ctx, u)
		return entries, err
	}, incomplete)
	if err != nil {
		return err
	}
	s.meter.advance(o.name, s.writing(Linking), int64(len(entries)))
	return s.journal.Finish(ctx, u)
}

// review starts another round of loading if rows that were in doubt have been
// settled, if parents have appeared in the source since the Get, or if a worker gave up a unit.
func (s *session) review(ctx context.Context, u staging.Unit) error {
	var tasks []staging.Task
	var retaken bool
	if err := s.journal.Note(ctx, "", noteRetaken, &retaken); err != nil {
		return err
	}
	again := retaken
	for _, o := range s.chosen {
		if err := o.table.Discard(ctx); err != nil {
			return err
		}
		if u.Wave+1 >= maxRounds && !retaken {
			continue
		}
		learnt, err := o.writer.Settle(ctx)
		if err != nil {
			return err
		}
		if tasks, err = lateParents(ctx, o, tasks); err != nil {
			return err
		}
		again = again || learnt > 0
	}
	if retaken {
		if err := s.journal.SetNote(ctx, "", noteRetaken, false); err != nil {
			return err
		}
	}
	if again || tasks != nil {
		tasks = append(tasks, s.round(u.Wave+1)...)
	}
	return s.journal.Finish(ctx, u, tasks...)
}

// lateParents adds the tasks that get the object's rows which others wait for.
func lateParents(ctx context.Context, o *object, tasks []staging.Task) ([]staging.Task, error) {
	for {
		keys, err := o.table.TakeWanted(ctx, partKeys)
		if err != nil || keys == nil {
			return tasks, err
		}
		task, err := part{Keys: keys}.task(o)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, task)
	}
}
