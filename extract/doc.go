// Package extract reads rows from a [Source]: an org, [Records] in memory, or Go
// values by way of [Structs]. Packages csvfile, xlsx and sqldb have more sources.
//
//	contacts := extract.Rows(ctx, extract.Org(conn), extract.Query{
//		Object: "Contact",
//		Fields: []string{"LastName", "Email"},
//		Where:  "MailingCountry = 'NZ'",
//	})
//	for contact, err := range contacts {
//		…
//	}
//
// Every record has its Key, and its values have one spelling whichever API
// brought them. Memory does not grow with the number of rows.
//
// # Choosing rows
//
// [Query.Where] is a condition that the programmer writes, and nothing widens
// it. [In] is for values that come from data: any number of IDs or keys, which
// are escaped and spread over as many requests as they need. [OneOf] makes one.
//
// [Subset] chooses some rows of several objects, each by a [Scope], and adds the
// parents that they point at, so that no reference is left dangling.
//
// # Chunks
//
// [Rows] is the short way. To spread a read over workers, or to resume one, ask
// a source for its chunks and read each by itself. A [Chunk] is plain data, and
// together they hold each row exactly once. They are not one snapshot: a row
// that is added, changed or deleted meanwhile is seen as it is when its own
// chunk is read.
//
// # Orgs
//
// An [OrgSource] uses REST for small reads and Bulk API 2.0 for large ones. It
// includes archived tasks and events, leaves out the recycle bin, and reads
// objects with more fields than a URL can name. It cuts each object by a
// [Chunker], reads a chunk that times out in parts, and turns to REST where Bulk
// refuses.
//
// Sources are safe for concurrent use.
package extract
