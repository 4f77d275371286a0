package sfmove

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/guarded"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/internal/page"
	"github.com/sfmove/sfmove/internal/plural"
	"github.com/sfmove/sfmove/internal/staging"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/org"
)

// preflight makes the checks that matter only before writing.
func (m *Migration) preflight(ctx context.Context, plan *Plan, objects []*object) error {
	group, ctx := guarded.WithContext(ctx)
	group.SetLimit(planRequests)
	group.Go(func() (err error) { plan.Forecast, err = m.forecast(ctx, objects); return err })
	group.Go(func() error { return m.checkCurrencies(ctx, objects) })
	for _, o := range objects {
		group.Go(func() error { return m.checkSeries(ctx, o) })
		group.Go(func() error {
			if err := m.checkShared(ctx, o); err != nil {
				return err
			}
			return m.checkUnkeyed(ctx, o)
		})
	}
	if err := group.Wait(); err != nil || m.config.IgnoreForecast {
		return err
	}
	return plan.Forecast.check()
}

// ErrSharedIDs says that the target holds rows under the source's own IDs, as a full or
// partial sandbox does, and that nobody has said whether those are the same rows.
var ErrSharedIDs = errors.New("the target already has rows with the source's IDs; set SharedIDs to match them or to insert copies")

// idsPerRequest is as many IDs as one query takes.
const idsPerRequest = 300

// checkShared looks in the target for the source's IDs. The lowest are enough to find a full sandbox.
func (m *Migration) checkShared(ctx context.Context, o *object) error {
	sampler, ok := m.source.(extract.Sampler)
	if _, fromOrg := sourceOrg(m.source); !ok || !fromOrg || m.config.SharedIDs != RefuseShared || len(o.load.MatchBy) > 0 || !o.load.Operation.Inserts() || o.query.Rows == 0 {
		return nil
	}
	ids, err := o.lowestIDs(ctx, sampler)
	if err != nil {
		return err
	}
	// A row that the org makes, or that has an external ID, will be found anyway.
	where := o.known.Sent(o.schema)
	if key := o.keyInTarget(); len(key) > 0 {
		where = allOf(where, key[0]+" = null")
	}
	n, err := extract.Org(m.target).Count(ctx, extract.Query{Object: o.name, Where: where, In: extract.OneOf("Id", ids...)})
	shared := n > 0
	if err == nil && !shared && len(ids) == idsPerRequest {
		shared, err = m.sharesHigherIDs(ctx, o, where, ids[len(ids)-1])
	}
	if err == nil && shared {
		err = fmt.Errorf("%s: %w", o.name, ErrSharedIDs)
	}
	return err
}

func (o *object) lowestIDs(ctx context.Context, source extract.Sampler) ([]string, error) {
	if o.query.In == nil {
		return source.Sample(ctx, o.query, idsPerRequest)
	}
	for ids := range page.Of(o.query.In.Values.All(), idsPerRequest) {
		return ids, nil
	}
	return nil, nil
}

func (o *object) highestID(ctx context.Context, source *org.Conn) (highest string, _ error) {
	if o.query.In != nil {
		for id := range o.query.In.Values.All() {
			highest = id
		}
		return highest, nil
	}
	for row, err := range source.QueryAll(ctx, "SELECT Id FROM "+o.source.Name+" ORDER BY Id DESC LIMIT 1") {
		return row.Get("Id").Text(), err
	}
	return "", nil
}

// sharesHigherIDs finds a partial sandbox, by looking in the source for each target row whose ID is
// within the range of the source's that are above one. An unrelated org has few there.
func (m *Migration) sharesHigherIDs(ctx context.Context, o *object, where, above string) (bool, error) {
	from, _ := sourceOrg(m.source)
	highest, err := o.highestID(ctx, from)
	if err != nil || highest == "" {
		return false, err
	}
	within := allOf(where, "Id > "+org.Quote(above)+" AND Id <= "+org.Quote(highest))
	rows := extract.Rows(ctx, extract.Org(m.target), extract.Query{Object: o.name, Fields: []string{"Id"}, Where: within})
	for rows, err := range page.Records(rows, idsPerRequest, load.MaxJobBytes) {
		if err != nil {
			return false, err
		}
		query := o.query
		query.In = extract.OneOf("Id")
		for _, row := range rows {
			if o.query.In == nil || o.query.In.Values.Has(row.Key) {
				query.In.Values.Add(row.Key)
			}
		}
		if n, err := m.countSource(ctx, query); err != nil || n > 0 {
			return n > 0, err
		}
	}
	return false, nil
}

// ErrUnkeyed says that an object has no key to find its rows by, and that the target has rows which
// a run from another stage may have loaded.
var ErrUnkeyed = errors.New("with no key to find them by, they could be inserted twice; use the stage that loaded them, " +
	"give an ExternalID or MatchBy, or set AllowUnkeyed if they are other rows")

// checkUnkeyed refuses a stage's first load of an object that only the ID map finds, if the target
// has rows that could be an earlier load's.
func (m *Migration) checkUnkeyed(ctx context.Context, o *object) error {
	if m.config.AllowUnkeyed || m.config.SharedIDs != RefuseShared || len(o.keyNames()) > 0 || !o.load.Operation.Inserts() || o.query.Rows == 0 {
		return nil
	}
	written, err := m.db.Written(ctx)
	if err != nil || slices.ContainsFunc(written, func(w staging.Written) bool { return w.Object == o.name }) {
		return err
	}
	query, whose := extract.Query{Object: o.name, Where: o.known.Sent(o.schema)}, ""
	// A load that sets the creator leaves no mark of its own.
	if by := match.Existing(o.schema, "CreatedById"); len(by) > 0 && !slices.Contains(o.shape.Fields(), by[0]) {
		query.Where, whose = allOf(query.Where, by[0]+" = "+org.Quote(string(m.target.Info().UserID))), " that this user made"
	}
	n, err := extract.Org(m.target).Count(ctx, query)
	if err == nil && n > 0 {
		err = fmt.Errorf("the target has %s of %s%s, which this stage did not load: %w", plural.Of(n, "row"), o.name, whose, ErrUnkeyed)
	}
	return err
}
