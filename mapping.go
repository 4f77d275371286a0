package sfmove

import (
	"context"
	"errors"
	"fmt"

	"github.com/sfmove/sfmove/internal/staging"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/transform"
)

func (s *session) startMap(ctx context.Context) error {
	if !s.steps.has(stepMap) {
		return nil
	}
	if err := s.saveTables(ctx); err != nil {
		return err
	}
	for _, o := range s.chosen {
		// A function may have changed, whatever the fingerprint says.
		if o.table.MapPrint == o.mapPrint() && !o.mapper.HasFunc() {
			continue
		}
		fields := o.mapper.Layout().Names()
		var origins []string
		// Only an org's values are sure to be canonical already.
		if _, fromOrg := sourceOrg(s.source); fromOrg && o.mapper.Copies() && len(o.corrections) == 0 {
			for _, name := range fields {
				origins = append(origins, o.mapper.Origin(name))
			}
		}
		if err := o.table.StartMap(ctx, o.mapPrint(), fields, origins); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) mapPage(ctx context.Context, o *object, u staging.Unit) error {
	if err := o.survey(ctx); err != nil {
		return fmt.Errorf("map %s: %w", o.name, err)
	}
	records, err := o.table.Page(ctx, u)
	if err != nil {
		return err
	}
	rows, err := s.mapRecords(o, records)
	if err != nil {
		return err
	}
	s.meter.advance(o.name, Mapping, int64(len(rows)))
	return o.table.SaveMapped(ctx, u, rows)
}

func (s *session) mapRecords(o *object, records []sobject.Record) (rows []staging.Mapped, err error) {
	if _, fromOrg := sourceOrg(s.source); !fromOrg {
		if err := o.checkSourceKeys(records); err != nil {
			return nil, err
		}
	}
	rows = make([]staging.Mapped, len(records))
	for i, r := range records {
		if rows[i], err = o.mapRow(o.corrections.apply(r)); err != nil {
			return nil, fmt.Errorf("map %s: %w", o.name, err)
		}
	}
	return rows, nil
}

// surveys reports whether the mapping must see every row before it maps any, as a shuffle must.
func (o *object) surveys() bool { return o.mapper != nil && o.mapper.NeedsSurvey() }

// survey shows such a mapping the rows, once.
func (o *object) survey(ctx context.Context) error {
	if !o.surveys() {
		return nil
	}
	o.surveyed.Do(func() {
		o.surveyErr = o.mapper.Survey(func(yield func(sobject.Record, error) bool) {
			for row, err := range o.table.Rows(ctx) {
				if !yield(o.corrections.apply(row), err) {
					return
				}
			}
		})
	})
	return o.surveyErr
}

func (o *object) mapRow(source sobject.Record) (staging.Mapped, error) {
	switch {
	case source.Key == "":
		return o.placed(source, &transform.Rejection{Reason: "the row has no source key"})
	case !o.mapper.Expands():
		record, err := o.mapper.Map(source)
		record.Key = source.Key
		return o.placed(record, err)
	}
	var parts []staging.Mapped
	for record, err := range o.mapper.Rows(source) {
		part, err := o.placed(record, err)
		if err != nil {
			return part, err
		}
		parts = append(parts, part)
	}
	parts[0].More = parts[1:]
	return parts[0], nil
}

// placed gives a mapped row its outcome, or its place in the load. It passes on an error that
// is no fault of the row.
func (o *object) placed(record sobject.Record, err error) (staging.Mapped, error) {
	m := staging.Mapped{Key: record.Key}
	switch {
	case err == nil:
		if m.Record, m.Placement = record, o.shape.Place(record); o.distinct {
			m.Match = ""
		}
	case errors.Is(err, transform.ErrFiltered):
		m.Outcome, m.Reason = load.Filtered, err.Error()
	case errors.As(err, new(*transform.Rejection)):
		m.Outcome, m.Code, m.Reason = load.Rejected, load.CodeInvalidRow, err.Error()
	default:
		return m, err
	}
	return m, nil
}
