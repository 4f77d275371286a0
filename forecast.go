package sfmove

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/guarded"
	"github.com/sfmove/sfmove/internal/page"
	"github.com/sfmove/sfmove/internal/plural"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/org"
)

// Forecast is about what a run would take. It counts the rows that the target
// lacks and the reading of both sides; it cannot know how many others have changed.
type Forecast struct {
	// Inserts is how many more rows the source has than the target.
	Inserts int64
	// Budgets sets what the run needs of each limited thing beside what is left.
	Budgets []Budget
	// Fastest is the time for a tuned org with no automation, and Slowest for one
	// with heavy triggers.
	Fastest, Slowest time.Duration
}

// Budget is one limited thing that a run uses.
type Budget struct {
	Name  string `json:"name"`
	Needs int64  `json:"needs"`
	// Left is -1 if the connected user may not see it.
	Left int64 `json:"left"`
	// Waits says that the run will wait for more when there is none left.
	Waits bool `json:"waits,omitzero"`
}

// Fits reports whether the budget lets the run go ahead.
func (b Budget) Fits() bool { return b.Left < 0 || b.Needs <= b.Left || b.Waits }

// BudgetError says that a run was refused because it would not fit. See
// [Config.IgnoreForecast].
type BudgetError struct {
	// Short lists the budgets that are too small.
	Short []Budget
}

// Error says what is needed and what is left.
func (e *BudgetError) Error() string {
	var lines []string
	for _, b := range e.Short {
		lines = append(lines, fmt.Sprintf("%s: it needs about %d, and %d %s left", b.Name, b.Needs, b.Left, plural.Pick(b.Left, "is", "are")))
	}
	return "the run would not fit: " + strings.Join(lines, "; ")
}

// What things cost, roughly. The rates are those published for real orgs.
const (
	rowsPerPage      = 2000    // of a REST query
	bulkReadFrom     = 20_000  // rows
	rowsPerDownload  = 100_000 // of a Bulk query
	callsPerDownload = 13      // most of them polls
	fastestRate      = 5500    // rows a second
	slowestRate      = 100
	// A staged row takes its fields, and its keys, hashes and index entries.
	stageBytesPerField = 20
	stageBytesPerRow   = 300
)

// usage is what loading some objects takes.
type usage struct {
	inserts, reads, targetCalls, sourceCalls, batches, storageKB, stageBytes, fileBytes, publications int64
}

