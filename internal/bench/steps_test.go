package bench

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/internal/csv"
	"github.com/sfmove/sfmove/report"
)

// step is one call of the library, and the check of what it did.
type step struct {
	name string
	// stage sets the step's stage apart from the path's.
	stage string
	do    func(context.Context, *sfmove.Migration, *scene) (any, error)
	check func(*testing.T, *scene, outcome)
}

func doRun(ctx context.Context, m *sfmove.Migration, _ *scene) (any, error) { return m.Run(ctx) }

var (
	run = step{name: "run", do: doRun, check: func(t *testing.T, s *scene, _ outcome) {
		total, arriving := resultOf[sfmove.Result](t, s).Total(), s.checkTarget(t)
		assert.EqualValues(t, arriving, total.Created)
		assert.Equal(t, total.Extracted-total.Created, total.Failed)
	}}
	rerun = step{name: "rerun", do: doRun, check: checkUnchanged}
	// newStage has no ID map, and must find every row by its key.
	newStage = step{name: "new-stage", stage: "new-", do: doRun, check: checkUnchanged}

	get = step{
		name: "get", do: func(ctx context.Context, m *sfmove.Migration, _ *scene) (any, error) { return m.Get(ctx) },
		check: func(t *testing.T, s *scene, _ outcome) {
			assert.EqualValues(t, s.rows, resultOf[sfmove.Result](t, s).Total().Extracted)
		},
	}
	profile = step{
		name: "profile", do: func(ctx context.Context, m *sfmove.Migration, _ *scene) (any, error) { return m.Profile(ctx) },
		check: func(t *testing.T, s *scene, _ outcome) {
			for i, object := range resultOf[sfmove.Profile](t, s).Objects {
				assert.EqualValues(t, s.sheets[i].rows, object.Rows)
				assert.False(t, slices.ContainsFunc(object.Lookups, func(l sfmove.LookupProfile) bool { return l.Dangling > 0 }))
			}
		},
	}
	dryRun = step{
		name: "dry-run", do: func(ctx context.Context, m *sfmove.Migration, _ *scene) (any, error) { return m.DryRun(ctx) },
		check: func(t *testing.T, s *scene, o outcome) {
			assert.EqualValues(t, s.rows, resultOf[sfmove.Result](t, s).Total().Created)
			assert.Zero(t, o.writes)
		},
	}
	verifyTotals = step{
		name: "verify", do: func(ctx context.Context, m *sfmove.Migration, _ *scene) (any, error) { return m.Verify(ctx) },
		// A difference would have been the step's error.
		check: func(t *testing.T, s *scene, _ outcome) {
			verified := resultOf[sfmove.Result](t, s).Object(parcel).Verified
			assert.EqualValues(t, s.sheets[1].rows, verified.TargetRows)
			assert.Len(t, verified.Totals, 2)
		},
	}
	undo = step{
		name: "undo", do: func(ctx context.Context, m *sfmove.Migration, _ *scene) (any, error) {
			return m.Undo(ctx, sfmove.UndoOptions{})
		},
		check: func(t *testing.T, s *scene, _ outcome) {
			for _, sh := range s.sheets {
				assert.Zero(t, s.target.Count(sh.object), sh.object)
			}
		},
	}
	writeReport = step{
		name: "report", do: func(ctx context.Context, m *sfmove.Migration, s *scene) (any, error) {
			result, readErr := saved[*sfmove.Result](s)
			plan, err := m.Plan(ctx)
			if err := errors.Join(readErr, err); err != nil {
				return nil, err
			}
			r, err := report.New(ctx, m, plan, result, nil)
			if err != nil {
				return nil, err
			}
			return result, r.WriteFile(s.file("report.html"))
		},
		check: func(t *testing.T, s *scene, _ outcome) {
			page, err := os.ReadFile(s.file("report.html"))
			require.NoError(t, err)
			assert.Contains(t, string(page), "no round in zone")
			assert.Less(t, len(page), 1<<20)
		},
	}
)

func resultOf[T any](t *testing.T, s *scene) *T {
	result, err := saved[*T](s)
	require.NoError(t, err)
	return result
}

func checkUnchanged(t *testing.T, s *scene, o outcome) {
	assert.EqualValues(t, s.rows, resultOf[sfmove.Result](t, s).Total().Unchanged)
	assert.Zero(t, o.writes)
}

func rowNumber(name string) int {
	_, number, _ := strings.CutLast(name, "_")
	n, _ := strconv.Atoi(number) // a wrong name fails the comparison
	return n
}

// checkTarget compares every cell with the shape's, and returns how many rows should be there.
func (s *scene) checkTarget(t *testing.T) (arriving int) {
	for _, sh := range s.sheets {
		want := make([]bool, sh.rows)
		for n := range want {
			if want[n] = s.leaves == nil || !s.leaves(sh, n); want[n] {
				arriving++
			}
		}
		assert.Empty(t, s.firstFault(sh, want), sh.object)
	}
	return arriving
}

func (s *scene) firstFault(sh sheet, want []bool) string {
	fields := sh.header()
	for i, c := range sh.columns {
		if c.lookup {
			fields[i+1] = strings.TrimSuffix(c.name, "c") + "r.Name"
		}
	}
	file, w := io.Pipe()
	defer file.Close()
	go func() { w.CloseWithError(s.target.Export(w, "SELECT "+strings.Join(fields, ", ")+" FROM "+sh.object)) }()
	reader := csv.NewReader(file)
	_, err := reader.Read()
	for err == nil {
		var got []string
		if got, err = reader.Read(); err != nil {
			break
		}
		n := rowNumber(got[0])
		if !want[n] {
			return got[0] + " is there twice, or should not be there"
		}
		want[n] = false
		for i, cell := range sh.row(n) {
			if masked := slices.Contains(s.masked, fields[i]); (got[i] == cell) == masked || masked && got[i] == "" {
				return got[0] + " has the wrong " + fields[i] + ": " + got[i]
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return err.Error()
	}
	if n := slices.Index(want, true); n >= 0 {
		return rowName(sh.object, n) + " is missing"
	}
	return ""
}
