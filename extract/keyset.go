package extract

import (
	"encoding/binary"
	"iter"
	"slices"
	"sort"
)

// KeySet is a set of keys or other short values. It keeps them sorted, and of each only
// what differs from the one before, so an org's ID takes about 8 bytes. A zero or nil KeySet is
// empty. Any number of goroutines may read one, while none adds to it.
type KeySet struct {
	blocks []*keyBlock
	size   int
}

// keyBlock is some neighbouring keys. Each is coded as how many bytes it shares with the one
// before, how many follow those, and those that follow.
type keyBlock struct {
	// floor is above every key of the block before, and above none of this one's.
	floor string
	coded []byte
	size  int
}

const blockKeys = 128

// Len returns how many keys there are.
func (s *KeySet) Len() int {
	if s == nil {
		return 0
	}
	return s.size
}

// Has reports whether the set has a key, spelt just so.
func (s *KeySet) Has(key string) bool {
	return s.Len() > 0 && s.blocks[s.blockOf(key)].seek(key).found
}

// Add adds a copy of a key, and reports whether it was new.
func (s *KeySet) Add(key string) bool {
	if s.blocks == nil {
		s.blocks = []*keyBlock{{}}
	}
	i := s.blockOf(key)
	b := s.blocks[i]
	if !b.add(key) {
		return false
	}
	if s.size++; b.size == blockKeys {
		keys := slices.Collect(b.all)
		s.blocks = slices.Replace(s.blocks, i, i+1, newKeyBlock(b.floor, keys[:blockKeys/2]), newKeyBlock(keys[blockKeys/2], keys[blockKeys/2:]))
	}
	return true
}

// All yields the keys in order.
func (s *KeySet) All() iter.Seq[string] { return s.between("", "") }

// between yields the keys from one up to another, or to the end if that is empty.
func (s *KeySet) between(from, to string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if s.Len() == 0 {
			return
		}
		for _, b := range s.blocks[s.blockOf(from):] {
			for key := range b.all {
				if to != "" && key >= to || key >= from && !yield(key) {
					return
				}
			}
		}
	}
}

func (s *KeySet) blockOf(key string) int {
	return sort.Search(len(s.blocks), func(i int) bool { return s.blocks[i].floor > key }) - 1
}

func newKeyBlock(floor string, sorted []string) *keyBlock {
	b, before := &keyBlock{floor: floor, size: len(sorted)}, ""
	for _, key := range sorted {
		shared := commonPrefix(before, key)
		b.coded, before = appendKey(b.coded, shared, key[shared:]), key
	}
	b.coded = slices.Clone(b.coded) // without the room to grow, which sorted input never uses
	return b
}

func (b *keyBlock) all(yield func(string) bool) {
	var key []byte
	for rest := b.coded; len(rest) > 0; {
		shared, own, next := cutKey(rest)
		if key, rest = append(key[:shared], own...), next; !yield(string(key)) {
			return
		}
	}
}

// place is where in a block's code a key is or belongs, and how much it shares with the one before.
type place struct {
	at, shared int
	found      bool
}

func (b *keyBlock) seek(key string) (p place) {
	for rest := b.coded; len(rest) > 0; p.at = len(b.coded) - len(rest) {
		shared, own, next := cutKey(rest)
		// One that shares more with the one before than the key does is below the key, as that one was.
		if shared < p.shared || shared == p.shared && string(own) >= key[shared:] {
			p.found = shared == p.shared && string(own) == key[shared:]
			break
		}
		if rest = next; shared == p.shared {
			p.shared += commonPrefix(own, key[shared:])
		}
	}
	return p
}

func (b *keyBlock) add(key string) bool {
	p := b.seek(key)
	if p.found {
		return false
	}
	coded, end := appendKey(make([]byte, 0, 64), p.shared, key[p.shared:]), p.at
	if end < len(b.coded) { // the next key now follows this one
		shared, own, rest := cutKey(b.coded[end:])
		more := commonPrefix(own, key[shared:])
		coded, end = appendKey(coded, shared+more, own[more:]), len(b.coded)-len(rest)
	}
	b.coded = slices.Replace(b.coded, p.at, end, coded...)
	b.size++
	return true
}

func appendKey[T string | []byte](coded []byte, shared int, own T) []byte {
	return append(binary.AppendUvarint(binary.AppendUvarint(coded, uint64(shared)), uint64(len(own))), own...)
}

func cutKey(coded []byte) (shared int, own, rest []byte) {
	common, n := binary.Uvarint(coded)
	size, m := binary.Uvarint(coded[n:])
	return int(common), coded[n+m:][:size], coded[n+m:][size:]
}

func commonPrefix[T string | []byte](a T, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
