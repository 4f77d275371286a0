package bench

import (
	"context"
	"database/sql"
	"encoding/csv"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/ncruces/go-sqlite3/driver"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/csvfile"
	"github.com/sfmove/sfmove/extract/sqldb"
	"github.com/sfmove/sfmove/extract/xlsx"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/org/orgtest"
)

// origin is a kind of source. The test fills it, and the measured process opens it.
type origin struct {
	fill func(t *testing.T, s *scene)
	open func(ctx context.Context, s *scene, target *org.Conn) (extract.Source, error)
}

var fromOrg = origin{
	func(t *testing.T, s *scene) {
		s.source = orgtest.Start(t, orgtest.Options{Name: "source", Seed: 1, Objects: schemaOf(s.sheets)})
		ids := map[string]string{}
		for _, sh := range s.sheets {
			for cells := range sh.all() {
				row := orgtest.Row{"Name": cells[0]}
				for i, c := range sh.columns {
					if row[c.name] = cells[i+1]; c.lookup {
						row[c.name] = ids[cells[i+1]]
					}
				}
				ids[cells[0]] = s.source.MustInsert(sh.object, row)
			}
		}
	},
	func(ctx context.Context, _ *scene, _ *org.Conn) (extract.Source, error) {
		conn, err := connect(ctx, "SOURCE")
		if err != nil {
			return nil, err
		}
		return extract.Org(conn), nil
	},
}

var fromCSV = origin{
	func(t *testing.T, s *scene) {
		for _, sh := range s.sheets {
			file, err := os.Create(s.file(sh.object + ".csv"))
			require.NoError(t, err)
			w := csv.NewWriter(file)
			require.NoError(t, w.Write(sh.header()))
			require.NoError(t, w.WriteAll(slices.Collect(sh.all())))
			require.NoError(t, file.Close())
		}
	},
	func(_ context.Context, s *scene, target *org.Conn) (extract.Source, error) {
		var objects []csvfile.Object
		for _, sh := range s.sheets {
			objects = append(objects, csvfile.Object{Name: sh.object, Files: []string{s.file(sh.object + ".csv")}, Key: "Name"})
		}
		return csvfile.New("files", target, csvfile.Options{}, objects...)
	},
}

var fromXLSX = origin{
	func(t *testing.T, s *scene) { saveWorkbook(t, s.file("book.xlsx"), s.sheets) },
	func(_ context.Context, s *scene, target *org.Conn) (extract.Source, error) {
		var objects []xlsx.Object
		for _, sh := range s.sheets {
			objects = append(objects, xlsx.Object{Name: sh.object, File: s.file("book.xlsx"), Sheet: sh.object, Key: "Name"})
		}
		return xlsx.New("book", target, xlsx.Options{}, objects...)
	},
}

var fromSQL = origin{
	func(t *testing.T, s *scene) {
		db, err := sql.Open("sqlite3", s.file("legacy.db"))
		require.NoError(t, err)
		defer db.Close()
		tx, err := db.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		for _, sh := range s.sheets {
			_, err := tx.ExecContext(t.Context(), "CREATE TABLE "+sh.object+" ("+strings.Join(sh.header(), " TEXT, ")+" TEXT, PRIMARY KEY (Name))")
			require.NoError(t, err)
			insert := "INSERT INTO " + sh.object + " VALUES (?" + strings.Repeat(", ?", len(sh.columns)) + ")"
			for cells := range sh.all() {
				_, err := tx.ExecContext(t.Context(), insert, anys(cells)...)
				require.NoError(t, err)
			}
		}
		require.NoError(t, tx.Commit())
	},
	func(_ context.Context, s *scene, _ *org.Conn) (extract.Source, error) {
		db, err := sql.Open("sqlite3", s.file("legacy.db"))
		if err != nil {
			return nil, err
		}
		config := sqldb.Config{Dialect: sqldb.SQLite()}
		for _, sh := range s.sheets {
			config.Tables = append(config.Tables, sqldb.Table{Object: sh.object, Name: sh.object, Key: "Name"})
		}
		return sqldb.New("legacy", db, config)
	},
}

// fromStructs makes the rows of freight as they are read, which counts in its CPU time.
var fromStructs = origin{
	func(*testing.T, *scene) {},
	func(_ context.Context, s *scene, _ *org.Conn) (extract.Source, error) {
		type depotRow struct {
			Name   string `sf:",key"`
			Zone   string `sf:"Zone__c"`
			Town   string `sf:"Town__c"`
			Opened string `sf:"Opened__c"`
		}
		type parcelRow struct {
			Name      string `sf:",key"`
			Depot     string `sf:"Depot__c"`
			Zone      string `sf:"Zone__c"`
			Sent      string `sf:"Sent__c"`
			Postage   string `sf:"Postage__c"`
			Tracking  string `sf:"Tracking__c"`
			Recipient string `sf:"Recipient__c"`
			Street    string `sf:"Street__c"`
			Email     string `sf:"Email__c"`
			Phone     string `sf:"Phone__c"`
			Note      string `sf:"Note__c"`
		}
		return extract.Structs("structs",
			structs(s.sheets[0], func(c []string) depotRow { return depotRow{c[0], c[1], c[2], c[3]} }),
			structs(s.sheets[1], func(c []string) parcelRow {
				return parcelRow{c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8], c[9], c[10]}
			}))
	},
}

func structs[T any](s sheet, of func(cells []string) T) extract.StructTable {
	return extract.Seq(s.object, func(context.Context) iter.Seq2[T, error] {
		return func(yield func(T, error) bool) {
			s.all()(func(cells []string) bool { return yield(of(cells), nil) })
		}
	})
}

func anys(cells []string) []any {
	values := make([]any, len(cells))
	for i, cell := range cells {
		values[i] = cell
	}
	return values
}

func (s *scene) file(name string) string { return filepath.Join(s.dir, name) }
