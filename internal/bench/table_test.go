package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/assert"
)

// result is what the sides made of a work.
type result struct {
	work

	bytesPerRow int
	outcomes    []outcome
}

// target is a bound on one figure of ours.
type target struct {
	// format words a figure or the bound.
	format      string
	least, most float64
	// ofPeer says that the figure is a ratio to the peer's.
	ofPeer bool
	figure func(w work, ours, peer outcome) float64
}

func faster(times float64) target {
	return target{"%.3g× faster", times, math.Inf(1), true, func(_ work, ours, peer outcome) float64 { return peer.Wall.Seconds() / ours.Wall.Seconds() }}
}

func withinTimes(most float64) target {
	return target{"%.3g× as long", 0, most, true, func(_ work, ours, peer outcome) float64 { return ours.Wall.Seconds() / peer.Wall.Seconds() }}
}

func lessCPU(times float64) target {
	return target{"%.3g× less CPU", times, math.Inf(1), true, func(_ work, ours, peer outcome) float64 { return peer.CPU.Seconds() / ours.CPU.Seconds() }}
}

func withinMiB(most float64) target {
	return target{"%.0f MiB", 0, most, false, func(_ work, ours, _ outcome) float64 { return ours.PeakMiB }}
}

func writesPerRow(most float64) target {
	return target{"%.3g writes a row", 0, most, false, func(w work, ours, _ outcome) float64 { return float64(ours.writes) / float64(w.rows) }}
}

func nearOrgLimit(times float64) target {
	return target{"%.3g× the org's limit", 0, times, false, func(w work, ours, _ outcome) float64 { return ours.Wall.Seconds() / w.orgLimit().Seconds() }}
}

// orgLimit is the time that the org's workers need for the necessary writes: one for each
// row, and a second for the accounts that name a contact, which are 7.5% of the rows.
func (w work) orgLimit() time.Duration {
	return w.cost.WriteRow * time.Duration(w.rows+w.rows*75/1000) / time.Duration(max(w.cost.Workers, 1))
}

// verdicts judges our side against each target, and the quickest peer that ran to its end.
func (r result) verdicts() (texts []string) {
	ours := r.outcomes[0]
	rivals := slices.DeleteFunc(slices.Clone(r.outcomes[1:]), func(o outcome) bool { return o.Status != 0 })
	var peer outcome
	if len(rivals) > 0 {
		peer = slices.MinFunc(rivals, func(a, b outcome) int { return cmp.Compare(a.Wall, b.Wall) })
	}
	for _, t := range r.targets {
		if t.ofPeer && len(rivals) == 0 {
			continue
		}
		figure, verdict := t.figure(r.work, ours, peer), "MISSED"
		if t.least <= figure && figure <= t.most && len(ours.faults) == 0 {
			verdict = "met"
		}
		texts = append(texts, fmt.Sprintf(t.format+" (target %g: %s)", figure, cmp.Or(t.least, t.most), verdict))
	}
	return texts
}

func render(results []result) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "Work\tRows\tB/row\tSide\tWall s\tCPU s\tPeak MiB\tRequests\tWrites/row\tResult\tTargets")
	for _, r := range results {
		for _, o := range r.outcomes {
			exact, verdicts := "exact", []string(nil)
			if o.Status != 0 {
				exact = "FAILED"
			} else if len(o.faults) > 0 {
				exact = "INEXACT"
			}
			if o.side == us {
				verdicts = r.verdicts()
			}
			_, _ = fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%.2f\t%.2f\t%.0f\t%d\t%.2f\t%s\t%s\n", r.name, r.rows, r.bytesPerRow, o.side,
				o.Wall.Seconds(), o.CPU.Seconds(), o.PeakMiB, o.requests, float64(o.writes)/float64(r.rows), exact, strings.Join(verdicts, ", "))
		}
		if limit := r.orgLimit(); limit > 0 {
			_, _ = fmt.Fprintf(table, "%s\t%d\t\tthe org's own limit\t%.2f\t\t\t\t\t\t\n", r.name, r.rows, limit.Seconds())
		}
	}
	_ = table.Flush() // a Builder takes every write
	return text.String() + "\nEvery figure comes from the fake org.\n"
}

// peerName adds to a peer's name the version that is installed, if one is.
func peerName(name, folder, pkg string) string {
	var manifest struct{ Version string }
	file, _ := os.ReadFile(filepath.Join(os.Getenv("SFMOVE_PEERS"), folder, "node_modules", pkg, "package.json"))
	if json.Unmarshal(file, &manifest) != nil {
		return name
	}
	return name + " " + manifest.Version
}

func TestTargetsAreJudgedByTheQuickestPeerThatFinished(t *testing.T) {
	took := func(side string, seconds time.Duration, status int, faults ...string) outcome {
		return outcome{side: side, Wall: seconds * time.Second, PeakMiB: 70, Status: status, faults: faults}
	}
	text := render([]result{{
		name: "copy", rows: 200_000, cost: slow, targets: []target{faster(3), withinMiB(64), nearOrgLimit(1.3)},
		outcomes: []outcome{took(us, 12, 0), took("slow", 90, 0), took("quick", 48, 0, "a row differs"), took("broken", 1, 1)},
	}})
	assert.Contains(t, text, "4× faster (target 3: met), 70 MiB (target 64: MISSED), 1.12× the org's limit (target 1.3: met)")
	assert.Regexp(t, `quick .* INEXACT`, text)
	assert.Regexp(t, `broken .* FAILED`, text)
	assert.Regexp(t, `own limit +10.75`, text)
}

func TestDiffCSVMindsValuesAndNotOrder(t *testing.T) {
	want := []byte("a,b\n1,\"x\r\ny\"\n2,z\n")
	assert.Empty(t, diffCSV(want, []byte("\"a\",b\r\n2,z\r\n1,\"x\r\ny\"\r\n")))
	assert.NotEmpty(t, diffCSV(want, []byte("a,b\n1,\"x\ny\"\n2,z\n")))
	assert.NotEmpty(t, diffCSV(want, []byte("a,b\n2,z\n")))
}
