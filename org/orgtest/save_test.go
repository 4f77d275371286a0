package orgtest_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/org/orgtest"
)

func TestValuesAreStoredInOneForm(t *testing.T) {
	w := start(t, orgtest.Options{})
	for _, c := range []struct{ field, sent, stored string }{
		{"Name", "  Rex \n", "Rex"},
		{"Weight__c", "+01.50", "1.5"},
		{"Weight__c", "-1.005", "-1.01"},
		{"Weight__c", "-0.001", "0"},
		{"Weight__c", "9.12260031E8", "912260031"},
		{"Weight__c", "9999999999999999.99", "9999999999999999.99"},
		{"Seen__c", "2020-01-01T00:30:00.999+0100", "2019-12-31T23:30:00.000Z"},
		{"Tame__c", "", "false"},
		{"Tame__c", "True", "true"},
		{"Diet__c", "meat", "Meat"},
	} {
		assert.Equal(t, c.stored, w.Get(w.MustInsert("Animal__c", row{c.field: c.sent}))[c.field])
	}
	contact := w.Get(w.MustInsert("Contact", row{"firstname": "Mira", "LastName": "Tollan", "Email": "Mira@Example.test"}))
	assert.Subset(t, contact, row{"Name": "Mira Tollan", "Email": "mira@example.test", "OwnerId": w.AdminID()})
}

func TestBadRowsAreRefusedWithAnOrgsCode(t *testing.T) {
	w, other := start(t, orgtest.Options{}), start(t, orgtest.Options{})
	w.MustInsert("Animal__c", row{"Key__c": "taken", "Exact__c": "taken"})
	w.MustInsert("Animal__c", row{"Exact__c": "TAKEN"})
	gone := w.MustInsert("Animal__c", nil)
	require.NoError(t, w.Delete(gone))
	idle := w.MustInsert("User", row{"Username": "cy@example.test", "LastName": "Marlowe", "IsActive": "false"})
	for _, c := range []struct {
		object string
		row    row
		want   string
	}{
		{"Contact", nil, "REQUIRED_FIELD_MISSING"},
		{"Contact", row{"LastName": strings.Repeat("😀", 41)}, "STRING_TOO_LONG"},
		{"Contact", row{"LastName": "x", "Email": "x"}, "INVALID_EMAIL_ADDRESS"},
		{"Contact", row{"LastName": "x", "Birthdate": "1699-12-31"}, "FIELD_INTEGRITY_EXCEPTION"},
		{"Contact", row{"LastName": "x", "AccountId": other.MustInsert("Account", row{"Name": "x"})}, "INVALID_CROSS_REFERENCE_KEY"},
		{"Contact", row{"LastName": "x", "AccountId": w.UserID()}, "MALFORMED_ID"},
		{"Account", row{"Name": "x", "NumberOfEmployees": "1.0"}, "INVALID_TYPE_ON_FIELD_IN_RECORD"},
		{"Animal__c", row{"Weight__c": "1E16"}, "NUMBER_OUTSIDE_VALID_RANGE"},
		{"Animal__c", row{"Diet__c": "Stones"}, "INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST"},
		{"Animal__c", row{"Tag__c": "A-1"}, "INVALID_FIELD_FOR_INSERT_UPDATE"},
		{"Animal__c", row{"CreatedDate": "2019-01-01T00:00:00Z"}, "INVALID_FIELD_FOR_INSERT_UPDATE"},
		{"Animal__c", row{"Key__c": "TAKEN"}, "DUPLICATE_VALUE"},
		{"Animal__c", row{"Exact__c": "taken"}, "DUPLICATE_VALUE"},
		{"Animal__c", row{"Mother__c": gone}, "ENTITY_IS_DELETED"},
		{"Animal__c", row{"OwnerId": idle}, "INACTIVE_OWNER_OR_USER"},
		{"Animal__c", row{"Nmae": "x"}, "INVALID_FIELD"},
		{"Organization", nil, "CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY"},
		{"Animl__c", nil, "INVALID_TYPE"},
	} {
		_, err := w.Insert(c.object, c.row)
		assert.Equal(t, c.want, code(t, err), c.row)
	}
	assert.Equal(t, 2, w.Count("Animal__c"))
}

func TestLenientOrgKeepsWhatWasSent(t *testing.T) {
	w := start(t, orgtest.Options{Lenient: orgtest.Lenient{KeepEmailCase: true, KeepExtraDecimals: true, DecimalPointInInt: true}})
	lead := w.MustInsert("Lead", row{"LastName": "x", "Company": "y", "Email": "A@b.test", "AnnualRevenue": "1.5", "NumberOfEmployees": "2.0"})
	assert.Subset(t, w.Get(lead), row{"Email": "A@b.test", "AnnualRevenue": "1.5", "NumberOfEmployees": "2"})
}

