package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"

	"github.com/sfmove/sfmove/org"
)

// switches says, for each kind that can be switched, which object holds it, which member of its
// metadata switches it, and the value that means off.
var switches = map[Kind]struct{ object, member, off string }{
	ValidationRule: {"ValidationRule", "active", "false"},
	Flow:           {"FlowDefinition", "activeVersionNumber", "0"},
}

// setting is the metadata of a rule or a flow, as it was a moment ago. The org takes metadata only
// whole, so it is read afresh for each change and sent back with one member altered.
type setting struct {
	Automation
	// metadata is nil if the automation has been deleted.
	metadata map[string]json.RawMessage
}

// read asks by a query, because a GET is answered alike for what is deleted and what is denied.
func (c client) read(ctx context.Context, a Automation) (setting, error) {
	s := setting{Automation: a}
	how, ok := switches[a.Kind]
	if !ok {
		return s, fmt.Errorf("a %s cannot be switched", a.Kind)
	}
	rows, err := c.query[struct{ Metadata map[string]json.RawMessage }](ctx, toolingAPI,
		"SELECT Metadata FROM "+how.object+" WHERE Id = "+org.Quote(string(a.ID)))
	if err != nil || len(rows) == 0 {
		return s, err
	}
	if s.metadata = rows[0].Metadata; s.metadata == nil {
		return s, fmt.Errorf("the org shows no metadata for the %s", a.Kind)
	}
	maps.DeleteFunc(s.metadata, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return s, nil
}

// state returns "true" for an active rule, the version of an active flow, and otherwise "".
func (s setting) state() string {
	how := switches[s.Kind]
	if state := string(s.metadata[how.member]); state != how.off {
		return state
	}
	return ""
}

func (c client) set(ctx context.Context, s setting, state string) error {
	how := switches[s.Kind]
	if state == "" {
		state = how.off
	}
	s.metadata[how.member] = json.RawMessage(state)
	return c.write(ctx, http.MethodPatch, "tooling/sobjects/"+how.object+"/"+string(s.ID), map[string]any{"Metadata": s.metadata})
}
