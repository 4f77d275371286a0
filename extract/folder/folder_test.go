package folder_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/extract/csvfile"
	"github.com/sfmove/sfmove/extract/folder"
	"github.com/sfmove/sfmove/org"
	"github.com/sfmove/sfmove/org/orgtest"
	"github.com/sfmove/sfmove/sobject"
)

const helloSum = "5d41402abc4b2a76b9719d911017c592"

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	name = filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	return name
}

func read(t *testing.T, source extract.Source, q extract.Query) (rows []string) {
	t.Helper()
	for r, err := range extract.Rows(t.Context(), source, q) {
		require.NoError(t, err)
		cells := []string{r.Key}
		for _, v := range r.Values() {
			cells = append(cells, v.Text())
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return rows
}

func blob(t *testing.T, source extract.Source, key string) (string, error) {
	t.Helper()
	blobs, ok := source.(extract.Blobs)
	require.True(t, ok)
	var body strings.Builder
	err := blobs.Blob(t.Context(), "ContentVersion", key, "VersionData", &body)
	return body.String(), err
}

func connect(t *testing.T) *org.Conn {
	t.Helper()
	conn, err := orgtest.Start(t, orgtest.Options{ExternalID: "Key__c"}).Connect(t.Context())
	require.NoError(t, err)
	return conn
}

func TestAFolderListsItsFilesAndNotItsLitter(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a/Q1 plan.v2.pdf", "README", ".DS_Store", "a/Thumbs.db", "a/~$plan.docx", ".git/config"} {
		write(t, dir, name, "hello")
	}
	source, all := folder.New("files", dir), extract.Query{Object: "contentversion"}
	assert.Equal(t, []string{"README|README|README|5|" + helloSum, "a/Q1 plan.v2.pdf|Q1 plan.v2|a/Q1 plan.v2.pdf|5|" + helloSum}, read(t, source, all))

	all.In = extract.OneOf("Id", "README")
	n, err := source.Count(t.Context(), all)
	require.NoError(t, err)
	assert.EqualValues(t, 1, n)
	_, err = folder.New("files", filepath.Join(dir, "typo")).Count(t.Context(), all)
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestALinkOutOfTheFolderIsNamedAndNotFollowed(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(write(t, t.TempDir(), "other", "elsewhere"), filepath.Join(dir, "link")); err != nil {
		t.Skip("this system makes no symbolic links:", err)
	}
	source := folder.New("files", dir)
	assert.Equal(t, []string{"link|link|link||"}, read(t, source, extract.Query{Object: "ContentVersion"}))
	body, err := blob(t, source, "link")
	var fault *extract.BlobError
	require.ErrorAs(t, err, &fault)
	assert.Empty(t, body)
}

func TestAManifestNamesFilesAsPeopleTypeThem(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "files")
	full := write(t, dir, "a/b.txt", "hello")
	outside := write(t, top, "outside.txt", "hello")
	const header = "Id,Title,VersionData\n"
	list := write(t, top, "list.csv", header+"1,x,a/b.txt\n2,x, .\\a\\b.txt \n3,x,"+full+"\n4,x,gone.txt\n5,x,\n6,x,..\\outside.txt\n7,x,"+outside+"\n8,x,a\n")
	rows, err := csvfile.New("list", connect(t), csvfile.Options{}, csvfile.Object{Name: "ContentVersion", Files: []string{list}})
	require.NoError(t, err)
	source := folder.With(rows, dir)

	schema, err := source.Describe(t.Context(), "ContentVersion")
	require.NoError(t, err)
	field, err := schema.Field("VersionData")
	require.NoError(t, err)
	assert.Equal(t, sobject.TypeBase64, field.Type)
	q := extract.Query{Object: "ContentVersion", Fields: []string{"ContentSize", "Title"}}
	assert.Equal(t, []string{"1|5|x", "2|5|x", "3|5|x", "4||x", "5||x", "6||x", "7||x", "8||x"}, read(t, source, q))

	for _, key := range []string{"1", "2", "3"} {
		body, err := blob(t, source, key)
		require.NoError(t, err)
		assert.Equal(t, "hello", body)
	}
	for key, cause := range map[string]string{"4": "gone.txt", "5": "no path", "6": "escapes", "7": "escapes", "8": "not a regular file"} {
		_, err = blob(t, source, key)
		var fault *extract.BlobError
		require.ErrorAs(t, err, &fault)
		require.ErrorContains(t, err, cause)
	}
	_, err = blob(t, source, "4")
	require.ErrorIs(t, err, fs.ErrNotExist)

	write(t, top, "list.csv", header+"4,x,a/b.txt\n")
	assert.Equal(t, []string{"4|4|x|5|" + helloSum}, read(t, source, extract.Query{Object: "ContentVersion"}))
	_, err = blob(t, source, "4")
	require.NoError(t, err, "a mended path is seen once the rows are read again")
}

func TestAWrappedSourceKeepsItsAbilitiesAndGainsNone(t *testing.T) {
	conn := connect(t)
	fromOrg, fromMemory := folder.With(extract.Org(conn), t.TempDir()), folder.With(extract.Records("rows"), t.TempDir())
	for _, ability := range []any{(*extract.Clock)(nil), (*extract.Sampler)(nil), (*interface{ Conn() *org.Conn })(nil)} {
		assert.Implements(t, ability, fromOrg)
		assert.NotImplements(t, ability, fromMemory)
	}
	_, err := blob(t, fromOrg, "068000000000001")
	require.ErrorIs(t, err, fs.ErrNotExist, "the org is asked for its own files")
}
