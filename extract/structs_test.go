package extract_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/sobject"
)

func ExampleStructs() {
	type person struct {
		Number  int       `sf:",key"`
		Surname string    `sf:"LastName"`
		Born    time.Time `sf:"Birthdate,date"`
		Boss    *int      `sf:"ReportsToId"`
	}
	source, err := extract.Structs("payroll", extract.Slice("Contact", []person{
		{Number: 1, Surname: "Tollan", Born: time.Date(1980, 2, 29, 0, 0, 0, 0, time.Local)},
		{Number: 2, Surname: "Brisk", Boss: new(1)},
	}))
	if err != nil {
		log.Fatal(err)
	}
	for r, err := range extract.Rows(context.Background(), source, extract.Query{Object: "Contact"}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.Key, r.Get("LastName"), r.Get("Birthdate"), r.Get("ReportsToId"))
	}
	// Output:
	// 1 "Tollan" "1980-02-29" null
	// 2 "Brisk" null "1"
}

type branch struct {
	Code string `sf:",key"`
	City string
}

func branches(t *testing.T, rows iter.Seq2[branch, error]) *extract.StructSource {
	s, err := extract.Structs("app", extract.Seq("Shop", func(context.Context) iter.Seq2[branch, error] { return rows }))
	require.NoError(t, err)
	return s
}

func TestStructsAreSelectedByValueOrKey(t *testing.T) {
	s, err := extract.Structs("app", extract.Slice("Shop", []branch{{"a", "Oslo"}, {"A", "OSLO"}, {"", "Oslo"}, {"b", "Bergen"}}))
	require.NoError(t, err)
	q := extract.Query{Object: "shop", Fields: []string{"id"}, In: extract.OneOf("City", "oslo")}
	assert.Equal(t, []string{"", "A", "a"}, sortedKeys(collect(t, extract.Rows(t.Context(), s, q))))
	n, err := s.Count(t.Context(), q)
	require.NoError(t, err)
	assert.EqualValues(t, 3, n)

	q.In = extract.OneOf("Id", "A")
	found := collect(t, extract.Rows(t.Context(), s, q))
	require.Len(t, found, 1)
	assert.Equal(t, []sobject.Value{sobject.Text("A")}, found[0].Values())
}

func TestASequenceIsReadOnlyAsFarAsItIsWanted(t *testing.T) {
	made := 0
	s := branches(t, func(yield func(branch, error) bool) {
		for made++; yield(branch{Code: fmt.Sprint(made)}, nil); made++ { //nolint:revive // endless on purpose
		}
	})
	for r, err := range extract.Rows(t.Context(), s, extract.Query{Object: "Shop"}) {
		require.NoError(t, err)
		if r.Key == "3" {
			break
		}
	}
	assert.Equal(t, 3, made)

	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := s.Count(ctx, extract.Query{Object: "Shop"})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

// Counting would use up such a sequence, and a run would then succeed with no rows.
func TestASequenceThatCannotStartAgainIsRefused(t *testing.T) {
	left := []branch{{Code: "a"}}
	s := branches(t, func(yield func(branch, error) bool) {
		for len(left) > 0 && yield(left[0], nil) {
			left = left[1:]
		}
	})
	q := extract.Query{Object: "Shop"}
	assert.Len(t, collect(t, extract.Rows(t.Context(), s, q)), 1)
	assert.ErrorContains(t, failure(t, extract.Rows(t.Context(), s, q)), "must start again")
}

func TestStructsRefuseWhatTheyCannotHonour(t *testing.T) {
	broken := errors.New("the feed is down")
	s := branches(t, func(yield func(branch, error) bool) { yield(branch{}, broken) })
	assert.ErrorIs(t, failure(t, extract.Rows(t.Context(), s, extract.Query{Object: "Shop"})), broken)
	assert.ErrorContains(t, failure(t, s.Read(t.Context(), extract.Query{Object: "Shop"}, extract.Chunk{From: "1"})), "not one of this source's")
	for want, q := range map[string]extract.Query{
		"Where": {Object: "Shop", Where: "City = 'Oslo'"},
		"Since": {Object: "Shop", Since: time.Unix(1, 0)},
		"City":  {Object: "Shop", Fields: []string{"Citty"}},
		"Shop":  {Object: "Shops"},
	} {
		assert.ErrorContains(t, failure(t, s.Read(t.Context(), q, extract.Chunk{})), want)
	}

	type twoKeys struct {
		ID   int
		Code string `sf:",key"`
	}
	for want, table := range map[string]extract.StructTable{
		"has no key":         extract.Slice("Shop", []struct{ City string }{}),
		"is not a struct":    extract.Slice("Shop", []string{}),
		"stands for the key": extract.Slice("Shop", []twoKeys{}),
	} {
		_, err := extract.Structs("app", table)
		assert.ErrorContains(t, err, want)
	}
}
