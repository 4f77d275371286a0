package staging

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sfmove/sfmove/sobject"
)

// Table is all that the stage holds of one object from one source. Its methods
// whose names begin with Start or Resume must not run beside any other.
type Table struct {
	db          *DB
	number      int64
	name, label string
	dry         bool
	names       *strings.Replacer
	texts       sync.Map // SQL with names in braces → the same with this table's names

	journal *Journal
	// inRun says that the object is part of the present migration, and is not just
	// known from an earlier one.
	inRun bool
	// rank puts the staging of the object's rows behind that of objects which are loaded earlier.
	rank int
	state
	// snapshot is the state of the snapshot, as this process knows it.
	snapshot atomic.Int64
	// indexed holds the indexes that are known to exist.
	indexed sync.Map
}

// state is a table's row in objects.
type state struct {
	Progress
	src, tgt *sobject.Layout
	// origins holds the source field of each mapped one, if those are only a view.
	origins []string
	epoch   int64
}

// Progress says what a table's rows were got and mapped under.
type Progress struct {
	// GetRun is the run that began the last Get. PutRun is the run that rows'
	// outcomes belong to, or zero if they have none.
	GetRun, PutRun int64
	// GetPrint and MapPrint are the fingerprints given to [Table.StartGet] and
	// [Table.StartMap]. Each is empty if its step has not begun.
	GetPrint, MapPrint string
	// GotAt and Since are those given to [Table.StartGet].
	GotAt, Since time.Time
	// Watermark and MarkPrint are those given to [Table.SetWatermark], if they still hold.
	Watermark time.Time
	MarkPrint string
}

// Name returns the object's name.
func (t *Table) Name() string { return t.name }

func newTable(db *DB, number int64, name, label string) *Table {
	t := &Table{db: db, number: number, name: name, label: label}
	t.setNames(false)
	return t
}

// setNames points the table at its own ID map or, if dry, at a dry run's copy of it.
func (t *Table) setNames(dry bool) {
	pairs := []string{"{object}", strconv.FormatInt(t.number, 10)}
	for _, kind := range []string{"src", "tgt", "row", "tree", "now", "key_of_src", "key_of_row", "id_of_now", "match_of_now"} {
		pairs = append(pairs, "{"+kind+"}", quote(kind+"_"+t.label))
	}
	for _, kind := range []string{"ids", "before", "out", "counts", "errors", "key_of_ids", "target_of_ids"} {
		own, copied := quote(kind+"_"+t.label), quote("dry_"+kind+"_"+t.label)
		pairs = append(pairs, "{"+kind+"}", map[bool]string{false: own, true: copied}[dry], "{real_"+kind+"}", own, "{dry_"+kind+"}", copied)
	}
	t.names, t.dry = strings.NewReplacer(pairs...), dry
	t.texts.Clear()
	t.indexed.Clear()
}

// text puts the table's own names into SQL. Field names are joined on afterwards,
// so braces in them stay as they are.
func (t *Table) text(sql string) string {
	if known, ok := t.texts.Load(sql); ok {
		return known.(string) //nolint:forcetypeassert // only strings are stored
	}
	text := t.names.Replace(sql)
	t.texts.Store(sql, text)
	return text
}

func (t *Table) sql(c *conn, sql string) *statement { return c.sql(t.text(sql)) }

func (t *Table) load(c *conn) error {
	return t.sql(c, `SELECT get_run, get_print, map_print, put_run, got_at, since, watermark, mark_print,
		epoch, origins, src_fields, tgt_fields
		FROM objects WHERE object = {object}`).each(func(r *row) (err error) {
		t.state = state{
			GetRun: r.int(), GetPrint: r.text(), MapPrint: r.text(), PutRun: r.int(),
			GotAt: r.time(), Since: r.time(), Watermark: r.time(), MarkPrint: r.text(),
			epoch: r.int(),
		}
		if t.origins, err = fromJSON[string](r.raw()); err != nil {
			return err
		}
		if t.src, err = readLayout(r); err == nil {
			t.tgt, err = readLayout(r)
		}
		return err
	})
}

// restart changes a table's state in one transaction, and reads it back.
func (t *Table) restart(ctx context.Context, change func(*conn) error) error {
	t.indexed.Clear()
	before := t.state
	err := t.db.write(ctx, func(c *conn) error {
		if err := change(c); err != nil {
			return err
		}
		return t.load(c)
	})
	if err != nil {
		t.state = before
	}
	return err
}

func readLayout(r *row) (*sobject.Layout, error) {
	names, err := fromJSON[string](r.raw())
	if err != nil {
		return nil, err
	}
	return sobject.NewLayout(names...)
}

// toJSON and fromJSON keep a list in a column, as NULL when it is empty.
func toJSON[T any](list []T) string {
	if len(list) == 0 {
		return ""
	}
	text, _ := json.Marshal(list) //nolint:errchkjson // the lists hold only strings and times
	return string(text)
}

func fromJSON[T any](text []byte) (list []T, err error) {
	if len(text) > 0 {
		if err := json.Unmarshal(text, &list); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
		}
	}
	return list, nil
}
