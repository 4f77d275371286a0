package verify

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sfmove/sfmove/sobject"
	"github.com/sfmove/sfmove/transform"
)

// Balance works out totals and quality rules over the rows that enter a load and those
// that it leaves in the target. All records go by the target's field names. It is not safe
// for concurrent use.
type Balance struct {
	totals []*adder
	rules  []*judge
}

// Ruled counts the rows that break a quality rule on each side.
type Ruled struct {
	Name  string `json:"name"`
	Entry int64  `json:"entry"`
	Exit  int64  `json:"exit"`
	// Examples holds the keys of the first five that break it at exit.
	Examples []string `json:"examples,omitzero"`
}

// Worse reports whether the load left more rows that break the rule than it was given.
func (r Ruled) Worse() bool { return r.Exit > r.Entry }

const exampleRows = 5

type judge struct {
	Ruled
	reads *sobject.Layout
	holds func(sobject.Record) bool
}

// NewBalance checks totals and rules against the target's schema. The rules reject nothing here.
func NewBalance(target *sobject.Schema, totals []Total, rules []transform.Rule) (*Balance, error) {
	b := &Balance{}
	for _, t := range totals {
		a, err := newAdder(target, t)
		if err != nil {
			return nil, fmt.Errorf("the total of %v: %w", t, err)
		}
		b.totals = append(b.totals, a)
	}
	for _, rule := range rules {
		j, err := newJudge(target, rule)
		if err != nil {
			return nil, fmt.Errorf("the rule %q: %w", rule.Name, err)
		}
		b.rules = append(b.rules, j)
	}
	return b, nil
}

func newJudge(target *sobject.Schema, rule transform.Rule) (*judge, error) {
	if rule.Name == "" || rule.Holds == nil {
		return nil, errors.New("it needs a name and a function")
	}
	for _, name := range rule.Reads {
		if _, err := target.Field(name); err != nil {
			return nil, err
		}
	}
	reads, err := sobject.NewLayout(rule.Reads...)
	return &judge{Name: rule.Name, reads: reads, holds: rule.Holds}, err
}

// breaks takes a panic for a breach, as a mapping does.
func (j *judge) breaks(r sobject.Record) (broken bool) {
	defer func() { broken = broken || recover() != nil }()
	return !j.holds(r.In(j.reads).Clone())
}

// Enter adds a row of the source, as it was and as it was mapped. For a row that
// could not be mapped, give the first twice.
func (b *Balance) Enter(source, mapped sobject.Record) {
	for _, a := range b.totals {
		if a.Mapped {
			a.add(entry, mapped, mapped)
		} else {
			a.add(entry, mapped, source)
		}
	}
	for _, j := range b.rules {
		if j.breaks(source) {
			j.Entry++
		}
	}
}

// Exit adds a row of the target. Unsent names the fields for which the load had no value. Totals take
// those to be blank, as they were at entry, whatever default the org gave them.
func (b *Balance) Exit(target sobject.Record, unsent ...string) {
	sent := target
	if len(unsent) > 0 && len(b.totals) > 0 {
		sent = target.Clone()
		for _, field := range unsent {
			sent.Set(field, sobject.Value{})
		}
	}
	for _, a := range b.totals {
		a.add(exit, sent, sent)
	}
	for _, j := range b.rules {
		if !j.breaks(target) {
			continue
		}
		if j.Exit++; j.Exit <= exampleRows {
			j.Examples = append(slices.Clip(j.Examples), target.Key)
		}
	}
}

// Totals returns each total as it stands.
func (b *Balance) Totals() (totals []Totalled) {
	for _, a := range b.totals {
		totals = append(totals, a.result())
	}
	return totals
}

// Rules returns each rule as it stands.
func (b *Balance) Rules() (rules []Ruled) {
	for _, j := range b.rules {
		rules = append(rules, j.Ruled)
	}
	return rules
}
