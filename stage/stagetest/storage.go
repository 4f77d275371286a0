package stagetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/internal/staging"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/sobject"
)

// part is one object of a stage, as one process sees it.
type part struct {
	*world
	db      *staging.DB
	journal *staging.Journal
	table   *staging.Table
}

func (w *world) part(object string) part {
	db := w.engine()
	journal, err := db.Journal(w.Context(), "source", []string{object})
	require.NoError(w, err)
	table, err := journal.Table(object)
	require.NoError(w, err)
	return part{w, db, journal, table}
}

// start begins a Get and a Map of some fields, and returns the unit that this adds.
func (p part) start(fields ...string) (staging.Unit, *sobject.Layout) {
	require.NoError(p, p.table.StartGet(p.Context(), 1, "get", fields, time.Time{}, time.Time{}))
	require.NoError(p, p.table.StartMap(p.Context(), "map", fields, nil))
	units, err := p.journal.Units(p.Context(), 0)
	require.NoError(p, err)
	layout, err := sobject.NewLayout(fields...)
	require.NoError(p, err)
	return units[len(units)-1], layout
}

// add stages records, mapped as they are.
func (p part) add(ctx context.Context, u staging.Unit, records ...sobject.Record) error {
	mapped := make([]staging.Mapped, len(records))
	for i, r := range records {
		mapped[i] = staging.Mapped{Key: r.Key, Record: r, Size: 1}
	}
	return p.addPage(ctx, u, staging.Got{Records: records, Mapped: mapped})
}

func (p part) addPage(ctx context.Context, u staging.Unit, page staging.Got) error {
	read := func(context.Context) iter.Seq2[staging.Got, error] {
		return func(yield func(staging.Got, error) bool) { yield(page, nil) }
	}
	return p.table.AddPages(ctx, u, read, func(staging.Got) {})
}

// requireHolds checks the rows, and the lineage of each, through another connection.
func (p part) requireHolds(records ...sobject.Record) {
	p.Helper()
	table := p.part(p.table.Name()).table
	got := p.collect(table.Rows(p.Context()))
	require.Len(p, got, len(records))
	for i, want := range records {
		found, err := table.Lineage(p.Context(), want.Key)
		require.NoError(p, err)
		require.Len(p, found, 1, "%q", want.Key)
		for _, r := range []sobject.Record{got[i], found[0].Source, found[0].Mapped} {
			require.Equal(p, want.Key, r.Key)
			require.Equal(p, want.Values(), r.Values())
		}
	}
}

func record(layout *sobject.Layout, key string, value func(i int) string) sobject.Record {
	values := make([]sobject.Value, layout.Len())
	for i := range values {
		values[i] = sobject.Text(value(i))
	}
	return layout.Record(key, values)
}

func distinct(int) string { return rand.Text() }

// mapIDs gives each key a target ID, and checks that each finds its own.
func (p part) mapIDs(keys []string) {
	p.Helper()
	want := map[string]sobject.ID{}
	var entries []load.Entry
	for i, key := range keys {
		want[key] = sobject.ID(fmt.Sprintf("001%015d", i))
		entries = append(entries, load.Entry{Key: key, ID: want[key], Outcome: load.Created})
	}
	require.NoError(p, p.journal.Commit(p.Context(), p.table.Name(), entries, nil))
	got, err := p.journal.Get(p.Context(), p.table.Name(), keys)
	require.NoError(p, err)
	assert.Equal(p, want, got)
}

