package extract_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/org/orgtest"
)

// wideShop has rows of an object with more fields, whose names have 38
// characters. Tasks are archived.
func wideShop(t *testing.T, object string, fields, rows int, more ...orgtest.Field) (*shop, orgtest.Row) {
	wide, values := orgtest.Object{Name: object, Fields: more}, orgtest.Row{}
	for i := range fields {
		name := fmt.Sprintf("Measurement_taken_at_the_station%03d__c", i)
		wide.Fields, values[name] = append(wide.Fields, orgtest.Text(name, 10)), strconv.Itoa(i)
	}
	if object == "Task" {
		values["Status"], values["ActivityDate"] = "Completed", "2011-01-01"
	}
	s := newShop(t, 0, wide)
	for range rows {
		s.ids = append(s.ids, s.MustInsert(object, values))
	}
	return s, values
}

func (s *shop) requireWhole(t *testing.T, q extract.Query, values orgtest.Row, ids ...string) {
	t.Helper()
	for _, r := range s.requireRows(t, q, ids...) {
		for name, want := range values {
			require.Equal(t, text(want), r.Get(name))
		}
	}
}

func TestMoreFieldsThanAURLCanNameArriveWhole(t *testing.T) {
	for _, object := range []string{part, "Task"} {
		t.Run(object, func(t *testing.T) {
			s, values := wideShop(t, object, 700, 3)
			all := extract.Query{Object: object}
			s.requireWhole(t, all, values, s.ids...)
			s.requireWhole(t, extract.Query{Object: object, In: extract.OneOf("Id", s.ids[:2]...)}, values, s.ids[:2]...)
			assert.Zero(t, s.Stats().QueryJobs)

			s.source.BulkRows = 1
			s.requireWhole(t, all, values, s.ids...)
			s.RefuseBulkQuery(object)
			s.requireWhole(t, all, values, s.ids...)
			assert.Equal(t, 1, s.Stats().QueryJobs)
		})
	}
}

func TestAQueryTooComplicatedIsReadAFewFieldsAtATime(t *testing.T) {
	for _, object := range []string{part, "Task"} {
		s, values := wideShop(t, object, 100, 3)
		s.Inject(refusing("", "QUERY_TOO_COMPLICATED", func(text string) bool { return strings.Count(text, "Measurement") > 30 }))
		for _, s.source.BulkRows = range []int{100, 1} {
			s.requireWhole(t, extract.Query{Object: object}, values, s.ids...)
		}
	}
}

func TestARowDeletedBetweenFetchesIsNotHalfRead(t *testing.T) {
	s, values := wideShop(t, "Task", 700, 3)
	var once sync.Once
	s.Observe(func(r orgtest.Request) {
		if strings.Contains(r.URI, "station699") {
			once.Do(func() { assert.NoError(t, s.Delete(s.ids[0])) })
		}
	})
	s.requireWhole(t, extract.Query{Object: "Task"}, values, s.ids[1:]...)
}

func TestLongWideRowsAreFetchedAFewAtATimeOrStreamed(t *testing.T) {
	var texts []orgtest.Field
	for i := range 12 {
		texts = append(texts, orgtest.LongText(fmt.Sprintf("Long%d__c", i), 131_072))
	}
	s, values := wideShop(t, part, 400, 120, texts...)
	s.requireWhole(t, extract.Query{Object: part, In: extract.OneOf("Id", s.ids[:20]...)}, values, s.ids[:20]...)
	assert.Equal(t, 4, s.Stats().Requests[orgtest.Retrieve], "five rows could hold 8 MB")
	s.requireWhole(t, everyPart, values, s.ids...)
	assert.Equal(t, 4, s.Stats().Requests[orgtest.Retrieve])
	assert.Equal(t, 1, s.Stats().QueryJobs)
}
