package orgtest

import (
	"slices"
	"strings"

	"github.com/sfmove/sfmove/org/orgtest/internal/store"
	"github.com/sfmove/sfmove/sobject"
)

// Field defines a field of an [Object]. Its methods return changed copies:
//
//	orgtest.Text("Code__c", 20).Required().Unique()
type Field struct{ def store.Field }

// Typed returns an optional, writable field of any type.
func Typed(name string, t sobject.Type) Field {
	return Field{store.Field{
		Name: name, Label: labelOf(name), Type: t, Custom: strings.Contains(name, "__"),
		Createable: true, Updateable: true, Nillable: true,
	}}
}

func labelOf(name string) string {
	return strings.ReplaceAll(strings.TrimSuffix(name, "__c"), "_", " ")
}

func sized(name string, t sobject.Type, length int) Field {
	f := Typed(name, t)
	f.def.Length = length
	return f
}

// Text returns a text field that holds up to length characters.
func Text(name string, length int) Field { return sized(name, sobject.TypeString, length) }

// LongText returns a text area. Above 255 characters, SOQL cannot filter by it.
func LongText(name string, length int) Field { return sized(name, sobject.TypeTextArea, length) }

// Email returns an email field.
func Email(name string) Field { return sized(name, sobject.TypeEmail, 80) }

// Phone returns a phone field.
func Phone(name string) Field { return sized(name, sobject.TypePhone, 40) }

// URL returns a URL field.
func URL(name string) Field { return sized(name, sobject.TypeURL, 255) }

// Date returns a date field.
func Date(name string) Field { return Typed(name, sobject.TypeDate) }

// DateTime returns a field that holds an instant, to the second.
func DateTime(name string) Field { return Typed(name, sobject.TypeDateTime) }

// Checkbox returns a boolean field, which is never null.
func Checkbox(name string) Field { return Typed(name, sobject.TypeBoolean).Required().Default("false") }

// Number returns a decimal field of precision digits, of which scale follow the
// point.
func Number(name string, precision, scale int) Field {
	f := Typed(name, sobject.TypeDouble)
	f.def.Precision, f.def.Scale = precision, scale
	return f
}

// Currency returns a [Number] of the currency type.
func Currency(name string, precision, scale int) Field {
	return Number(name, precision, scale).as(sobject.TypeCurrency)
}

// Percent returns a [Number] of the percent type.
func Percent(name string, precision, scale int) Field {
	return Number(name, precision, scale).as(sobject.TypePercent)
}

// Picklist returns a picklist that takes any text until it is [Field.Restricted].
func Picklist(name string, values ...string) Field {
	f := sized(name, sobject.TypePicklist, 255)
	for _, value := range values {
		f.def.PicklistValues = append(f.def.PicklistValues, sobject.PicklistValue{Value: value, Label: value, Active: true})
	}
	return f
}

// MultiPicklist returns a [Picklist] whose values are joined by semicolons.
func MultiPicklist(name string, values ...string) Field {
	f := Picklist(name, values...).as(sobject.TypeMultiPicklist)
	f.def.Length = 4099
	return f
}

// AutoNumber returns a read-only field that counts up in a format such as
// "A-{0000}".
func AutoNumber(name, format string) Field {
	f := Text(name, 30).system()
	f.def.AutoNumber, f.def.Format, f.def.IDLookup = true, format, name == "Name"
	return f
}

// ExternalID returns a unique text field that upserts can match by, ignoring
// case unless it is made [Field.CaseSensitive].
func ExternalID(name string) Field { return Text(name, 255).ExternalID().Unique() }

// Lookup returns an optional reference that is cleared when its parent is
// deleted. With several parents it is polymorphic.
func Lookup(name string, parents ...string) Field {
	f := sized(name, sobject.TypeReference, 18)
	f.def.ReferenceTo, f.def.Polymorphic = parents, len(parents) > 1
	f.def.RelationshipName = strings.TrimSuffix(name, "Id")
	if base, custom := strings.CutSuffix(name, "__c"); custom {
		f.def.RelationshipName = base + "__r"
	}
	return f
}

// MasterDetail returns a required reference whose rows are deleted with their
// master. It cannot be changed until it is [Field.Reparentable].
func MasterDetail(name, master string) Field {
	f := Lookup(name, master).CascadesDelete().Required().CreateOnly()
	f.def.RelationshipOrder = new(0)
	return f
}

// Required refuses null. A required lookup blocks the deletion of its parent.
func (f Field) Required() Field {
	f.def.Nillable = false
	if f.def.Type == sobject.TypeReference && f.def.OnDelete == 0 {
		f.def.OnDelete = store.Block
	}
	return f
}

// Unique refuses a value that another row has.
func (f Field) Unique() Field {
	f.def.Unique = true
	return f
}

// CaseSensitive makes the field unique, and values that differ in case distinct.
func (f Field) CaseSensitive() Field {
	f.def.CaseSensitive = true
	return f.Unique()
}

// ExternalID lets upserts and relationship columns find rows by the field. It
// does not make the field unique.
func (f Field) ExternalID() Field {
	f.def.ExternalID = true
	return f.idLookup()
}

// Default is the value that an insert gets when it leaves the field out.
func (f Field) Default(value string) Field {
	f.def.Default, f.def.DefaultedOnCreate = value, true
	f.def.PicklistValues = slices.Clone(f.def.PicklistValues)
	for i := range f.def.PicklistValues {
		f.def.PicklistValues[i].Default = f.def.PicklistValues[i].Value == value
	}
	return f
}

// Restricted makes a picklist refuse values that it does not list.
func (f Field) Restricted() Field {
	f.def.RestrictedPicklist = true
	return f
}

// CreateOnly refuses the field in updates.
func (f Field) CreateOnly() Field {
	f.def.Updateable = false
	return f
}

// ReadOnly refuses the field in inserts and updates. Hooks can still set it.
func (f Field) ReadOnly() Field {
	f.def.Createable = false
	return f.CreateOnly()
}

// Reparentable lets updates change a master-detail field.
func (f Field) Reparentable() Field {
	f.def.Updateable = true
	return f
}

// CascadesDelete makes a lookup's rows be deleted with their parent.
func (f Field) CascadesDelete() Field {
	f.def.OnDelete = store.Cascade
	return f
}

// BlocksDelete makes a lookup's rows forbid the deletion of their parent.
func (f Field) BlocksDelete() Field {
	f.def.OnDelete = store.Block
	return f
}

// Formula makes the field read-only, and computed from its row on every save.
func (f Field) Formula(compute func(Row) string) Field {
	f.def.Calculated = true
	f.def.Formula = func(row map[string]string) string { return compute(row) }
	return f.ReadOnly()
}

// With changes anything else that describe says of the field.
func (f Field) With(change func(*sobject.Field)) Field {
	change(&f.def.Field)
	return f
}

func (f Field) as(t sobject.Type) Field {
	f.def.Type = t
	return f
}

func (f Field) idLookup() Field {
	f.def.IDLookup = true
	return f
}

// defaulted marks a field that the org fills when an insert does not.
func (f Field) defaulted() Field {
	f.def.Nillable, f.def.DefaultedOnCreate = false, true
	return f
}

// unnamed leaves a lookup without a relationship, so that only an ID can set it.
func (f Field) unnamed() Field {
	f.def.RelationshipName = ""
	return f
}

func (f Field) system() Field { return f.defaulted().ReadOnly() }
