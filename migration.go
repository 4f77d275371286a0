package sfmove

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"log/slog"
	"slices"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/graph"
	"github.com/sfmove/sfmove/internal/staging"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/verify"
)

// Migration moves objects from a source into an org. It keeps all its state in
// the stage, so each method can be called in a new process, any number of times.
// One call at a time holds the stage; another fails with [stage.ErrInUse].
//
// The steps take the names of the objects to work on, or none for all. Each
// returns a [Result] that accounts for every row, with an [*IncompleteError] if
// any needs looking at. After any other error, or a cancellation, calling again
// resumes. Jobs that the org was running go on, and are collected then.
// A step first restores any automation that a killed call left suspended: see [Setup].
type Migration struct {
	source extract.Source
	target *org.Conn
	config Config
	// db is the config's stage.
	db *staging.DB
	// added holds the objects of a backup that the config did not list.
	added map[string]bool
	// nodes is set for a worker, to what the order of loading is to be made from.
	nodes []graph.Object
}

// New checks a config and returns its migration. It calls neither side. The source
// can be nil for a migration that will only undo, and the target for one that will only
// get, profile and export.
func New(source extract.Source, target *org.Conn, config Config) (*Migration, error) {
	if err := config.check(source, target); err != nil {
		return nil, err
	}
	if err := config.Setup.suspension(nil).Check(); err != nil {
		return nil, err
	}
	config.Objects = slices.Clone(config.Objects)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	m := &Migration{source: source, target: target, config: config, db: (*staging.DB)(config.Stage)}
	if _, fromOrg := sourceOrg(source); fromOrg && target == nil {
		m.addReferences()
	}
	return m, nil
}

// Run does every step from Get to Verify, overlapping them where it can. It
// resumes a run that is unfinished, and otherwise starts another with a fresh Get.
func (m *Migration) Run(ctx context.Context) (*Result, error) {
	return m.do(ctx, allSteps, nil)
}

// Get copies rows from the source to the stage, unchanged and so unmasked. It
// resumes a Get that was cut short, and otherwise replaces the rows.
func (m *Migration) Get(ctx context.Context, objects ...string) (*Result, error) {
	return m.do(ctx, stepGet, objects)
}

// Map transforms and masks the staged rows, and rejects those that the target
// would refuse.
func (m *Migration) Map(ctx context.Context, objects ...string) (*Result, error) {
	return m.do(ctx, stepMap, objects)
}

// DryRun says what a Put would create, update, reject and leave alone, and writes nothing to the org.
// It first gets and maps the rows, as [Migration.Run] would. Afterwards
// [Migration.Rows], [Migration.Changes] and [Migration.ExportRejects] give its predictions, until the
// next Map or Put.
func (m *Migration) DryRun(ctx context.Context, objects ...string) (*Result, error) {
	return m.do(ctx, stepGet|stepMap|stepDryRun, objects)
}

// Put writes what differs between the mapped rows and the target, and then fills
// deferred lookups. Called again, it takes up only the rows that did not arrive.
// It refuses rows that were got or mapped under another config, with [ErrStale].
func (m *Migration) Put(ctx context.Context, objects ...string) (*Result, error) {
	return m.do(ctx, stepPut, objects)
}

// Verify counts the source afresh, reads the target back and compares every field
// of every row that arrived. Verifying all objects finishes the run.
func (m *Migration) Verify(ctx context.Context, objects ...string) (*Result, error) {
	return m.do(ctx, stepVerify, objects)
}

// Rows yields what became of each mapped row of an object, with the reason. It can
// be called while a step is running.
func (m *Migration) Rows(ctx context.Context, object string) iter.Seq2[load.Result, error] {
	return m.fromTable(ctx, m.sourceName, object, (*staging.Table).Results)
}

// Troubled is [Migration.Rows] for only those that [Counts.Troubled] counts, and those that
// arrived and still lack a deferred lookup.
func (m *Migration) Troubled(ctx context.Context, object string) iter.Seq2[load.Result, error] {
	return m.fromTable(ctx, m.sourceName, object, (*staging.Table).Troubled)
}

// Changes yields each field that the last Put updated, or that a dry run since would, with both values.
func (m *Migration) Changes(ctx context.Context, object string) iter.Seq2[load.Change, error] {
	return m.fromTable(ctx, m.sourceName, object, (*staging.Table).Changes)
}

// Findings yields what the last Verify found wrong with an object in the target, and
// the rows that a run found deleted in the source.
func (m *Migration) Findings(ctx context.Context, object string) iter.Seq2[verify.Finding, error] {
	return m.fromTable(ctx, m.sourceName, object, (*staging.Table).Findings)
}

func (m *Migration) sourceName() (string, error) {
	if m.source == nil {
		return "", errors.New("the migration has no source")
	}
	return m.source.Name(), nil
}

func (m *Migration) fromTable[T any](ctx context.Context, source func() (string, error), object string, read func(*staging.Table, context.Context) iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var table *staging.Table
		var journal *staging.Journal
		name, err := source()
		if err == nil {
			journal, err = m.db.Journal(ctx, name, nil)
		}
		if err == nil {
			table, err = journal.Table(object)
		}
		if err == nil {
			err = table.UseDryRun(ctx)
		}
		if err != nil {
			var none T
			yield(none, err)
			return
		}
		read(table, ctx)(yield)
	}
}
