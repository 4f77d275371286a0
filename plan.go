package sfmove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/graph"
	"github.com/sfmove/sfmove/internal/guarded"
	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/org"
)

// Plan is what a migration would do. It prints as text.
type Plan struct {
	// Source names where rows come from.
	Source string
	Target org.Info
	// Masked is [Migration.Masks], for those who have only the plan.
	Masked bool
	// Objects is in the order of loading.
	Objects []ObjectPlan
	// Graph has that order, and why each deferred lookup is deferred. It prints as
	// Mermaid and DOT too. It is nil, like Forecast, if there is no target.
	Graph    *graph.Plan
	Forecast *Forecast
	// Setup is what will be changed in the target's settings, and the automation that a load meets.
	Setup SetupPlan

	tables []lookupTable
	owners load.Owners
	nodes  []graph.Object
}

// Plan describes both sides, checks the config against them, counts the source and
// orders the objects. It writes to neither side nor to the stage. Every other step
// makes the same checks before it does anything. A plan that would not fit the orgs'
// limits comes with a [*BudgetError].
func (m *Migration) Plan(ctx context.Context) (*Plan, error) {
	plan, objects, err := m.plan(ctx)
	if err != nil || m.target == nil {
		return plan, err
	}
	return plan, m.discreet(errors.Join(m.planSetup(ctx, plan, objects), m.planStrangers(ctx, plan, objects), m.preflight(ctx, plan, objects)))
}

// planRequests is how many requests Plan has under way at once.
const planRequests = 12

func (m *Migration) plan(ctx context.Context) (_ *Plan, _ []*object, err error) {
	defer func() { err = m.discreet(err) }()
	if m.source == nil || len(m.config.Objects) == 0 {
		return nil, nil, errors.New("a migration needs a source and at least one object, for anything but Undo")
	}
	tables, err := m.readTables(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("plan: %w", err)
	}
	objects := make([]*object, len(m.config.Objects))
	// Every fault is reported at once, and in the order of the config.
	faults := make([]error, len(objects)+1)
	var owners load.Owners
	group := guarded.New()
	group.SetLimit(planRequests)
	group.Go(func() error { owners, faults[len(objects)] = m.readOwners(ctx); return nil })
	for i, config := range m.config.Objects {
		group.Go(func() error {
			objects[i], faults[i] = m.prepare(ctx, config, tables)
			return nil
		})
	}
	panicked := group.Wait()
	if err := joinDistinct(append(faults, panicked)); err != nil {
		return nil, nil, fmt.Errorf("plan: %w", err)
	}
	companions, err := m.companions(ctx, objects)
	if err == nil {
		err = m.chooseSubset(ctx, slices.Concat(objects, companions))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("plan: %w", err)
	}
	if m.target == nil {
		return m.backupPlan(objects), objects, nil
	}
	if err := errors.Join(m.checkMasking(objects), m.checkCorrections(objects)); err != nil {
		return nil, nil, fmt.Errorf("plan: %w", err)
	}
	objects = append(objects, companions...)
	nodes, err := m.weigh(ctx, objects)
	if err != nil {
		return nil, nil, fmt.Errorf("plan: %w", err)
	}
	order, err := graph.New(nodes)
	if err != nil {
		return nil, nil, fmt.Errorf("plan: %w", err)
	}
	slices.SortFunc(objects, func(a, b *object) int { return slices.Index(order.Order, a.name) - slices.Index(order.Order, b.name) })

	plan := &Plan{Source: m.describeSource(), Target: m.target.Info(), Masked: m.Masks(), Graph: order, tables: tables, owners: owners, nodes: nodes}
	for _, o := range objects {
		if err := o.follow(order, objects, m.keyOptions()); err != nil {
			return nil, nil, fmt.Errorf("plan: %w", err)
		}
		plan.Objects = append(plan.Objects, m.planObject(o, objects))
	}
	return plan, objects, nil
}

// planStrangers adds to a plan whom the target lacks.
func (m *Migration) planStrangers(ctx context.Context, plan *Plan, objects []*object) error {
	loader := load.New(m.target, m.loadOptions(plan, objects))
	group, ctx := guarded.WithContext(ctx)
	group.SetLimit(planRequests)
	for i, o := range objects {
		group.Go(func() (err error) { plan.Objects[i].Strangers, err = m.strangers(ctx, loader, o); return err })
	}
	return group.Wait()
}

func (m *Migration) describeSource() string {
	if from, ok := sourceOrg(m.source); ok {
		return describeOrg(from.Info())
	}
	return m.source.Name()
}

// weigh returns what the order is made from. Where there is a cycle, it counts how many rows use each
// lookup, so that the ones deferred are those that cost the fewest updates.
func (m *Migration) weigh(ctx context.Context, objects []*object) ([]graph.Object, error) {
	if m.joined() {
		return m.nodes, nil
	}
	nodes := make([]graph.Object, len(objects))
	for i, o := range objects {
		nodes[i] = o.node(objects)
	}
	order, err := graph.New(nodes)
	if _, fromOrg := sourceOrg(m.source); err != nil || len(order.Deferred) == 0 || !fromOrg {
		return nodes, err
	}
	group, ctx := guarded.WithContext(ctx)
	group.SetLimit(planRequests)
	for i, o := range objects {
		for n := range nodes[i].Lookups {
			l := &nodes[i].Lookups[n]
			origin := o.mapper.Origin(l.Field)
			if !l.Deferrable || origin == "" || o.query.Rows == 0 || o.scope.Partial() || !mayCycle(order, o.name, l.Parents) {
				continue
			}
			query := o.query
			if query.Where = origin + " != null"; o.query.Where != "" {
				query.Where += " AND (" + o.query.Where + ")"
			}
			group.Go(func() error {
				filled, err := m.countSource(ctx, query)
				l.Filled = max(filled, 1) // zero would mean unknown
				return err
			})
		}
	}
	return nodes, group.Wait()
}

// mayCycle reports whether a lookup is to another object that leads back to its own.
func mayCycle(order *graph.Plan, object string, parents []string) bool {
	next := slices.DeleteFunc(slices.Clone(parents), func(p string) bool { return strings.EqualFold(p, object) })
	seen := map[string]bool{}
	for len(next) > 0 {
		name := strings.ToLower(next[0])
		if next = next[1:]; seen[name] {
			continue
		}
		seen[name], next = true, append(next, order.Waits(name)...)
		for _, d := range order.Deferred {
			if strings.EqualFold(d.Object, name) {
				next = append(next, d.Parents...)
			}
		}
	}
	return seen[strings.ToLower(object)]
}
