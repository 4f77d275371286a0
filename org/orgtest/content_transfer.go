package orgtest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/sfmove/sfmove/org/orgtest/internal/store"
	"github.com/sfmove/sfmove/sobject"
)

// blobPart is the file that came with a multipart write.
type blobPart struct{ field, sum string }

func (o *Org) contentRoutes() map[string]route {
	return map[string]route{"GET $D/sobjects/{object}/{value}/{field}": {DownloadFile, "", o.download}}
}

func (o *Org) download(c *call) *reply {
	t, err := o.db.Table(c.PathValue("object"))
	if err != nil {
		return notFound()
	}
	column := binaryColumn(t, c.PathValue("field"))
	if column == nil {
		return unsupported(c)
	}
	row := o.Get(c.PathValue("value"))
	sum := row[column.Name]
	if _, known := o.content.find(sum); !known || o.db.TableOf(row["Id"]) != t || o.hides(row) {
		return notFound()
	}
	return streamed(cmp.Or(row["ContentType"], "application/octetstream"), func(w io.Writer) {
		file, err := o.content.open(sum)
		if err == nil {
			_, err = io.Copy(w, file)
			_ = file.Close()
		}
		if err != nil {
			panic(http.ErrAbortHandler) // so that a part does not pass for the whole
		}
	})
}

func binaryColumn(t *store.Table, name string) *store.Column {
	if column, err := t.Column(name); err == nil && column.Type == sobject.TypeBase64 {
		return column
	}
	return nil
}

// carriesFile reports whether a call is a multipart write of one row.
func (c *call) carriesFile() bool {
	return c.kind == Write && c.op != store.Delete && c.sends("multipart/form-data") && !strings.Contains(c.URL.Path, "/composite/")
}

// readFile takes in a multipart write: its JSON as the call's body, and then its
// file, which never sits in memory.
func (o *Org) readFile(c *call) *reply {
	limit := int64(maxMultipartBytes)
	if strings.EqualFold(c.PathValue("object"), versionObject) {
		limit = maxVersionBytes
	}
	switch err := o.readParts(c, limit); {
	case errors.Is(err, errTooLarge):
		return refusal(http.StatusRequestEntityTooLarge, store.Errorf("EXCEEDED_MAX_SIZE_REQUEST", "Exceeded max size limit of %d", limit))
	case err != nil:
		return badRequest("INVALID_MULTIPART_REQUEST", "%v", err)
	}
	return nil
}

func (o *Org) readParts(c *call, limit int64) error {
	parts, err := c.MultipartReader()
	if err != nil {
		return err
	}
	part, err := parts.NextPart()
	if err != nil {
		return err
	}
	if part.FormName() == "" || part.FileName() != "" || !strings.HasPrefix(part.Header.Get("Content-Type"), "application/json") {
		return errors.New("the first part must be named JSON, with no filename")
	}
	if c.body, err = io.ReadAll(io.LimitReader(part, maxBodyBytes)); err != nil {
		return err
	}
	if part, err = parts.NextPart(); err != nil {
		return err
	}
	if part.FileName() == "" {
		return errors.New("the binary part must have a filename")
	}
	c.blob.field = part.FormName()
	if c.blob.sum, err = o.keep(part, limit); err != nil {
		return err
	}
	// Only a bare io.EOF says that the closing boundary came.
	if _, err = parts.NextPart(); err != io.EOF { //nolint:errorlint // see above
		return cmp.Or(err, errors.New("a request can carry only one file"))
	}
	return nil
}

// takeBlobs returns the cells for the bodies of a single row, whether they came
// as a part or as base64, and removes those from the record.
func (o *Org) takeBlobs(c *call, t *store.Table, record jsonRecord) (cells []store.Cell, _ *store.Error) {
	for name, raw := range record {
		column := binaryColumn(t, name)
		if column == nil {
			continue
		}
		text, _ := scalar(raw)
		sum, err := o.keep(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)), maxBodyBytes)
		if err != nil {
			return nil, store.Errorf("JSON_PARSER_ERROR", "Cannot deserialize instance of base64 for %s: %v", column.Name, err)
		}
		cells = append(cells, store.Cell{Column: column, Value: sum})
		delete(record, name)
	}
	if c.kind != UploadFile {
		return cells, nil
	}
	column := binaryColumn(t, c.blob.field)
	if column == nil || cells != nil {
		return nil, store.Errorf("INVALID_MULTIPART_REQUEST", "The binary part must be named after a binary field of %s that the JSON leaves out", t.Name)
	}
	return []store.Cell{{Column: column, Value: c.blob.sum}}, nil
}