func TestUpsertOfAnUnchangedMasterIsSwitchable(t *testing.T) {
	for lenient, failures := range map[bool]int{false: 1, true: 0} {
		w := start(t, orgtest.Options{Lenient: orgtest.Lenient{UpsertSameMaster: lenient}})
		master := w.MustInsert("Contact", row{"LastName": "x"})
		w.MustInsert("Pet__c", row{"Key__c": "k", "Contact__c": master})
		status, _ := w.ingest(`{"object":"Pet__c","operation":"upsert","externalIdFieldName":"Key__c"}`, "Key__c,Contact__c\nk,"+master+"\n")
		assert.Equal(t, failures, status.NumberRecordsFailed)
	}
}

func TestFreedKeyCanBeTakenAgain(t *testing.T) {
	w := start(t, orgtest.Options{})
	id := w.MustInsert("Animal__c", row{"Key__c": "a"})
	for _, key := range []string{"b", "a", "A"} {
		require.NoError(t, w.Update(id, row{"Key__c": key}))
	}
	w.MustInsert("Animal__c", row{"Key__c": "b"})
	assert.Equal(t, []row{{"Id": id}}, w.MustQuery("SELECT Id FROM Animal__c WHERE Key__c IN ('a', 'A')"))
}

func TestHierarchyCannotLoop(t *testing.T) {
	w := start(t, orgtest.Options{})
	top := w.MustInsert("Account", row{"Name": "top"})
	low := w.MustInsert("Account", row{"Name": "low", "ParentId": w.MustInsert("Account", row{"Name": "mid", "ParentId": top})})
	assert.Equal(t, "CIRCULAR_DEPENDENCY", code(t, w.Update(top, row{"ParentId": low})))
	assert.Equal(t, "CIRCULAR_DEPENDENCY", code(t, w.Update(low, row{"ParentId": low})))
	assert.NoError(t, w.Update(low, row{"ParentId": top}))
}

func TestAuditFieldsCanBeSetOnInsertOnly(t *testing.T) {
	w := start(t, orgtest.Options{AuditFields: true})
	old := row{"CreatedDate": "2019-01-01T00:00:00.000Z", "CreatedById": w.UserID()}
	id := w.MustInsert("Case", old)
	assert.Subset(t, w.Get(id), old)
	assert.Equal(t, "INVALID_FIELD_FOR_INSERT_UPDATE", code(t, w.Update(id, old)))
}

func TestDeleteCascadesClearsAndIsBlocked(t *testing.T) {
	w := start(t, orgtest.Options{})
	account := w.MustInsert("Account", row{"Name": "Oak"})
	branch := w.MustInsert("Account", row{"Name": "Twig", "ParentId": account})
	contact := w.MustInsert("Contact", row{"LastName": "x", "AccountId": account})
	w.MustInsert("Pet__c", row{"Contact__c": contact})
	blocker := w.MustInsert("Case", row{"ContactId": contact})

	assert.Equal(t, "DELETE_FAILED", code(t, w.Delete(account)))
	assert.Equal(t, account, w.Get(branch)["ParentId"])
	assert.Equal(t, 1, w.Count("Pet__c"))

	require.NoError(t, errors.Join(w.Delete(blocker), w.Delete(account)))
	assert.NotContains(t, w.Get(branch), "ParentId")
	assert.Empty(t, w.Rows("Pet__c"))
	assert.Equal(t, "ENTITY_IS_DELETED", code(t, w.Delete(contact)))
	const binned = data + "/queryAll?q=SELECT+COUNT()+FROM+Pet__c+WHERE+IsDeleted=true"
	assert.Contains(t, w.do("GET", binned, "").body, `"totalSize":1`)
	w.EmptyRecycleBin()
	assert.Contains(t, w.do("GET", binned, "").body, `"totalSize":0`)
}

func TestIDsAreSparseUnorderedAndAnOrgsOwn(t *testing.T) {
	ids := func(options orgtest.Options) (ids []string) {
		w := start(t, options)
		for range 30 {
			ids = append(ids, w.MustInsert("Animal__c", nil))
		}
		return ids
	}
	first := ids(orgtest.Options{Seed: 1})
	assert.False(t, slices.IsSorted(first))
	assert.Equal(t, first, ids(orgtest.Options{Seed: 1}))
	assert.NotEqual(t, first[0][:3], ids(orgtest.Options{Seed: 1, Name: "other"})[0][:3])
}

