package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/sobject"
)

// PermissionSet is the name of the permission set through which [EnsureKey] grants fields.
const PermissionSet = "sfmove_Keys"

const (
	keyLength = 255
	// showPatience is how long an org may take to show a field that was just granted.
	showPatience = time.Minute
)

// ownField matches the name of a custom field that has no namespace.
var ownField = regexp.MustCompile(`^([A-Za-z](?:_?[A-Za-z0-9])*)__[cC]$`)

// sharedFields names, for the objects that have one, the entity on which their custom fields are made.
var sharedFields = map[string]string{"Task": "Activity", "Event": "Activity"}

// Key is an external ID field, and how far it is from being usable.
type Key struct {
	Object string
	// Field is as describe shows it once it is granted.
	Field sobject.Field
	// Exists says that the org has the field, and Granted that this user can write it.
	Exists, Granted bool
}

// String names the field.
func (k Key) String() string { return k.Object + "." + k.Field.Name }

func (k Key) entity() string { return cmp.Or(sharedFields[k.Object], k.Object) }

func (k Key) developerName() string { return k.Field.Name[:len(k.Field.Name)-len("__c")] }

func (k Key) lookup() string {
	return "SELECT Metadata, DeveloperName FROM CustomField WHERE EntityDefinition.QualifiedApiName = " + org.Quote(k.entity()) +
		" AND DeveloperName = " + org.Quote(k.developerName()) + " AND NamespacePrefix = null"
}

// fieldMetadata is the part of a custom field's metadata that makes it a key.
type fieldMetadata struct {
	Type          string `json:"type"`
	Label         string `json:"label"`
	Length        int    `json:"length"`
	ExternalID    bool   `json:"externalId"`
	Unique        bool   `json:"unique"`
	CaseSensitive bool   `json:"caseSensitive"`
}

type customField struct {
	DeveloperName string
	Metadata      fieldMetadata
}

// InspectKey says what [EnsureKey] would have to do, and writes nothing. A field of that name that
// is not a unique external ID of text is an error. One that ignores case is taken as it is.
func InspectKey(ctx context.Context, conn *org.Conn, object, field string) (Key, error) {
	schema, err := conn.Describe(ctx, object)
	if err != nil {
		return Key{}, err
	}
	k := Key{Object: schema.Name, Field: sobject.Field{Name: field}}
	if f, err := schema.Field(field); err == nil && f.Createable {
		k.Field, k.Exists, k.Granted = *f, true, true
		return k, k.check()
	}
	if !ownField.MatchString(field) || len(k.developerName()) > 40 {
		return k, fmt.Errorf("%v cannot be created: the name must be up to 40 letters, digits and single underscores, and then __c", k)
	}
	found, err := client{conn, org.FollowUp}.query[customField](ctx, toolingAPI, k.lookup())
	if err != nil {
		return k, fmt.Errorf("look for %v: %w", k, err)
	}
	if k.Exists = len(found) > 0; !k.Exists {
		found = append(found, k.wanted())
	}
	k.Field = found[0].describe()
	return k, k.check()
}

func (k Key) wanted() customField {
	label := strings.ReplaceAll(k.developerName(), "_", " ")
	return customField{k.developerName(), fieldMetadata{Type: "Text", Label: label, Length: keyLength, ExternalID: true, Unique: true, CaseSensitive: true}}
}

func (c customField) describe() sobject.Field {
	m := c.Metadata
	f := sobject.Field{
		Name: c.DeveloperName + "__c", Label: m.Label, Type: sobject.Type(strings.ToLower(m.Type)), Length: m.Length,
		Custom: true, Createable: true, Updateable: true, Nillable: true,
		ExternalID: m.ExternalID, IDLookup: m.ExternalID, Unique: m.Unique, CaseSensitive: m.CaseSensitive,
	}
	if m.Type == "Text" {
		f.Type = sobject.TypeString
	}
	return f
}

