package orgtest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/org/orgtest"
)

func stocked(t testing.TB) wire {
	w := start(t, orgtest.Options{})
	require.NoError(t, w.Import("Animal__c", strings.NewReader(`Name,Key__c,Exact__c,Weight__c,Seen__c,Tame__c,Diet__c,Mother__r.Key__c
ant,a,x,-2.5,2020-01-01T00:00:00Z,true,Plants,
Bee,b,X,10,2021-01-01T00:00:00Z,false,Plants,a
cat's,c,,9,,true,Meat,b
d_g,d,,,,false,,b
`)))
	contact := w.MustInsert("Contact", row{"LastName": "Holt", "MailingCity": "Oslo"})
	w.MustInsert("Pet__c", row{"Contact__c": contact, "Animal__r.Key__c": "c"})
	w.MustInsert("Task", row{"WhoId": contact})
	return w
}

var selections = map[string]string{
	"WHERE Name = 'BEE'":                                       "b",
	"WHERE Exact__c = 'x'":                                     "a",
	"WHERE Name = 'cat\\'s'":                                   "c",
	"WHERE Diet__c != 'Plants'":                                "cd",
	"WHERE Weight__c = null":                                   "d",
	"WHERE Weight__c > 9":                                      "b",
	"WHERE Weight__c <= 9.0":                                   "ac",
	"WHERE Seen__c >= 2021-01-01T01:00:00+01:00":               "b",
	"WHERE Key__c IN ('D', 'a', 'zz')":                         "ad",
	"WHERE Diet__c IN ('Meat', null)":                          "cd",
	"WHERE Key__c NOT IN ('a', 'b')":                           "cd",
	"WHERE Name LIKE '%E_'":                                    "b",
	"WHERE Name LIKE '%\\_%'":                                  "d",
	"WHERE Mother__r.Mother__r.Name = 'ant'":                   "cd",
	"WHERE Key__c = 'a' OR Key__c = 'c'":                       "ac",
	"WHERE (NOT Key__c = 'a') AND Tame__c = true":              "c",
	"where tame__c = false and (name = 'ant' or name = 'd_g')": "d",
	"WHERE Id IN (SELECT Animal__c FROM Pet__c)":               "c",
	"WHERE Id NOT IN (SELECT Animal__c FROM Pet__c)":           "abd",
	"ORDER BY Name DESC":                                       "dcba",
	"ORDER BY Id DESC LIMIT 2 OFFSET 1":                        "cb",
	"ORDER BY Weight__c":                                       "dacb",
	"ORDER BY Weight__c DESC NULLS LAST":                       "bcad",
	"ORDER BY Tame__c, Key__c DESC LIMIT 2 OFFSET 1":           "bc",
	"LIMIT 0": "",
}

func TestQueriesSelectAndOrder(t *testing.T) {
	w := stocked(t)
	for clause, want := range selections {
		var got strings.Builder
		for _, r := range w.MustQuery("SELECT Key__c FROM Animal__c " + clause) {
			got.WriteString(r["Key__c"])
		}
		assert.Equal(t, want, got.String(), clause)
	}
}

func TestAggregates(t *testing.T) {
	w := stocked(t)
	assert.Equal(t, []row{{"CNT": "4", "expr0": "3", "expr1": "16.5", "expr2": "5.5", "expr3": "-2.5", "expr4": "d_g", "expr5": "2"}},
		w.MustQuery("SELECT COUNT(Id) CNT, COUNT(Weight__c), SUM(Weight__c), AVG(Weight__c), MIN(Weight__c), MAX(Name), COUNT_DISTINCT(Diet__c) FROM Animal__c"))
	assert.Equal(t, []row{{"n": "1"}, {"Diet__c": "Meat", "n": "1"}, {"Diet__c": "Plants", "n": "2"}},
		w.MustQuery("SELECT Diet__c, COUNT(Id) n FROM Animal__c GROUP BY Diet__c ORDER BY Diet__c"))
	assert.JSONEq(t, `{"totalSize":3,"done":true,"records":[]}`, w.query("SELECT count() FROM Animal__c LIMIT 3").body)
}

