package bench

import (
	"cmp"
	"flag"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/fixture"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/transform/mask"
	"github.com/sfmove/sfmove/verify"
)

var (
	pathsFlag    = flag.String("paths", "", "run the steps whose names, such as csv/run, match this regexp, and those that lead to them")
	profilesFlag = flag.String("profiles", "", "write each step's CPU and allocation profiles to this folder")
)

// path is a way through the library: some steps, each a process and a line of the table.
type path struct {
	name  string
	rows  int
	shape func(rows int) []sheet
	from  origin
	steps []step
	// adjust changes a config that copies every object by an external ID.
	adjust   func(*sfmove.Config)
	stageKey string
	// masked lists the columns that must arrive changed.
	masked []string
	// leaves says which rows must not arrive.
	leaves func(s sheet, n int) bool
	// refuses makes the target fail those rows.
	refuses bool
}

const million, secret = 1_000_000, "a key that is long enough"

var paths = []path{
	{name: "org", rows: million, shape: freight, from: fromOrg, steps: []step{run, undo}},
	{name: "csv", rows: million, shape: freight, from: fromCSV, steps: []step{run}},
	{name: "xlsx", rows: million, shape: freight, from: fromXLSX, steps: []step{run}},
	{name: "sql", rows: million, shape: freight, from: fromSQL, steps: []step{run}},
	{name: "structs", rows: million, shape: freight, from: fromStructs, steps: []step{run}},
	{name: "totals", rows: million, shape: freight, from: fromOrg, steps: []step{get, profile, dryRun, run, verifyTotals}, adjust: func(c *sfmove.Config) {
		c.Objects[1].Checks.Totals = []verify.Total{{Sum: "Postage__c"}, {Sum: "Postage__c", By: []string{"Zone__c", "Sent__c"}}}
	}},
	{name: "children", rows: million, shape: freight, from: fromOrg, steps: []step{run}, adjust: func(c *sfmove.Config) {
		c.Objects[0].Where, c.Objects[1].Scope = "Zone__c != 'Z0'", extract.ChildrenOf(depot)
	}, leaves: func(s sheet, n int) bool {
		return s.object == depot && n%10 == 0 || s.object == parcel && strings.HasSuffix(s.columns[0].value(n), "0")
	}},
	{name: "csv-children", rows: million, shape: freight, from: fromCSV, steps: []step{run}, adjust: func(c *sfmove.Config) {
		c.Objects[1].Scope = extract.ChildrenOf(depot)
	}},
	{name: "keyless", rows: million, shape: freight, from: fromOrg, steps: []step{run, rerun}, adjust: func(c *sfmove.Config) { c.ExternalID = "" }},
	{name: "natural-key", rows: million, shape: freight, from: fromOrg, steps: []step{run, newStage}, adjust: func(c *sfmove.Config) {
		c.ExternalID, c.Objects[0].MatchBy, c.Objects[1].MatchBy = "", []string{"Name"}, []string{depot, "Name"}
	}},
	{name: "masked", rows: million, shape: freight, from: fromOrg, steps: []step{run}, adjust: func(c *sfmove.Config) {
		c.Masking = mask.Personal(secret, mask.Field(parcel+".Tracking__c", mask.Format), mask.Field(parcel+".Recipient__c", mask.LastName),
			mask.Field(parcel+".Sent__c", mask.Date))
	}, masked: []string{"Zone__c", "Town__c", "Street__c", "Note__c", "Tracking__c", "Recipient__c", "Sent__c", "Email__c", "Phone__c"}},
	{name: "encrypted", rows: million, shape: freight, from: fromOrg, steps: []step{run}, stageKey: secret},
	{name: "failing", rows: million, shape: freight, from: fromOrg, steps: []step{run, writeReport}, refuses: true, leaves: func(s sheet, n int) bool {
		return s.object == parcel && n%9 == 0
	}},
	{name: "200-objects", rows: million, shape: manyObjects, from: fromOrg, steps: []step{run, undo}},
	{name: "one-parent", rows: million, shape: oneParent, from: fromOrg, steps: []step{run, undo}},
	{name: "chain", rows: 100_000, shape: chain, from: fromOrg, steps: []step{run, undo}},
	{name: "500-columns", rows: 100_000, shape: wide, from: fromOrg, steps: []step{run, rerun, undo}},
	{name: "30KB-texts", rows: 100_000, shape: longTexts, from: fromOrg, steps: []step{run, rerun, undo}},
}

// scene is a path at one size. Only the test's process has the orgs.
type scene struct {
	path

	sheets         []sheet
	dir            string
	source, target *orgtest.Org
}

func TestPaths(t *testing.T) {
	if *pathsFlag == "" {
		t.Skip("takes many minutes: run make bench-paths")
	}
	debug.SetMemoryLimit(orgsMemory)
	const line = "%-22s %9v %8v %8v %9v %9v  %s\n"
	fmt.Printf(line, "Path", "Rows", "Wall s", "CPU s", "Peak MiB", "Requests", "Result")
	found := false
	for _, p := range paths {
		for len(p.steps) > 0 && !matches(t, *pathsFlag, p.name+"/"+p.steps[len(p.steps)-1].name) {
			p.steps = p.steps[:len(p.steps)-1]
		}
		if p.rows = cmp.Or(*rowsFlag, p.rows); len(p.steps) == 0 {
			continue
		}
		found = true
		p.walk(t, func(name string, o outcome, right bool) {
			fmt.Printf(line, name, p.rows, fmt.Sprintf("%.2f", o.Wall.Seconds()), fmt.Sprintf("%.2f", o.CPU.Seconds()), int(o.PeakMiB), o.requests,
				map[bool]string{true: "right", false: "WRONG"}[right])
		})
	}
	require.True(t, found, "no path matches %q", *pathsFlag)
	fmt.Println("\nEvery figure comes from the fake org.")
}

func TestEachPathAtATinySize(t *testing.T) {
	for _, p := range paths {
		if p.rows = 40; p.name != "200-objects" { // which has no tiny size
			p.walk(t, func(string, outcome, bool) {})
		}
	}
}

// walk measures and checks each step, up to the first that goes wrong.
func (p path) walk(t *testing.T, done func(name string, o outcome, right bool)) {
	t.Run(p.name, func(t *testing.T) {
		s := &scene{path: p, sheets: p.shape(p.rows), dir: t.TempDir()}
		p.from.fill(t, s)
		s.target = orgtest.Start(t, orgtest.Options{Seed: 1, Objects: schemaOf(s.sheets), ExternalID: fixture.Key})
		orgs := []*orgtest.Org{s.target}
		if s.source != nil {
			orgs = append(orgs, s.source)
		}
		if p.refuses {
			s.target.Before(parcel, s.refuse)
		}
		for _, step := range p.steps {
			var profiles string
			if *profilesFlag != "" {
				profiles = filepath.Join(*profilesFlag, p.name+"-"+step.name)
			}
			o := measure(t, fixture.Command(t, s.source, s.target, p.name, step.name, strconv.Itoa(p.rows), s.dir, profiles), orgs...)
			if assert.Empty(t, o.faults) {
				step.check(t, s, o)
			}
			if done(p.name+"/"+step.name, o, !t.Failed()); t.Failed() {
				return
			}
		}
	})
}

// refuse is a validation rule whose message differs from row to row.
func (s *scene) refuse(c *orgtest.Change) error {
	if s.leaves(s.sheets[1], rowNumber(c.New["Name"])) {
		return fmt.Errorf("no round in zone %s reaches %s", c.New["Zone__c"], c.New["Street__c"])
	}
	return nil
}