func (m *Migration) forecast(ctx context.Context, objects []*object) (*Forecast, error) {
	from, fromOrg := sourceOrg(m.source)
	var target, source map[string]org.Limit
	existing, fileBytes := make([]int64, len(objects)), make([]int64, len(objects))
	group, groupCtx := guarded.WithContext(ctx)
	group.SetLimit(planRequests)
	group.Go(func() (err error) { target, err = m.target.VisibleLimits(groupCtx); return err })
	if fromOrg {
		group.Go(func() (err error) { source, err = from.VisibleLimits(groupCtx); return err })
	}
	for i, o := range objects {
		group.Go(func() (err error) {
			query := m.existingQuery(o)
			if existing[i], err = m.countExisting(groupCtx, query); err == nil {
				fileBytes[i], err = m.newFileBytes(groupCtx, o, query, existing[i])
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("forecast: %w", err)
	}
	used, free, err := m.db.Space(ctx)
	if err != nil {
		return nil, err
	}

	var u usage
	loader := load.New(m.target, m.loadOptions(nil, nil))
	for i, o := range objects {
		if fields := o.unfilled(); fields != nil && o.query.Rows > existing[i] {
			return nil, fmt.Errorf("plan: rows of %s are to be inserted, and nothing fills the required %s", o.name, strings.Join(fields, ", "))
		}
		u.add(o, existing[i], loader)
		u.fileBytes += fileBytes[i]
	}
	f := &Forecast{
		Inserts: u.inserts,
		Fastest: duration(u.inserts, fastestRate) + duration(u.reads, 10*fastestRate),
		Slowest: duration(u.inserts, slowestRate) + duration(u.reads, fastestRate),
		Budgets: []Budget{
			reserved("target API calls", u.targetCalls, target, org.LimitCalls, m.target),
			{Name: "target Bulk batches", Needs: u.batches, Left: left(target, org.LimitBatches), Waits: m.target.Budget().Wait},
			{Name: "target data storage, MB", Needs: page.Count(u.storageKB, 1<<10), Left: left(target, "DataStorageMB")},
			{Name: "stage disk, MB", Needs: max(u.stageBytes-used, 0) >> 20, Left: free >> 20},
		},
	}
	if u.fileBytes > 0 {
		f.Budgets = append(f.Budgets, Budget{Name: "target file storage, MB", Needs: u.fileBytes >> 20, Left: left(target, org.LimitFileStorage)})
	}
	if u.publications > 0 {
		f.Budgets = append(f.Budgets, reserved("target new files today", u.publications, target, org.LimitPublications, m.target))
	}
	if fromOrg {
		f.Budgets = append(f.Budgets, reserved("source API calls", u.sourceCalls, source, org.LimitCalls, from))
	}
	return f, nil
}

// existingQuery selects the target rows that could be the object's.
func (m *Migration) existingQuery(o *object) extract.Query {
	query := extract.Query{Object: o.name}
	if key := o.keyInTarget(); len(key) == 1 && len(o.load.MatchBy) == 0 && m.config.SharedIDs != MatchShared {
		query.Where = key[0] + " != null"
		// The rows of a subset can be asked for by key, unless they bring their own.
		if in := o.query.In; in != nil && o.mapper.Origin(key[0]) == "" {
			query.In = extract.OneOf(key[0])
			for v := range in.Values.All() {
				query.In.Values.Add(m.config.KeyPrefix + v)
			}
		}
	}
	return query
}

// countExisting asks for a large subset's keys, which takes a request for every few hundred, only if the target has any keyed row.
func (m *Migration) countExisting(ctx context.Context, query extract.Query) (int64, error) {
	target := extract.Org(m.target)
	if query.In != nil && query.In.Values.Len() > idsPerRequest {
		if keyed, err := target.Count(ctx, extract.Query{Object: query.Object, Where: query.Where}); err != nil || keyed == 0 {
			return 0, err
		}
	}
	return target.Count(ctx, query)
}

func (u *usage) add(o *object, existing int64, loader *load.Loader) {
	rows, inserts := o.query.Rows, int64(0)
	if o.load.Operation.Inserts() {
		inserts = max(rows-existing, 0)
	}
	u.inserts += inserts
	u.reads += 2*rows + min(existing, rows)
	u.sourceCalls += readCalls(rows) + 1
	u.targetCalls += readCalls(min(existing, rows)) + readCalls(rows)
	u.storageKB += inserts * standard.Of(o.name).StorageKB()
	u.stageBytes += rows * (stageBytesPerRow + stageBytesPerField*int64(len(o.query.Fields)+len(o.shape.Fields())))

	write := func(keyed bool) {
		calls, batches := loader.Estimate(inserts, keyed)
		u.targetCalls, u.batches = u.targetCalls+calls, u.batches+batches
	}
	if file := o.known.File; file != nil {
		u.sourceCalls += inserts
		if u.targetCalls += inserts; file.Checksum == "" {
			u.targetCalls += rows // to read each back, or compare it
			u.sourceCalls += rows - inserts
		}
		if file.Limit != "" {
			u.publications += inserts
		}
	} else {
		write(o.shape.Upserts())
	}
	if len(o.load.Defer) > 0 {
		write(true)
	}
}

func readCalls(rows int64) int64 {
	if rows < bulkReadFrom {
		return 1 + page.Count(rows, rowsPerPage)
	}
	return page.Count(rows, rowsPerDownload) * callsPerDownload
}

// reserved is the budget of a daily limit, less the reserve that a connection leaves.
func reserved(name string, needs int64, limits map[string]org.Limit, key string, conn *org.Conn) Budget {
	b := Budget{Name: name, Needs: needs, Left: -1, Waits: conn.Budget().Wait}
	if limit, ok := limits[key]; ok {
		b.Left = conn.Budget().Usable(limit)
	}
	return b
}

func left(limits map[string]org.Limit, name string) int64 {
	if limit, ok := limits[name]; ok {
		return max(limit.Remaining, 0)
	}
	return -1
}

// String formats the forecast for people.
func (f *Forecast) String() string {
	rows := [][]any{{"forecast", "needs about", "left"}}
	for _, b := range f.Budgets {
		rows = append(rows, []any{b.Name, b.Needs, map[bool]any{true: b.Left, false: "not known"}[b.Left >= 0]})
	}
	return table(rows) + f.Summary() + "\n"
}

// Summary says how many rows there are to insert, and how long that takes.
func (f *Forecast) Summary() string {
	took := fmt.Sprintf("%v to %v depending on the org's automation", f.Fastest, f.Slowest)
	if f.Fastest == f.Slowest {
		took = "about " + f.Slowest.String()
	}
	return fmt.Sprintf("%s to insert, in %s", plural.Of(f.Inserts, "row"), took)
}

func (f *Forecast) check() error {
	var short []Budget
	for _, b := range f.Budgets {
		if !b.Fits() {
			short = append(short, b)
		}
	}
	if short == nil {
		return nil
	}
	return &BudgetError{Short: short}
}

func duration(rows, perSecond int64) time.Duration {
	return time.Duration(page.Count(rows, perSecond)) * time.Second
}
