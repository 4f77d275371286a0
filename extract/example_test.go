package extract_test

import (
	"context"
	"fmt"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/sobject"
)

func Example() {
	ctx := context.Background()
	fake, err := orgtest.New(orgtest.Options{})
	if err != nil {
		panic(err)
	}
	defer fake.Close()
	fake.MustInsert("Contact", orgtest.Row{"LastName": "O'Dowd", "Birthdate": "1984-03-09"})
	fake.MustInsert("Contact", orgtest.Row{"LastName": "Tollan"})
	fake.MustInsert("Contact", orgtest.Row{"LastName": "Verrin", "Birthdate": "1990-11-02"})
	conn, err := fake.Connect(ctx)
	if err != nil {
		panic(err)
	}

	contacts := extract.Rows(ctx, extract.Org(conn), extract.Query{
		Object: "Contact",
		Fields: []string{"LastName", "Birthdate"},
		Where:  "Birthdate != null",
		In:     extract.OneOf("LastName", "O'Dowd", "Tollan"),
	})
	for contact, err := range contacts {
		if err != nil {
			panic(err)
		}
		fmt.Println(contact.Get("LastName"), contact.Get("Birthdate"))
	}
	// Output: "O'Dowd" "1984-03-09"
}

func ExampleRecords() {
	firms := extract.Table{
		Schema: &sobject.Schema{Name: "Firm", Fields: []sobject.Field{{Name: "Name"}, {Name: "Industry"}}},
		Records: []sobject.Record{
			sobject.RecordOf(map[string]sobject.Value{"Id": sobject.Text("F1"), "Name": sobject.Text("Pike")}),
			sobject.RecordOf(map[string]sobject.Value{"Id": sobject.Text("F2"), "Industry": sobject.Text("Energy")}),
		},
	}
	for firm, err := range extract.Rows(context.Background(), extract.Records("crm", firms), extract.Query{Object: "Firm"}) {
		if err != nil {
			panic(err)
		}
		fmt.Println(firm)
	}
	// Output:
	// F1{Name: "Pike"}
	// F2{Industry: "Energy"}
}
