package load

import (
	"cmp"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sfmove/sfmove/bulk"
	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/idmap"
	"github.com/sfmove/sfmove/internal/match"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/transform"
)

// Options adjusts a [Loader]. The zero value is ready to use.
type Options struct {
	// ExternalID is the field by which rows are found in the target, for objects
	// that name no key of their own. It takes a row's source key, unless the row
	// brings a value for it.
	ExternalID string
	// KeyPrefix goes before each source key that fills an external ID, so that the
	// keys of several sources cannot collide in one target.
	KeyPrefix string
	// Source is where the rows come from. With it the loader can tell a parent that
	// was not chosen from one that is missing, and can look up the owners and record
	// types that an org's rows name. Other rows name those by their ID in the target,
	// or by username, email or developer name. Files are streamed from it.
	Source extract.Source
	// Scope lists the objects being loaded from Source.
	Scope []Scope
	// Masking is applied to the external ID of a parent outside the Scope, before
	// the target is asked for it. It does not mask the rows that are loaded.
	Masking transform.Masking
	// Owners says what to do about users and queues that the target lacks.
	Owners Owners
	// SharedIDs says that a target row whose ID is a row's source key is that row, as in a
	// full or partial sandbox of the source. Other rows are found as usual.
	SharedIDs bool

	// IDs receives the target ID of each row, and resolves lookups. The default
	// is a new [idmap.Memory]. It is not used when there is a Journal.
	IDs idmap.Map
	// Journal makes the load safe to kill, and lets it see edits in the target.
	Journal Journal
	// Run is the number under which the Journal files this load. The default is 1.
	Run int64

	// DryRun sends nothing, and takes every write to succeed. New rows get IDs that no org
	// has, so give it a Journal or IDs that will be thrown away.
	DryRun bool
	// Overwrite writes over rows that were edited in the target, and makes again
	// those that were deleted there. By default they are conflicts.
	Overwrite bool
	// ResendUnknown inserts an unanswered row with no key again once its call is
	// over, even if the target has new rows that could be it. It is for when
	// someone has checked that they are not.
	ResendUnknown bool
	// Concurrency is the most calls and jobs writing at once. The default is 16.
	Concurrency int
	// Narrow is for one of several loaders that share an org. It sends the jobs of a batch one at a time, so
	// that whoever limits batches limits jobs, and spends no calls just to be quicker.
	Narrow bool
	// BulkFrom, unless zero, is the fewest writes of a batch that go by Bulk. By default the API is chosen by
	// what each has been taking, and by the day's quota.
	BulkFrom int
	// CallTimeout is the longest that the org can go on working on a call whose
	// reply was lost. The default is Salesforce's, ten minutes.
	CallTimeout time.Duration
	// Logger receives a line for each job and retry. It never sees field values.
	Logger *slog.Logger
}

const defaultConcurrency = 16

// Loader writes rows to one org. Its objects share one limit on concurrency, so
// that a retry after a lock error can have the org to itself. It is safe for
// concurrent use.
type Loader struct {
	conn     *org.Conn
	reading  extract.Source
	opts     Options
	journal  Journal
	parents  *match.Parents
	gate     *semaphore.Weighted
	fallback kept[sobject.ID]
	queue    bulk.Queue

	intake intake
	// jobTime is how long a full Bulk job takes, and anyCallTime a full call, of any object.
	jobTime, anyCallTime timing
	// timingJob says that a job has been sent for the sake of jobTime.
	timingJob atomic.Bool

	writes, smallBatches, imagined, spent atomic.Int64

	mu       sync.Mutex
	deferred []deferred // rows that [Loader.Load] left for [Loader.Finish]
}

// New returns a Loader that writes to conn.
func New(conn *org.Conn, opts Options) *Loader {
	opts.Run = cmp.Or(opts.Run, 1)
	opts.Concurrency = cmp.Or(max(opts.Concurrency, 0), defaultConcurrency)
	opts.CallTimeout = cmp.Or(max(opts.CallTimeout, 0), 10*time.Minute)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Narrow {
		opts.BulkFrom = cmp.Or(opts.BulkFrom, fewRows+1)
	}

	l := &Loader{
		conn:    conn,
		reading: extract.Org(conn),
		opts:    opts,
		journal: opts.Journal,
		intake:  intake{concurrency: opts.Concurrency},
		gate:    semaphore.NewWeighted(int64(opts.Concurrency)),
	}
	if l.journal == nil {
		l.journal = newMemory(opts.IDs)
	}
	l.parents = &match.Parents{
		Source: opts.Source, Target: l.reading, ExternalID: opts.ExternalID, KeyPrefix: opts.KeyPrefix, Masking: opts.Masking,
		Names: opts.Owners.folded(), SharedIDs: opts.SharedIDs,
	}
	for _, s := range opts.Scope {
		s.Query.Object = cmp.Or(s.Query.Object, s.Object.Name)
		l.parents.Scopes = append(l.parents.Scopes, match.Scope{
			Object: s.Object.Name, ExternalID: cmp.Or(s.Object.ExternalID, opts.ExternalID), MatchBy: s.Object.MatchBy, Query: s.Query, Map: s.Map,
			Expands: s.Expands, Unlisted: s.Unlisted,
		})
	}
	return l
}

// Concurrency returns the most calls and jobs that the loader runs at once.
func (l *Loader) Concurrency() int { return l.opts.Concurrency }

// Writes returns how many rows the loader has sent, retries included.
func (l *Loader) Writes() int64 { return l.writes.Load() }
