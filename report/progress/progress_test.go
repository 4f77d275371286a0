package progress

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"

	"github.com/sfmove/sfmove"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(b)
}

// after lets time pass, and returns what was written since the last call.
func (o *output) after(d time.Duration) string {
	synctest.Sleep(d)
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.text.Reset()
	return o.text.String()
}

func put(object string, done, total int64) sfmove.Progress {
	return sfmove.Progress{Object: object, Activity: sfmove.Putting, Done: done, Total: total}
}

func TestLinesAreThrottledAndGiveRateAndTimeLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out output
		d := New(&out)
		assert.Empty(t, out.after(time.Minute))
		for done := range int64(1001) {
			d.Update(put("Account", done, 10_000))
		}
		assert.Equal(t, "steps: 0 of 1 done so far\nput Account: 1,000 of 10,000, 100/s, 1m30s left\n", out.after(linesEvery))

		d.Update(put("Account", 10_000, 10_000))
		assert.Equal(t, "steps: 1 of 1 done so far\n", out.after(linesEvery))
		d.Update(put("Account", 10_000, 20_000))
		d.Update(put("Account", 10_005, 20_000))
		assert.Contains(t, out.after(linesEvery), "10,005 of 20,000, 0.5/s, 5h33m left", "a total that grows")

		d.Close()
		d.Close()
		d.Update(put("Account", 10_006, 20_000))
		assert.Equal(t, "put: 10,005 of 20,000 rows\n", out.after(time.Minute))
	})
}

func TestALongNameKeepsBothEnds(t *testing.T) {
	assert.Equal(t, "put Prog…t_17__c", fit("put Program_Engagement_17__c", 16))
}

func TestTheRateForgetsASlowStart(t *testing.T) {
	var b board
	now := time.Now()
	b.update(put("Account", 0, 9000), now)
	now = now.Add(time.Hour)
	for done := int64(100); done <= 7000; done += 100 {
		now = now.Add(time.Second)
		b.update(put("Account", done, 9000), now)
	}
	assert.Equal(t, "7,000 of 9,000, 100/s, 20s left", b.rows(now)[1].figures)
}

func TestBarsOfManyObjectsAreFewAndLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out output
		d := start(&bars{out: &out}, barsEvery)
		frame := func() string { out.after(5 * barsEvery); return out.after(barsEvery) }
		for n := range 200 {
			d.Update(put(fmt.Sprint("Object", n), 0, 10))
		}
		d.Update(put("Object150", 5, 10))
		shown := frame()
		assert.Equal(t, 1+mostRows, strings.Count(shown, "\n"))
		assert.Regexp(t, `\n\rput Object150 +\[=+>-+\] 5 of 10, .* left`, shown)

		for n := range 199 {
			d.Update(put(fmt.Sprint("Object", n), 10, 10))
		}
		assert.Regexp(t, `^\rsteps .* 199 of 200 .*\n\rput Object199 .*\n$`, frame())

		_, _ = io.WriteString(d, "a last word\n")
		d.Close()
		last := out.after(0)
		assert.Contains(t, last, "a last word\n")
		assert.True(t, strings.HasSuffix(last, "put: 1,990 of 2,000 rows\n"), last)
	})
}

func TestUpdateDoesNotWaitForAStuckWriterNorCloseForABrokenOne(t *testing.T) {
	for _, newScreen := range []func(io.Writer) screen{
		func(w io.Writer) screen { return lines{w} },
		func(w io.Writer) screen { return &bars{out: w} },
	} {
		r, w := io.Pipe()
		d := start(newScreen(w), time.Millisecond)
		d.Update(put("Account", 0, 1000))
		_, err := r.Read(make([]byte, 1)) // the rest of that write is stuck
		assert.NoError(t, err)
		for done := range int64(1000) {
			d.Update(put("Account", done, 1000))
		}
		assert.NoError(t, r.Close())
		d.Close()
		assert.Equal(t, "put: 999 of 1,000 rows\n", d.board.summary())
	}
}
