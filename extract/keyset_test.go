package extract_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/sobject"
)

func requireLikeAMap(t *testing.T, keys []string) {
	var set extract.KeySet
	want := map[string]bool{}
	for _, key := range keys {
		require.Equal(t, want[key], set.Has(key), "%q", key)
		require.Equal(t, !want[key], set.Add(key), "%q", key)
		want[key] = true
	}
	require.Len(t, want, set.Len())
	require.Equal(t, slices.Sorted(maps.Keys(want)), slices.Collect(set.All()))
}

func TestAKeySetHoldsWhatAMapWould(t *testing.T) {
	pieces := []string{"a", "b", "B", "\x00", "\xff", strings.Repeat("long", 40)}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		keys := make([]string, random.IntN(4000))
		for i := range keys {
			for range random.IntN(7) {
				keys[i] += pieces[random.IntN(len(pieces))]
			}
		}
		requireLikeAMap(t, keys)
		slices.Sort(keys)
		requireLikeAMap(t, keys)
		slices.Reverse(keys)
		requireLikeAMap(t, keys)
	}
}

func FuzzKeySet(f *testing.F) {
	f.Add("ab,a,,abc,b,ab")
	f.Fuzz(func(t *testing.T, list string) { requireLikeAMap(t, strings.Split(list, ",")) })
}

func TestAKeySetHoldsAnIDInAFewBytes(t *testing.T) {
	const n = 200_000
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	order := rand.New(rand.NewPCG(1, 0)).Perm(n)
	before := live()
	var set extract.KeySet
	for _, i := range order {
		id, err := sobject.ParseID(fmt.Sprintf("001Dn%010X", i))
		require.NoError(t, err)
		set.Add(string(id))
	}
	assert.Less(t, (live()-before)/set.Len(), 12)
	assert.Len(t, order, set.Len())
}