var refusals = map[string]string{
	"SELECT COUNT(Id) FROM Account GROUP BY CreatedDate":   "INVALID_FIELD",
	"SELECT COUNT(Id) FROM Account GROUP BY AnnualRevenue": "INVALID_FIELD",
	"SELECT FROM Account":        "MALFORMED_QUERY",
	"SELECT Id, id FROM Account": "MALFORMED_QUERY",
	"SELECT Id FROM Account WHERE Name = 'a' AND Name = 'b' OR Name = 'c'":         "MALFORMED_QUERY",
	"SELECT Id FROM Account WHERE Name = 'a\\%'":                                   "MALFORMED_QUERY",
	"SELECT Id FROM Account WHERE Id IN ()":                                        "MALFORMED_QUERY",
	"SELECT Id FROM Account WHERE Id IN (SELECT ParentId FROM Account)":            "MALFORMED_QUERY",
	"SELECT Id FROM Account WHERE Name = '' OR Id IN (SELECT AccountId FROM Case)": "MALFORMED_QUERY",
	"SELECT Id, (SELECT Id FROM Contacts) FROM Account":                            "MALFORMED_QUERY",
	"SELECT Id FROM Account WHERE CreatedDate > LAST_N_DAYS:3":                     "MALFORMED_QUERY",
	"SELECT Name, COUNT(Id) FROM Account":                                          "MALFORMED_QUERY",
	"SELECT Id FROM Account WHERE Description = 'a'":                               "INVALID_FIELD",
	"SELECT Id FROM Account WHERE CreatedDate > 2020-01-01":                        "INVALID_FIELD",
	"SELECT Id FROM Account WHERE AnnualRevenue = '1'":                             "INVALID_FIELD",
	"SELECT IsPersonAccount FROM Account LIMIT 1":                                  "INVALID_FIELD",
	"SELECT Who.Key__c FROM Task":                                                  "INVALID_FIELD",
	"SELECT Id FROM Account WHERE Id = 'x'":                                        "INVALID_QUERY_FILTER_OPERATOR",
	"SELECT Id FROM Account OFFSET 2001":                                           "NUMBER_OUTSIDE_VALID_RANGE",
	"SELECT Id FROM ScratchOrgInfo limit 1":                                        "INVALID_TYPE",
}

func TestBadQueriesAreRefused(t *testing.T) {
	w := stocked(t)
	for soql, want := range refusals {
		r := w.query(soql)
		assert.Equal(t, 400, r.status, soql)
		assert.Contains(t, r.body, `"`+want+`"`, soql)
	}
	for where, want := range map[string]string{
		strings.Repeat("(", 40_000) + "Name = ''" + strings.Repeat(")", 40_000): "nested too deeply",
		"Name = '" + strings.Repeat("x", 4001) + "'":                            "4000",
		strings.Repeat(" ", 100_000):                                            "100000",
	} {
		_, err := w.Query("SELECT Id FROM Account WHERE " + where)
		assert.ErrorContains(t, err, want)
	}
}

func TestRecordsNestParentsAndCompounds(t *testing.T) {
	w := stocked(t)
	id := w.Rows("Contact")[0]["Id"]
	assert.JSONEq(t, `{"totalSize":1,"done":true,"records":[{"attributes":{"type":"Contact","url":"`+data+`/sobjects/Contact/`+id+`"},
		"Account":null, "OtherAddress":null, "DoNotCall":false,
		"MailingAddress":{"city":"Oslo","country":null,"latitude":null,"longitude":null,"postalCode":null,"state":null,"street":null},
		"Owner":{"attributes":{"type":"User","url":"`+data+`/sobjects/User/`+w.AdminID()+`"},"Alias":"admin"}}]}`,
		w.query("SELECT account.name, OtherAddress, DoNotCall, MailingAddress, Owner.Alias FROM Contact").body)
	assert.Contains(t, w.query("SELECT Seen__c, Weight__c FROM Animal__c").body, `"Seen__c":"2021-01-01T00:00:00.000+0000","Weight__c":10.0`)
	assert.Equal(t, []row{{"Who.Type": "Contact", "Who.Name": "Holt"}}, w.MustQuery("SELECT Who.Type, Who.Name FROM Task"))
	assert.Len(t, w.MustQuery("SELECT Label FROM EntityDefinition WHERE IsDeprecatedAndHidden = false AND QualifiedApiName = 'Pet__c'"), 1)
}

