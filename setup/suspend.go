package setup

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sfmove/sfmove/internal/fold"
	"github.com/sfmove/sfmove/org"
)

// Hook changes a setting that [Suspend] does not know, such as the checkbox that a trigger
// framework reads, or deferred sharing. All its fields are required.
type Hook struct {
	// Name ties the hook to its entry in the journal, so keep it the same.
	Name string
	// Read returns the present state, in any form. It is journalled, so it should hold no secret.
	Read func(ctx context.Context, conn *org.Conn) (state string, err error)
	// Apply makes the change. After a kill it is called again, with no second Read.
	Apply func(ctx context.Context, conn *org.Conn) error
	// Restore puts back what Read returned. It is also called if Apply failed or never ran,
	// and may be called twice.
	Restore func(ctx context.Context, conn *org.Conn, state string) error
}

// Suspension says what to switch off.
type Suspension struct {
	// Objects lists those whose flows and validation rules to switch off.
	Objects []string
	// Keep, unless nil, picks those to leave on.
	Keep func(Automation) bool
	// Hooks are applied first, in order.
	Hooks []Hook
}

// Check reports what is wrong with the hooks, without calling them.
func (s Suspension) Check() error {
	for i, h := range s.Hooks {
		switch {
		case h.Name == "":
			return fmt.Errorf("hook %d has no name", i+1)
		case h.Read == nil || h.Apply == nil || h.Restore == nil:
			return fmt.Errorf("hook %s needs all of Read, Apply and Restore", h.Name)
		case findHook(s.Hooks[:i], h.Name) != nil:
			return fmt.Errorf("two hooks are named %s", h.Name)
		}
	}
	return nil
}

// Covers reports whether [Suspend] would switch something off.
func (s Suspension) Covers(a Automation) bool {
	if a.Kind == CustomHook {
		return findHook(s.Hooks, a.Name) != nil
	}
	return a.Switchable() && fold.Contains(s.Objects, a.Object) &&
		(s.Keep == nil || !s.Keep(a))
}

func findHook(hooks []Hook, name string) *Hook {
	if i := slices.IndexFunc(hooks, func(h Hook) bool { return h.Name == name }); i >= 0 {
		return &hooks[i]
	}
	return nil
}

// Suspend applies hooks, and switches off flows and validation rules. Each is journalled before it
// is changed, and what was off already is not touched. Of what an earlier call left in the journal,
// it keeps suspended what it covers, and first restores the rest.
//
// Call [Restore] afterwards, even if Suspend failed.
func Suspend(ctx context.Context, conn *org.Conn, journal Journal, s Suspension) error {
	if err := s.Check(); err != nil {
		return err
	}
	earlier, err := journal.Suspended(ctx)
	if err != nil {
		return err
	}
	unwanted := slices.DeleteFunc(slices.Clone(earlier), func(c Change) bool { return s.Covers(c.Automation) })
	if err := restore(ctx, conn, journal, unwanted, s.Hooks); err != nil {
		return err
	}
	active, err := List(ctx, conn, s.Objects...)
	if err != nil {
		return fmt.Errorf("suspend automation: %w", err)
	}
	for _, h := range s.Hooks {
		if err := h.apply(ctx, conn, journal, earlier); err != nil {
			return fmt.Errorf("apply hook %s: %w", h.Name, err)
		}
	}
	for _, a := range active {
		if !s.Covers(a) {
			continue
		}
		if err := (client{conn, org.FollowUp}).switchOff(ctx, journal, a); err != nil {
			return fmt.Errorf("switch off %v: %w", a, err)
		}
	}
	return nil
}

func (h Hook) apply(ctx context.Context, conn *org.Conn, journal Journal, earlier []Change) (err error) {
	change := Change{Kind: CustomHook, Name: h.Name}
	if !slices.ContainsFunc(earlier, change.Is) {
		if change.State, err = h.Read(ctx, conn); err != nil {
			return err
		}
		if err := journal.Suspending(ctx, change); err != nil {
			return err
		}
	}
	return h.Apply(ctx, conn)
}

// switchPatience is how long a switch may outlast its context.
const switchPatience = 2 * time.Minute

func (c client) switchOff(ctx context.Context, journal Journal, a Automation) error {
	s, err := c.read(ctx, a)
	if err != nil || s.state() == "" {
		return err
	}
	if err := journal.Suspending(ctx, Change{Automation: a, State: s.state()}); err != nil {
		return err
	}
	// Were the call abandoned, the org could apply it after Restore had found the rule still on.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), switchPatience)
	defer cancel()
	return c.set(ctx, s, "")
}
