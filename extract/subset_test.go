package extract_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/org/orgtest"
)

// tangle is an org of objects that point at each other at random, and parts to take of them.
type tangle struct {
	fake    *orgtest.Org
	parts   []extract.Part
	lookups map[string][]string // fields by object
	// listed, sampled and under spell out each part's scope.
	listed  map[string][]string
	sampled map[string]int
	under   map[string]string
}

func newTangle(t *testing.T, random *rand.Rand) *tangle {
	g := &tangle{lookups: map[string][]string{}, listed: map[string][]string{}, sampled: map[string]int{}, under: map[string]string{}}
	names := []string{"A__c", "B__c", "C__c", "D__c"}[:1+random.IntN(4)]
	parents := map[string][]string{}
	var objects []orgtest.Object
	for _, name := range names {
		object := orgtest.Object{Name: name, Fields: []orgtest.Field{orgtest.Checkbox("Allowed__c")}}
		for n := range random.IntN(4) {
			field, to := fmt.Sprintf("L%d__c", n), []string{names[random.IntN(len(names))], names[random.IntN(len(names))]}[:1+random.IntN(2)]
			parents[name+field], g.lookups[name] = slices.Compact(to), append(g.lookups[name], field)
			object.Fields = append(object.Fields, orgtest.Lookup(field, parents[name+field]...))
		}
		objects = append(objects, object)
	}
	g.fake = orgtest.Start(t, orgtest.Options{Objects: objects})
	ids := map[string][]string{}
	for _, name := range names {
		for n := range 1 + random.IntN(15) {
			ids[name] = append(ids[name], g.fake.MustInsert(name, orgtest.Row{"Allowed__c": fmt.Sprint(n == 0 || random.IntN(4) > 0)}))
		}
	}
	for _, name := range names {
		for _, id := range ids[name] {
			for _, field := range g.lookups[name] {
				if of := ids[parents[name+field][random.IntN(len(parents[name+field]))]]; random.IntN(2) == 0 {
					require.NoError(t, g.fake.Update(id, orgtest.Row{field: of[random.IntN(len(of))]}))
				}
			}
		}
		part := extract.Part{Object: name, Where: []string{"", "Allowed__c = true"}[random.IntN(2)]}
		switch kind := random.IntN(6); {
		case kind == 1:
			part.Scope, g.listed[name] = extract.Keys(ids[name][0][:15]), ids[name][:1]
		case kind == 2:
			part.Scope, g.sampled[name] = extract.Sample(2), 2
		case kind > 3 && g.lookups[name] != nil:
			part.Scope, g.under[name] = extract.ChildrenOf(g.lookups[name][0]), g.lookups[name][0]
		case kind > 0:
			part.Scope = extract.Referenced()
		}
		g.parts = append(g.parts, part)
	}
	return g
}

// roots returns the rows that meet their conditions, and which of them the scopes name outright.
func (g *tangle) roots() (rows map[string]orgtest.Row, objectOf map[string]string, in map[string]bool) {
	rows, objectOf, in = map[string]orgtest.Row{}, map[string]string{}, map[string]bool{}
	for _, p := range g.parts {
		var allowed []string
		for _, row := range g.fake.Rows(p.Object) {
			if id := row["Id"]; p.Where == "" || row["Allowed__c"] == "true" {
				rows[id], objectOf[id], allowed = row, p.Object, append(allowed, id)
				in[id] = !p.Scope.Partial() || slices.Contains(g.listed[p.Object], id)
			}
		}
		slices.Sort(allowed)
		for _, id := range allowed[:min(len(allowed), g.sampled[p.Object])] {
			in[id] = true
		}
	}
	return rows, objectOf, in
}

// closure works the subset out by going over every row until nothing changes.
func (g *tangle) closure() map[string][]string {
	rows, objectOf, in := g.roots()
	for range rows {
		for id, row := range rows {
			in[id] = in[id] || in[row[g.under[objectOf[id]]]]
		}
	}
	for range rows {
		for id, row := range rows {
			for _, field := range g.lookups[objectOf[id]] {
				if in[id] && rows[row[field]] != nil {
					in[row[field]] = true
				}
			}
		}
	}
	want := map[string][]string{}
	for _, p := range g.parts {
		if p.Scope.Partial() {
			want[p.Object] = nil
		}
	}
	for _, id := range slices.Sorted(maps.Keys(rows)) {
		if _, partial := want[objectOf[id]]; partial && in[id] {
			want[objectOf[id]] = append(want[objectOf[id]], id)
		}
	}
	return want
}

func subsetOf(t *testing.T, source extract.Source, parts ...extract.Part) (map[string][]string, error) {
	sets, err := extract.Subset(t.Context(), source, parts)
	keys := map[string][]string{}
	for name, set := range sets {
		keys[name] = slices.Collect(set.All())
	}
	return keys, err
}

func TestASubsetEqualsTheBruteForceClosure(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := newTangle(t, rand.New(rand.NewPCG(seed, 0)))
			conn, err := g.fake.Connect(t.Context())
			require.NoError(t, err)
			got, err := subsetOf(t, extract.Org(conn), g.parts...)
			require.NoError(t, err)
			assert.Equal(t, g.closure(), got)
		})
	}
}

func TestASubsetReadsOnlyItsOwnRows(t *testing.T) {
	fake := orgtest.Start(t, orgtest.Options{})
	for range 5000 {
		fake.MustInsert("Contact", orgtest.Row{"LastName": "C", "AccountId": fake.MustInsert("Account", orgtest.Row{"Name": "A"})})
	}
	conn, err := fake.Connect(t.Context())
	require.NoError(t, err)
	subset := func(parts ...extract.Part) (map[string][]string, error) {
		return subsetOf(t, extract.Org(conn), parts...)
	}

	keys, err := subset(extract.Part{Object: "Account", Scope: extract.Sample(10)}, extract.Part{Object: "Contact", Scope: extract.ChildrenOf("accountid")})
	require.NoError(t, err)
	assert.Len(t, keys["Contact"], 10)
	assert.LessOrEqual(t, fake.Stats().RowsRead, 40)

	_, err = subset(extract.Part{Object: "Account", Scope: extract.Keys("001000000000000AAA")})
	require.ErrorContains(t, err, `no row has the key "001000000000000AAA"`)
	_, err = subset(extract.Part{Object: "Contact", Scope: extract.ChildrenOf("AccountId")})
	require.ErrorContains(t, err, "Contact.AccountId is not a lookup to any of the chosen objects")
	_, err = subset(extract.Part{Object: "Contact", Scope: extract.ChildrenOf("AcountId")})
	require.ErrorContains(t, err, "did you mean AccountId?")
}