func TestIDRangesAgreeWithSorting(t *testing.T) {
	w := start(t, orgtest.Options{})
	var ids []string
	for range 60 {
		ids = append(ids, w.MustInsert("Animal__c", nil))
	}
	slices.Sort(ids)
	for from := 0; from < 40; from += 3 {
		var got []string
		for _, r := range w.MustQuery(fmt.Sprintf("SELECT Id FROM Animal__c WHERE Id > '%s' AND Id <= '%s' ORDER BY Id LIMIT 25 OFFSET 1", ids[from][:15], ids[from+20])) {
			got = append(got, r["Id"])
		}
		assert.Equal(t, ids[from+2:from+21], got)
	}
}

func TestLaterPagesSkipDeletedRows(t *testing.T) {
	type page struct {
		TotalSize      int
		Done           bool
		NextRecordsURL string
		Records        []members
	}
	w := start(t, orgtest.Options{QueryPageSize: 2})
	require.NoError(t, w.Import("Animal__c", strings.NewReader(keys(4))))
	first := decode[page](t, w.query("SELECT Id FROM Animal__c"))
	assert.Len(t, first.Records, 2)
	require.NoError(t, w.Delete(w.Rows("Animal__c")[3]["Id"]))
	second := decode[page](t, w.do("GET", first.NextRecordsURL, ""))
	assert.Equal(t, page{TotalSize: 4, Done: true, Records: second.Records[:1]}, second)
}

func TestOldActivitiesAreArchived(t *testing.T) {
	w := start(t, orgtest.Options{})
	w.MustInsert("Task", row{"Status": "Completed", "ActivityDate": "2011-01-01"})
	w.MustInsert("Task", row{"Subject": "open", "ActivityDate": "2011-01-01"})
	assert.Equal(t, []row{{"Subject": "open"}}, w.MustQuery("SELECT Subject FROM Task"))
	assert.Contains(t, w.do("GET", data+"/queryAll?q=SELECT+COUNT()+FROM+Task+WHERE+IsDeleted=false", "").body, `"totalSize":2`)
}

// Any text gets rows or a coded refusal. Where a filter is accepted, it and its
// negation, which can use no index, split the table between them.
func FuzzSOQL(f *testing.F) {
	for clause := range selections {
		f.Add("SELECT Id, Mother__r.Name FROM Animal__c " + clause)
	}
	for soql := range refusals {
		f.Add(soql)
	}
	f.Add("SELECT Diet__c, AVG(Weight__c) a, COUNT(Id) FROM Animal__c GROUP BY Diet__c ORDER BY Diet__c LIMIT 2")
	w := stocked(f)
	f.Fuzz(func(t *testing.T, soql string) {
		if _, err := w.Query(soql); err != nil {
			assert.NotEmpty(t, code(t, err))
		}
		_, where, _ := strings.Cut(soql, "WHERE ")
		if _, err := w.Query("SELECT Id FROM Animal__c WHERE " + where); err != nil {
			return
		}
		in, inErr := w.Query("SELECT Id FROM Animal__c WHERE (" + where + ")")
		out, outErr := w.Query("SELECT Id FROM Animal__c WHERE NOT (" + where + ")")
		if inErr == nil && outErr == nil {
			assert.ElementsMatch(t, w.MustQuery("SELECT Id FROM Animal__c"), append(in, out...))
		}
	})
}