func (k Key) check() error {
	var fault string
	switch f := k.Field; {
	case f.Type != sobject.TypeString:
		fault = fmt.Sprintf("is of type %s, not text", f.Type)
	case !f.ExternalID:
		fault = "is not marked as an external ID"
	case !f.Unique:
		fault = "is not unique"
	default:
		return nil
	}
	return fmt.Errorf("%v exists already and %s; change it in Setup, or choose another name", k, fault)
}

// EnsureKey gives an object a text field of 255 characters that is a unique, case-sensitive external
// ID, and lets the connected user write it. It does only the steps that are not yet done, and returns
// once [org.Conn.Describe] shows the field. Task and Event share one field, and each needs its grant.
func EnsureKey(ctx context.Context, conn *org.Conn, object, field string) error {
	k, err := InspectKey(ctx, conn, object, field)
	if err != nil || k.Granted {
		return err
	}
	c := client{conn, org.FollowUp}
	if !k.Exists {
		made, err := c.ensure[customField](ctx, toolingAPI, k.lookup(), "tooling/sobjects/CustomField",
			map[string]any{"FullName": k.entity() + "." + k.Field.Name, "Metadata": k.wanted().Metadata})
		if err != nil {
			return fmt.Errorf("create %v: %w", k, err)
		}
		k.Field = made.describe() // which someone else may have made just now
		if err := k.check(); err != nil {
			return err
		}
	}
	if err := c.grant(ctx, k); err != nil {
		return fmt.Errorf("grant %v through the permission set %s: %w", k, PermissionSet, err)
	}
	return await(ctx, conn, k)
}

func (c client) grant(ctx context.Context, k Key) error {
	type row struct {
		ID              string
		PermissionsEdit bool
	}
	set, err := c.ensure[row](ctx, dataAPI, "SELECT Id FROM PermissionSet WHERE NamespacePrefix = null AND Name = "+org.Quote(PermissionSet),
		"sobjects/PermissionSet", map[string]string{"Name": PermissionSet, "Label": "sfmove keys"})
	if err != nil {
		return err
	}
	permission, err := c.ensure[row](ctx, dataAPI,
		"SELECT Id, PermissionsEdit FROM FieldPermissions WHERE ParentId = "+org.Quote(set.ID)+" AND Field = "+org.Quote(k.String()),
		"sobjects/FieldPermissions", map[string]any{"ParentId": set.ID, "SobjectType": k.Object, "Field": k.String(), "PermissionsRead": true, "PermissionsEdit": true})
	if err == nil && !permission.PermissionsEdit {
		err = c.write(ctx, http.MethodPatch, "sobjects/FieldPermissions/"+permission.ID, map[string]bool{"PermissionsEdit": true})
	}
	if err != nil {
		return err
	}
	user := string(c.conn.Info().UserID)
	_, err = c.ensure[row](ctx, dataAPI,
		"SELECT Id FROM PermissionSetAssignment WHERE PermissionSetId = "+org.Quote(set.ID)+" AND AssigneeId = "+org.Quote(user),
		"sobjects/PermissionSetAssignment", map[string]string{"PermissionSetId": set.ID, "AssigneeId": user})
	return err
}

func await(ctx context.Context, conn *org.Conn, k Key) error {
	_, err := backoff.Retry(ctx, func() (*sobject.Field, error) {
		conn.Forget(k.Object)
		schema, err := conn.Describe(ctx, k.Object)
		if err != nil {
			return nil, backoff.Permanent(err)
		}
		f, err := schema.Field(k.Field.Name)
		if err != nil || !f.Createable {
			return nil, errors.New("the org does not yet let this user write it; try again")
		}
		return f, nil
	}, backoff.WithMaxElapsedTime(showPatience))
	if err != nil {
		return fmt.Errorf("%v was granted: %w", k, backoff.LastError(err))
	}
	return nil
}
