package bulk

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/internal/csv"
	"github.com/sfmove/sfmove/internal/plural"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// Result is what became of one row of a job. The row was saved if Err is nil
// and Unprocessed is false.
type Result struct {
	org.Result

	// Unprocessed says that the job ended before it reached the row.
	Unprocessed bool
	// Record is the org's echo of the row, with no Key. Numbers and dates may be
	// respelt, and a null may come back absent.
	Record sobject.Record
}

// Results yields what became of each row of a job that has ended: the saved
// ones, the failed ones, then the unprocessed ones. Results may be kept, and
// each walk downloads them again. A download that breaks is resumed without
// repeating or losing a row.
//
// If echo names fields, [Result.Record] has only those, which is quicker and keeps
// less memory. One that the org does not echo is absent.
//
// An error ends the sequence. It matches [org.ErrOutcomeUnknown] if the results
// do not add up to the job's counts. An org that runs out of batches can leave
// rows out of both, so check the results against what was sent.
func (j *Job) Results(ctx context.Context, echo ...string) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		err := j.results(ctx, echo, func(r Result) bool { return yield(r, nil) })
		if err != nil && !errors.Is(err, errStopped) {
			yield(Result{}, j.remote().wrap("read the results of", err))
		}
	}
}

func (j *Job) results(ctx context.Context, echo []string, yield func(Result) bool) error {
	status, err := j.Status(ctx)
	if err != nil {
		return err
	}
	if !status.State.Terminal() {
		return fmt.Errorf("it is still %s", status.State)
	}
	// Only the counts of a complete job are final.
	complete := status.State == JobComplete
	allProcessed := status.Processed > 0 && status.Processed == j.uploaded.Load()
	files := []resultFile{
		{name: "successfulResults", atLeast: status.Processed - status.Failed, empty: status.Processed == status.Failed},
		{name: "failedResults", atLeast: status.Failed, empty: status.Failed == 0},
		{name: unprocessedFile, empty: allProcessed},
	}

	var gaps []error
	for _, file := range files {
		if complete && file.empty {
			continue
		}
		file.seed = maphash.MakeSeed()
		err := j.remote().download(ctx, file.name, func(_ http.Header, body io.Reader) error { return file.read(body, echo, yield) })
		if errors.As(err, new(damagedError)) {
			gaps = append(gaps, fmt.Errorf("%s: %w", file.name, err)) // the other files are still of use
		} else if err != nil {
			return err
		}
	}
	if !complete {
		after, err := j.Status(ctx)
		if err != nil {
			return err
		}
		if after != status {
			gaps = append(gaps, errors.New("the org processed more rows meanwhile, so read them again"))
		}
	}
	if len(gaps) > 0 {
		return fmt.Errorf("%w: %w", org.ErrOutcomeUnknown, errors.Join(gaps...))
	}
	return nil
}

const unprocessedFile = "unprocessedrecords"

// resultFile is one of a job's three files of results.
type resultFile struct {
	name    string
	atLeast int64 // rows, by the job's counts
	empty   bool  // by the job's counts

	// The org promises no order, even between two downloads of one file, so the
	// rows already yielded are known by their hashes.
	seed    maphash.Seed
	yielded []uint64
}

func (f *resultFile) read(body io.Reader, echo []string, yield func(Result) bool) error {
	skip := make(map[uint64]int, len(f.yielded))
	for _, sum := range f.yielded {
		skip[sum]++
	}
	var columns *resultColumns
	for rows := csv.NewReader(body); ; {
		err := rows.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		switch {
		case err != nil:
			return asDamage(err)
		case columns == nil:
			if columns, err = parseResultHeader(rows.Cells(), echo, f.name != unprocessedFile); err != nil {
				return err
			}
			continue
		case rows.Len() != columns.width:
			return raggedRow(rows, columns.width)
		}
		sum := rows.Hash(f.seed)
		if skip[sum] > 0 {
			skip[sum]--
			continue
		}
		f.yielded = append(f.yielded, sum)
		if !yield(columns.result(rows)) {
			return errStopped
		}
	}
	if n := int64(len(f.yielded)); n < f.atLeast {
		return damaged("%s, and the job counts %d", plural.Of(n, "row"), f.atLeast)
	}
	return nil
}

// asDamage marks CSV that stops making sense as worth fetching again.
func asDamage(err error) error {
	if errors.As(err, new(*csv.SyntaxError)) {
		return damagedError{err}
	}
	return err
}

// resultColumns says where things are in a row of results.
type resultColumns struct {
	width                int
	id, created, failure int // -1 if missing
	echo                 *sobject.Layout
	echoed               []int // the column of each of echo's fields
}

func parseResultHeader(names, echo []string, processed bool) (*resultColumns, error) {
	c, own := &resultColumns{width: len(names)}, names[:0]
	if processed {
		own = names[:min(2, len(names))]
	}
	c.id, c.created, c.failure = slices.Index(own, "sf__Id"), slices.Index(own, "sf__Created"), slices.Index(own, "sf__Error")
	if processed && (c.id < 0 || c.created < 0 && c.failure < 0) {
		return nil, damaged("the header is not that of Bulk results")
	}
	sent, err := sobject.NewLayout(names[len(own):]...)
	if err != nil {
		return nil, err
	}
	if len(echo) == 0 {
		echo = sent.Names()
	}
	// A job that was aborted before its upload echoes no field at all.
	echo = slices.DeleteFunc(slices.Clone(echo), func(name string) bool { return sent.Index(name) < 0 })
	for _, name := range echo {
		c.echoed = append(c.echoed, len(own)+sent.Index(name))
	}
	c.echo, err = sobject.NewLayout(echo...)
	return c, err
}

func (c *resultColumns) result(row *csv.Reader) Result {
	values := make([]sobject.Value, len(c.echoed))
	for i, cell := range row.Pick(c.echoed) {
		if cell == nullCell {
			values[i] = sobject.Null()
		} else if cell != "" {
			values[i] = sobject.Text(cell)
		}
	}
	r := Result{Record: c.echo.Record("", values), Unprocessed: c.id < 0}
	if c.id >= 0 {
		r.ID = sobject.ID(row.Cell(c.id))
	}
	if c.created >= 0 {
		r.Created = isTrue(string(row.Cell(c.created)))
	}
	if c.failure >= 0 {
		r.Err = parseRowError(string(row.Cell(c.failure)))
	}
	return r
}

func isTrue(cell string) bool { return strings.EqualFold(cell, "true") }

// parseRowError reads "CODE:message:Field --". The message can hold colons.
func parseRowError(text string) *org.RowError {
	code, message := cutCode(text)
	e := &org.RowError{Code: code, Message: message}
	if code == "" {
		e.Code = "UNKNOWN_EXCEPTION"
	}
	body, ended := strings.CutSuffix(message, "--")
	if said, names, found := strings.CutLast(body, ":"); ended && found {
		fields := strings.Fields(strings.ReplaceAll(names, ",", " "))
		if !slices.ContainsFunc(fields, func(name string) bool { return org.CheckName(name) != nil }) {
			e.Message, e.Fields = said, append(e.Fields, fields...)
		}
	}
	return e
}