func oddText(w *world) {
	odd := []string{
		"a\x00b", "a\x00c", "\x00", "\xff\xfe", "caf\xe9", "\xed\xa0\x80", "\U0010ff00", "\U0010ffff\xf4", "\ufffd", "😀", `'; DROP TABLE units; --`,
		`"`, "{ids}", "{a,b}", "?", "$1", `\N`, `\.`, `\`, "NULL", "x\r\ny\t", " ",
	}
	p := w.part("Odd")
	u, layout := p.start("Text", "Null", "Absent")
	var records []sobject.Record
	for _, text := range odd {
		records = append(records, layout.Record(text, []sobject.Value{sobject.Text(text), sobject.Null(), {}}))
	}
	require.NoError(w, p.add(w.Context(), u, records...))
	p.requireHolds(records...)
	p.mapIDs(odd)

	entries, err := p.journal.Entries(w.Context(), "Odd", odd)
	require.NoError(w, err)
	for i := range entries {
		entries[i].Reason = odd[i]
	}
	require.NoError(w, p.journal.Commit(w.Context(), "Odd", append([]load.Entry{{Slot: entries[0].Slot, Key: odd[0]}}, entries...), nil))
	for i, result := range w.collect(p.table.Results(w.Context())) {
		assert.Equal(w, []string{odd[i], odd[i]}, []string{result.Key, result.Reason})
	}
	require.NoError(w, p.journal.Want(w.Context(), "Odd", odd))
	wanted, err := p.table.TakeWanted(w.Context(), len(odd))
	require.NoError(w, err)
	assert.ElementsMatch(w, odd, wanted)
}

func binaryKeys(w *world) {
	keys := []string{"001a0000000000b", "001A0000000000b", "001a0000000000B", "a", "a ", "B", "_", "é", "e\u0301", "a#1", "a#Z", "a!", "a$"}
	p := w.part("Keys")
	p.mapIDs(keys)
	assert.Equal(w, slices.Sorted(slices.Values(keys)), w.query("SELECT key FROM ids_Keys ORDER BY key"))
	found, err := p.table.Lineage(w.Context(), "a")
	require.NoError(w, err)
	require.Len(w, found, 3)
	assert.Equal(w, []string{"a", "a#1", "a#Z"}, []string{found[0].Key, found[1].Key, found[2].Key})
}

func longNames(w *world) {
	long, accented := strings.Repeat("Namespace__Long", 6), strings.Repeat("é", 40)
	fields := []string{long + "A__c", long + "B__c", accented + "1", accented + "2", "xmin", "select", `a"b`, "it's", "{row}", "why?", "-- INTEGER;", `"0"`, "$1"}
	records := map[string]sobject.Record{}
	for _, object := range []string{long + "A__c", long + "B__c", `"odd" {ids}?; --`} {
		p := w.part(object)
		u, layout := p.start(fields...)
		records[object] = record(layout, "key", distinct)
		require.NoError(w, p.add(w.Context(), u, records[object]))
		require.NoError(w, p.table.StartDryRun(w.Context()))
		require.NoError(w, p.db.Close())
	}
	for object, r := range records {
		p := w.part(object)
		p.requireHolds(r)
		dry, err := p.table.HasDryRun(w.Context())
		require.NoError(w, err)
		assert.True(w, dry)
	}
}

func manyFields(n int) (fields []string) {
	for i := range n {
		fields = append(fields, fmt.Sprintf("Field%d__c", i))
	}
	return fields
}

func wideObject(w *world) {
	p := w.part("Wide")
	for _, width := range []int{900, 280, 900} {
		u, layout := p.start(manyFields(width)...)
		// Values of up to 23 bytes are too short for PostgreSQL to move out of a row.
		records := []sobject.Record{
			record(layout, "short", func(int) string { return rand.Text()[:23] }),
			record(layout, "long", func(i int) string { return strings.Repeat(rand.Text(), 1+i%200) }),
		}
		require.NoError(w, p.add(w.Context(), u, records...))
		p.requireHolds(records...)
		assert.Equal(w, []string{records[0].Values()[width-1].Text()}, w.query(fmt.Sprintf("SELECT Field%d__c FROM src_Wide WHERE _key = 'short'", width-1)))

		require.NoError(w, p.table.ResumeGet(w.Context()))
		require.NoError(w, p.add(w.Context(), u, records[1]))
		p.requireHolds(records[1])
	}
	require.NoError(w, p.db.Purge(w.Context()))
	for _, table := range []string{"src_Wide", `"src_wide part 1"`, `"tgt_wide part 4"`} {
		_, err := w.Query("SELECT * FROM " + table)
		assert.Error(w, err, table)
	}
}

func tooWide(w *world) {
	err := w.part("Wide").table.StartGet(w.Context(), 1, "get", manyFields(2001), time.Time{}, time.Time{})
	require.ErrorContains(w, err, "2001 fields, and this stage takes up to")
}

// manyRows has enough for a stage to drop its indexes, and to sort on a connection of its own.
func manyRows(w *world) {
	const rows, parents = 12_000, 3
	p := w.part("Many")
	u, layout := p.start("Name")
	var page staging.Got
	for n := range rows {
		r := record(layout, strconv.Itoa(n), distinct)
		place := load.Placement{Size: 1, Lock: strconv.Itoa(n % parents)}
		page.Records, page.Mapped = append(page.Records, r), append(page.Mapped, staging.Mapped{Key: r.Key, Record: r, Placement: place})
	}
	require.NoError(w, p.addPage(w.Context(), u, page))
	pending, err := p.table.Reopen(w.Context(), true)
	require.NoError(w, err)
	_, err = p.table.Cut(w.Context(), u, staging.CutOptions{Pending: pending, Rows: func(int64) int { return rows/parents + 10 }})
	require.NoError(w, err)
	units, err := p.journal.Units(w.Context(), 0)
	require.NoError(w, err)
	require.Len(w, units, parents)
	for parent, u := range units {
		batch, err := p.table.Batch(w.Context(), u, layout)
		require.NoError(w, err)
		require.Len(w, batch, rows/parents)
		for i, row := range batch {
			require.Equal(w, page.Records[i*parents+parent].Values(), row.Record.Values())
		}
	}
}

func manyWriters(w *world) {
	u, layout := w.part("Busy").start("Name")
	var group sync.WaitGroup
	for range 4 {
		p := w.part("Busy")
		group.Go(func() {
			for range 20 {
				assert.NoError(w, p.add(w.Context(), u, record(layout, rand.Text(), distinct), record(layout, rand.Text(), distinct)))
			}
		})
	}
	group.Wait()
	assert.Equal(w, []string{"160|160"}, w.query("SELECT count(DISTINCT _key), max(_row) FROM src_Busy"))
}

func rollback(w *world) {
	db := w.engine()
	layout, err := sobject.NewLayout("Name")
	require.NoError(w, err)
	save := func(ctx context.Context, key string, end func() error) error {
		return db.SaveReference(ctx, "Kept", layout.Names(), func(yield func(sobject.Record, error) bool) {
			_ = yield(record(layout, key, distinct), nil) && yield(record(layout, key, distinct), end())
		})
	}
	require.NoError(w, save(w.Context(), "first", func() error { return nil }))
	broken := errors.New("the source broke")
	require.ErrorIs(w, save(w.Context(), "second", func() error { return broken }), broken)
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	require.ErrorIs(w, save(ctx, "third", func() error { cancel(); return nil }), context.Canceled)
	assert.Equal(w, []string{"first"}, w.query("SELECT DISTINCT _key FROM ref_Kept"))
	require.NoError(w, save(w.Context(), "fourth", func() error { return nil }))
}
