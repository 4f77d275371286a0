package trigger_test

import (
	"context"
	"iter"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/stage"
	"github.com/sfmove/sfmove/transform"
	"github.com/sfmove/sfmove/trigger"
)

func TestEachTypeGivesALiteralAndRefusesTheRest(t *testing.T) {
	for _, tc := range []struct {
		param         *trigger.Param
		json, literal string
		bad           []string
	}{
		{trigger.Text("p", "", 4), `"é'?\\"`, `'é\'?\\'`, []string{"abcde", "a\nb", "\x00", "\xff"}},
		{trigger.Choice("p", "", "A", "B"), `"B"`, `'B'`, []string{"b"}},
		{trigger.Int("p", "", -5, 5), `-5`, `-5`, []string{"6", "1.5", "1e999999999", "NaN"}},
		{trigger.Bool("p", ""), `true`, `true`, []string{"maybe"}},
		{trigger.Date("p", ""), `"2026-03-31"`, `2026-03-31`, []string{"2026-02-30", "TODAY"}},
		{trigger.DateTime("p", ""), `"2026-03-31T09:00:00+02:00"`, `2026-03-31T07:00:00Z`, []string{"2026-03-31T09:00:00"}},
		{trigger.ID("p", ""), `"001000000000001"`, `'001000000000001AAA'`, []string{"00100000000000'"}},
	} {
		var where string
		s := newSite(t, func(_ context.Context, run *trigger.Run) (_ *sfmove.Result, err error) {
			where, err = run.Where(`A != 'it\'s ?' AND B = ?`, tc.param)
			return nil, err
		}, tc.param)
		for _, bad := range append(tc.bad, "", " ", "1 OR Id != null") {
			assert.Equal(t, 400, s.send("POST", "/runs", "p="+url.QueryEscape(bad)).Code, "%q", bad)
		}
		s.await(s.start(`{"p":` + tc.json + `}`))
		assert.Equal(t, `A != 'it\'s ?' AND B = `+tc.literal, where)
	}
}

func TestWhereRefusesConditionsThatCouldBeWidened(t *testing.T) {
	p := trigger.Text("p", "", 9)
	s := newSite(t, func(_ context.Context, run *trigger.Run) (*sfmove.Result, error) {
		fault := func(_ string, err error) error { return err }
		assert.ErrorContains(t, fault(run.Where("Name = '?'", p)), "0 marks outside quotes for 1")
		assert.ErrorContains(t, fault(run.Where("Name = ? OR Site = ?", p)), "2 marks")
		assert.ErrorContains(t, fault(run.Where("Name = '?", p)), "not closed")
		assert.ErrorContains(t, fault(run.Where("Name like ?", p)), "cannot follow LIKE")
		assert.ErrorContains(t, fault(run.Where("Name = ?", trigger.Text("p", "", 9))), "not in Options.Params")
		return nil, nil
	}, p)
	assert.Equal(t, trigger.Succeeded, s.await(s.start("p=a")).State)
}

// copying returns a job that copies the accounts of one name.
func copying(t *testing.T, source extract.Source, to *orgtest.Org, name *trigger.Param) trigger.Job {
	db := must(stage.Open(t.Context(), filepath.Join(t.TempDir(), "stage.db"), stage.Options{}))
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return func(ctx context.Context, run *trigger.Run) (*sfmove.Result, error) {
		return must(sfmove.New(source, must(to.Connect(ctx)), sfmove.Config{
			Stage: db, Masking: transform.Unmasked, Progress: run.Progress,
			Objects: []sfmove.Object{{Name: "Account", Where: must(run.Where("Name = ?", name))}},
		})).Run(ctx)
	}
}

// The second run joins the unfinished first one in the stage, and must not load that one's rows.
func TestARunAfterACancelledOneKeepsToItsOwnParameters(t *testing.T) {
	from, to := orgtest.Start(t, orgtest.Options{}), orgtest.Start(t, orgtest.Options{})
	from.MustInsert("Account", orgtest.Row{"Name": "Oak"})
	from.MustInsert("Account", orgtest.Row{"Name": "Elm"})
	name := trigger.Text("name", "Name", 80)
	source := stalling{extract.Org(must(from.Connect(t.Context()))), make(chan struct{})}
	s := newSite(t, copying(t, source, to, name), name)
	first := s.start("name=Oak")
	<-source.read
	s.status(202, "POST", first+"/cancel", "")
	require.Equal(t, trigger.Cancelled, s.await(first).State, s.log.String())

	require.Equal(t, trigger.Succeeded, s.await(s.start("name=Elm")).State, s.log.String())
	require.Equal(t, 1, to.Count("Account"))
	assert.Equal(t, "Elm", to.Rows("Account")[0]["Name"])
}

// stalling is a source that, having given the row Oak, waits to be cancelled.
type stalling struct {
	extract.Source
	read chan struct{}
}

func (s stalling) Read(ctx context.Context, q extract.Query, c extract.Chunk) iter.Seq2[sobject.Record, error] {
	return func(yield func(sobject.Record, error) bool) {
		for row, err := range s.Source.Read(ctx, q, c) {
			if !yield(row, err) {
				return
			}
		}
		if strings.Contains(q.Where, "Oak") {
			close(s.read)
			<-ctx.Done()
			yield(sobject.Record{}, ctx.Err())
		}
	}
}

func TestHostileTextMatchesOnlyItself(t *testing.T) {
	from, to := orgtest.Start(t, orgtest.Options{}), orgtest.Start(t, orgtest.Options{})
	from.MustInsert("Account", orgtest.Row{"Name": "Private"})
	name := trigger.Text("name", "Name", 80)
	s := newSite(t, copying(t, extract.Org(must(from.Connect(t.Context()))), to, name), name)
	hostile := []string{`x' OR Name != '`, `x\' OR Name != null OR Name = \'`, `x') OR (Name != 'y`, `\`, `%`, `null`, `\u0027 OR Name != \u0027`, `$1 ? "`}
	for _, text := range hostile {
		from.MustInsert("Account", orgtest.Row{"Name": text})
	}
	for _, text := range hostile {
		status := s.await(s.start("name=" + url.QueryEscape(text)))
		require.Equal(t, trigger.Succeeded, status.State, s.log.String())
		assert.Equal(t, []trigger.ObjectSummary{{Name: "Account", Extracted: 1, Created: 1}}, status.Result.Objects)
	}
	var copied []string
	for _, row := range to.Rows("Account") {
		copied = append(copied, row["Name"])
	}
	assert.ElementsMatch(t, hostile, copied)
}
