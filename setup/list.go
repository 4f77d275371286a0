package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// Kind is a kind of automation.
type Kind string

// The kinds. CustomHook is found only in a [Journal].
const (
	Trigger        Kind = "trigger"
	Flow           Kind = "flow"
	ValidationRule Kind = "validation rule"
	DuplicateRule  Kind = "duplicate rule"
	CustomHook     Kind = "hook"
)

// Automation is something that an org runs when a row is written.
type Automation struct {
	Kind   Kind
	Object string
	// Name starts with the namespace, if there is one.
	Name string
	ID   sobject.ID
	// Events says when it runs, such as "before insert" or "after update". For a rule
	// they are "insert" and "update".
	Events []string
	// Managed says that a package installed it and locks it.
	Managed bool
}

// Switchable reports whether [Suspend] can switch it off. Triggers and duplicate rules
// take a deployment.
func (a Automation) Switchable() bool {
	return !a.Managed && (a.Kind == Flow || a.Kind == ValidationRule)
}

// String names it, as in "validation rule Account.No_Blanks".
func (a Automation) String() string {
	if a.Object == "" {
		return fmt.Sprintf("%s %s", a.Kind, a.Name)
	}
	return fmt.Sprintf("%s %s.%s", a.Kind, a.Object, a.Name)
}

// objectsPerQuery keeps a query's URL short.
const objectsPerQuery = 50

// listed is a row of any of the listings.
type listed struct {
	ID, DurableID                                sobject.ID
	Name, ValidationName, APIName, DeveloperName string
	NamespacePrefix, ManageableState             string
	SobjectType                                  string
	EntityDefinition, TriggerObjectOrEvent       struct{ QualifiedAPIName string }

	TriggerType, RecordTriggerType                                           string
	UsageBeforeInsert, UsageAfterInsert, UsageBeforeUpdate, UsageAfterUpdate bool
	UsageBeforeDelete, UsageAfterDelete                                      bool
}

// listings holds, for each kind, a query that lacks only the list of objects.
var listings = []struct {
	kind      Kind
	api, soql string
	events    func(listed) []string
}{
	{ValidationRule, toolingAPI, "SELECT Id, ValidationName, NamespacePrefix, ManageableState, EntityDefinition.QualifiedApiName " +
		"FROM ValidationRule WHERE Active = true AND EntityDefinition.QualifiedApiName", ruleEvents},
	{Trigger, toolingAPI, "SELECT Id, Name, NamespacePrefix, ManageableState, EntityDefinition.QualifiedApiName, UsageBeforeInsert, UsageAfterInsert, " +
		"UsageBeforeUpdate, UsageAfterUpdate, UsageBeforeDelete, UsageAfterDelete " +
		"FROM ApexTrigger WHERE Status = 'Active' AND EntityDefinition.QualifiedApiName", triggerEvents},
	{Flow, dataAPI, "SELECT DurableId, ApiName, NamespacePrefix, ManageableState, TriggerObjectOrEvent.QualifiedApiName, TriggerType, RecordTriggerType " +
		"FROM FlowDefinitionView WHERE IsActive = true AND TriggerObjectOrEvent.QualifiedApiName", flowEvents},
	{DuplicateRule, dataAPI, "SELECT Id, DeveloperName, NamespacePrefix, SobjectType FROM DuplicateRule WHERE IsActive = true AND SobjectType", ruleEvents},
}

// List returns the active automation of some objects, by object, kind and name. It takes four
// calls for every 50 objects. For a user who may not look, the error matches [ErrNoAccess].
func List(ctx context.Context, conn *org.Conn, objects ...string) ([]Automation, error) {
	var all []Automation
	for chunk := range slices.Chunk(objects, objectsPerQuery) {
		for _, l := range listings {
			rows, err := client{conn, org.NewWork}.query[listed](ctx, l.api, l.soql+in(chunk))
			if err != nil {
				return nil, fmt.Errorf("list %ss: %w", l.kind, err)
			}
			for _, row := range rows {
				if events := l.events(row); events != nil {
					all = append(all, row.automation(l.kind, events))
				}
			}
		}
	}
	slices.SortFunc(all, func(a, b Automation) int {
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return all, nil
}

func (l listed) automation(kind Kind, events []string) Automation {
	name := cmp.Or(l.Name, l.ValidationName, l.APIName, l.DeveloperName)
	if l.NamespacePrefix != "" {
		name = l.NamespacePrefix + "__" + name
	}
	return Automation{
		Kind: kind, Name: name, ID: cmp.Or(l.DurableID, l.ID), Events: events,
		Object:  cmp.Or(l.EntityDefinition.QualifiedAPIName, l.TriggerObjectOrEvent.QualifiedAPIName, l.SobjectType),
		Managed: l.ManageableState == "installed" || l.ManageableState == "deprecated",
	}
}

func ruleEvents(listed) []string { return []string{"insert", "update"} }

func triggerEvents(l listed) (events []string) {
	names := []string{"before insert", "after insert", "before update", "after update", "before delete", "after delete"}
	for i, used := range []bool{l.UsageBeforeInsert, l.UsageAfterInsert, l.UsageBeforeUpdate, l.UsageAfterUpdate, l.UsageBeforeDelete, l.UsageAfterDelete} {
		if used {
			events = append(events, names[i])
		}
	}
	return events
}

// flowEvents returns none for a flow that no write starts, such as one on a schedule.
func flowEvents(l listed) (events []string) {
	moment := map[string]string{"RecordBeforeSave": "before ", "RecordAfterSave": "after "}[l.TriggerType]
	if l.TriggerType == "RecordBeforeDelete" {
		return []string{"before delete"}
	}
	if moment != "" && strings.Contains(l.RecordTriggerType, "Create") {
		events = append(events, moment+"insert")
	}
	if moment != "" && strings.Contains(l.RecordTriggerType, "Update") {
		events = append(events, moment+"update")
	}
	return events
}
