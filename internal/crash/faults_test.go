package crash

import (
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/org/orgtest"
)

// latest is the longest that a fault holds a call back.
const latest = callTimeout / 2

// weather is trouble from the orgs themselves. It needs the virtual time of synctest.
type weather struct {
	*world
	// struck counts the faults, and stops the errors after which a step was taken again.
	struck, stops int
}

func (w *weather) begin() {
	for _, o := range []*orgtest.Org{w.from, w.to} {
		// Short delays land among the retries, and long ones after them.
		delay := latest >> w.dice.IntN(12)
		o.InjectRandom(orgtest.Chaos{Seed: w.dice.Uint64(), Rate: 0.05 + w.dice.Float64()/4, Max: 12, MaxDelay: delay})
	}
	// Few requests write, so these get faults of their own.
	kinds := []orgtest.Kind{orgtest.Write, orgtest.Write, orgtest.Write}
	if w.bulk {
		kinds = append(kinds, orgtest.CreateJob, orgtest.Upload, orgtest.AddBatch, orgtest.CloseJob, orgtest.Results)
	}
	for _, kind := range kinds {
		w.to.Inject(orgtest.Fault{
			Effect: orgtest.ExpiredToken + orgtest.Effect(w.dice.IntN(int(orgtest.LockRows))), Kind: kind, Nth: 1 + w.dice.IntN(3),
			Rows: w.dice.IntN(1 << w.dice.IntN(12)), Delay: latest >> w.dice.IntN(12),
		})
	}
}

func (w *weather) try(s step) *report {
	faults := func() int { return w.from.Stats().Faults + w.to.Stats().Faults }
	before := faults()
	from, fromErr := w.from.Connect(w.Context())
	to, toErr := w.to.Connect(w.Context())
	var r report
	if err := errors.Join(fromErr, toErr); err != nil {
		r.Err = err.Error()
	} else {
		r = s.take(w.Context(), from, to, slog.New(slog.NewTextHandler(w.Output(), &slog.HandlerOptions{Level: logLevel()})))
	}
	struck := faults() - before
	w.struck += struck
	// An error with no fault to explain it is the library's own.
	if r.Err != "" && !r.Incomplete && !r.TooSoon && struck > 0 {
		w.stops++
		if *trace {
			w.Log("stopped: ", r.Err)
		}
		return nil
	}
	return &r
}

func (w *weather) drain() {
	synctest.Sleep(latest)
}

func (w *weather) repeatable() int { return w.to.Stats().Faults * org.MaxCollection }

func TestNoRowIsLostOrRepeatedWhateverTheOrgsDo(t *testing.T) {
	var schedules, struck, stops atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d schedules passed, with %d faults and %d resumes after an error", schedules.Load(), struck.Load(), stops.Load())
	})
	for seed := range trials(12, 1008) {
		s := shapeOf(seed, trials(4, 8))
		t.Run(s.String(), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				w := &weather{world: newWorld(t, s, true)}
				require.NoError(t, (&trial{world: w.world, trouble: w}).run())
				require.Positive(t, w.struck)
				schedules.Add(1)
				struck.Add(int64(w.struck))
				stops.Add(int64(w.stops))
			})
		})
	}
}
