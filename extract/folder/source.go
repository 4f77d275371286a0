package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/internal/reading"
	"github.com/sfmove/sfmove/sobject"
)

// Source is an [extract.Source] and [extract.Blobs] of the files under a folder.
type Source struct {
	name, dir string
	schema    *sobject.Schema
}

// New returns a source whose one object, ContentVersion, has a row for each file
// under dir. A row's key and PathOnClient are the file's path from dir, with
// slashes, and its Title is the file's name less the extension. The stage knows a
// row by the source's name and its key, so keep the name from run to run.
//
// It leaves out what systems and editors leave behind: files and folders whose names
// start with "." or "~$", and Thumbs.db, desktop.ini and __MACOSX. It also leaves out
// devices, pipes and links to folders. It refuses a query with Where or Since.
func New(name, dir string) *Source {
	text := func(name string) sobject.Field {
		return sobject.Field{Name: name, Label: name, Type: sobject.TypeString, Createable: true}
	}
	fields := append([]sobject.Field{text("Title"), text("PathOnClient")}, fileFields(versionObject)...)
	return &Source{name, dir, &sobject.Schema{Name: versionObject, Label: "Content Version", Queryable: true, Fields: fields}}
}

// Name returns the name given to [New].
func (s *Source) Name() string { return s.name }

// Describe returns the schema of ContentVersion.
func (s *Source) Describe(_ context.Context, object string) (*sobject.Schema, error) {
	if !strings.EqualFold(object, versionObject) {
		return nil, &sobject.UnknownError{Object: object, Nearest: versionObject}
	}
	return s.schema, nil
}

// Count lists the folder.
func (s *Source) Count(ctx context.Context, q extract.Query) (n int64, err error) {
	q.Fields = []string{"Title"}
	err = s.read(ctx, q, func(sobject.Record) error { n++; return nil })
	return n, reading.About(q.Object, err)
}

// Chunks returns one chunk, of the whole folder.
func (s *Source) Chunks(ctx context.Context, q extract.Query) ([]extract.Chunk, error) {
	n, err := s.Count(ctx, q)
	if err != nil {
		return nil, err
	}
	return []extract.Chunk{{Rows: n}}, nil
}

// Read yields the rows folder by folder, in the order of their names. A folder that
// cannot be listed is an error, since its files could not even be named.
func (s *Source) Read(ctx context.Context, q extract.Query, c extract.Chunk) iter.Seq2[sobject.Record, error] {
	return reading.Stream(func(emit reading.Emitter) error {
		if c != (extract.Chunk{Rows: c.Rows}) {
			return reading.About(q.Object, reading.ErrForeignChunk)
		}
		return reading.About(q.Object, s.read(ctx, q, emit))
	})
}

// Blob streams the file whose path is key.
func (s *Source) Blob(ctx context.Context, object, key, field string, to io.Writer) error {
	if !strings.EqualFold(object, versionObject) || !strings.EqualFold(field, bodyField) {
		return fmt.Errorf("a folder has no binary field %s.%s", object, field)
	}
	return send(ctx, s.dir, key, to)
}

func (s *Source) read(ctx context.Context, q extract.Query, emit reading.Emitter) error {
	if _, err := s.Describe(ctx, q.Object); err != nil {
		return err
	}
	p, err := reading.Project(s.schema, q.Fields)
	switch {
	case err != nil:
		return err
	case q.Where != "":
		return errors.New("a folder cannot be read with Where; filter the rows in the mapping")
	case !q.Since.IsZero():
		return reading.ErrSince
	}
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	wanted, err := s.filter(ctx, root, q.In)
	if err != nil {
		return err
	}
	return walk(root, func(name string) error {
		if !wanted(name) {
			return ctx.Err()
		}
		r := row(ctx, root, p, name)
		if ctx.Err() != nil { // the checksum may be cut short
			return ctx.Err()
		}
		return emit(r)
	})
}

func (s *Source) filter(ctx context.Context, root *os.Root, in *extract.In) (func(name string) bool, error) {
	if in == nil {
		return func(string) bool { return true }, nil
	}
	field := in.Field
	if strings.EqualFold(field, reading.IDField) {
		field = "PathOnClient" // any will do, since the key is tested
	}
	tested, err := reading.Project(s.schema, []string{field})
	if err != nil {
		return nil, err
	}
	matches, err := in.Matcher(s.schema)
	return func(name string) bool { return matches(row(ctx, root, tested, name)) }, err
}

func row(ctx context.Context, root *os.Root, p reading.Projection, name string) sobject.Record {
	values := make([]sobject.Value, len(p.Fields))
	for i, f := range p.Fields {
		switch base := path.Base(name); f.Name {
		case "Title":
			values[i] = sobject.Text(cmp.Or(strings.TrimSpace(strings.TrimSuffix(base, path.Ext(base))), base))
		case "PathOnClient":
			values[i] = sobject.Text(name)
		default:
			values[i] = measure(ctx, root, name, f.Name)
		}
	}
	return p.Layout.Record(name, values)
}

// walk visits each file. A link that is broken or leads outside counts as one, so
// that it is reported.
func walk(root *os.Root, visit func(name string) error) error {
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case litter(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case litter(entry.Name()) || entry.IsDir():
			return nil
		case !entry.Type().IsRegular():
			if _, err := sizeOf(root, name); errors.Is(err, errNotRegular) {
				return nil
			}
		}
		return visit(name)
	})
}

func litter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") ||
		slices.Contains([]string{"thumbs.db", "desktop.ini", "__macosx"}, strings.ToLower(name))
}