func TestHooksEditRefuseAndWriteOtherRows(t *testing.T) {
	w := start(t, orgtest.Options{})
	account := w.MustInsert("Account", row{"Name": "Oak"})
	w.Before("Contact", func(c *orgtest.Change) error {
		if c.New != nil {
			c.New["Title"] = "set"
			delete(c.New, "Phone")
		}
		return nil
	})
	w.After("Contact", func(c *orgtest.Change) error {
		counts, err := c.Query("SELECT COUNT(Id) n FROM Contact")
		if err = errors.Join(err, c.Update(account, row{"NumberOfEmployees": counts[0]["n"]})); c.New["LastName"] == "bad" {
			return errors.New("no bad names")
		}
		return err
	})
	id := w.MustInsert("Contact", row{"LastName": "good", "Phone": "1"})
	assert.Equal(t, []row{{"Title": "set"}}, w.MustQuery("SELECT Title, Phone FROM Contact"))
	_, err := w.Insert("Contact", row{"LastName": "bad"})
	assert.Equal(t, "FIELD_CUSTOM_VALIDATION_EXCEPTION", code(t, err))
	assert.Equal(t, "1", w.Get(account)["NumberOfEmployees"])
	require.NoError(t, w.Delete(id))
	assert.Equal(t, "0", w.Get(account)["NumberOfEmployees"])
}

func TestRunawayHookIsStopped(t *testing.T) {
	w := start(t, orgtest.Options{})
	w.After("Case", func(c *orgtest.Change) error {
		_, err := c.Insert("Case", nil)
		return err
	})
	_, err := w.Insert("Case", nil)
	require.ErrorContains(t, err, "maximum trigger depth")
	assert.Zero(t, w.Count("Case"))
}

func TestAssignmentRulesDependOnTheAPI(t *testing.T) {
	w := start(t, orgtest.Options{})
	queue := w.MustInsertQueue("Returns", "Case", "Lead")
	rule := w.AssignmentRule("Case", func(row) string { return queue })
	w.do("POST", data+"/sobjects/Case", `{}`)
	w.do("POST", data+"/sobjects/Case", `{}`, "Sforce-Auto-Assign", "FALSE")
	w.ingest(`{"object":"Case","operation":"insert"}`, "Subject\nx\n")
	w.ingest(`{"object":"Case","operation":"insert","assignmentRuleId":"`+rule+`"}`, "Subject\nx\n")
	assert.Equal(t, []row{{"Owner.Type": "Queue"}, {"Owner.Type": "User"}, {"Owner.Type": "User"}, {"Owner.Type": "Queue"}},
		w.MustQuery("SELECT Owner.Type FROM Case"))
}

func TestFormulaSeesTheAutoNumberAndStampsFollowTheClock(t *testing.T) {
	w := start(t, orgtest.Options{Now: func() time.Time { return time.Date(2020, 1, 2, 3, 4, 5, 6, time.UTC) }})
	require.NoError(t, w.Define(orgtest.Object{Name: "Animal__c", Fields: []orgtest.Field{
		orgtest.Number("N__c", 9, 0).Formula(func(r row) string { return strings.TrimPrefix(r["Tag__c"], "A-") }),
	}}))
	assert.Subset(t, w.Get(w.MustInsert("Animal__c", nil)), row{"Tag__c": "A-001", "N__c": "1", "SystemModstamp": "2020-01-02T03:04:05.000Z"})
	assert.Equal(t, "Thu, 02 Jan 2020 03:04:05 GMT", w.do("GET", data, "").header.Get("Date"))
}

func TestStorageRunsOut(t *testing.T) {
	w := start(t, orgtest.Options{Quotas: orgtest.Quotas{StorageMB: 1}})
	err := w.Import("Animal__c", strings.NewReader(keys(513)))
	assert.Equal(t, "STORAGE_LIMIT_EXCEEDED", code(t, err))
	assert.Contains(t, fmt.Sprint(err), "row 513")
}

func TestLongTextsComeBackWhole(t *testing.T) {
	fake := orgtest.Start(t, orgtest.Options{Objects: []orgtest.Object{
		{Name: "Deed__c", Fields: []orgtest.Field{orgtest.LongText("Body__c", 32_768), orgtest.Text("After__c", 10)}},
	}})
	for _, body := range []string{strings.Repeat("née ", 8000) + "End", strings.Repeat("x", 4096), strings.Repeat("x", 4095), "\xffx"} {
		id := fake.MustInsert("Deed__c", row{"Body__c": body, "After__c": "a"})
		require.NoError(t, fake.Update(id, row{"After__c": "b"}))
		assert.Subset(t, fake.Get(id), row{"Body__c": body, "After__c": "b"})
	}
}
