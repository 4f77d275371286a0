package load

import (
	"context"
	"slices"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/internal/standard"
	"github.com/sfmove/sfmove/sobject"
)

// A link between a file and a record does not say who made it, and its time cannot tell a run's
// from one that a person made meanwhile. So the org's own are known by what they point at.

const versionObject = "ContentVersion"

func (r relation) ofLinks() bool { return r.schema.Name == standard.Of(versionObject).File.Links }

// withoutOrgsLinks leaves out the links that the org made by itself: to a file's owner, and to
// where a version that a run loaded was first published.
func (u *undoer) withoutOrgsLinks(ctx context.Context, w *Writer, r relation, links []sobject.Record, loaded map[string]Entry) ([]sobject.Record, error) {
	known := standard.Of(versionObject)
	document, in := known.Twin.Field, extract.OneOf(known.Twin.Field)
	for _, link := range links {
		in.Values.Add(link.Get(document).Text())
	}
	places := map[string][2]sobject.Value{}
	var ids []string
	for version, err := range extract.Rows(ctx, w.reading, extract.Query{Object: versionObject, Fields: []string{document, known.File.FirstOnly}, In: in}) {
		if err != nil {
			return nil, err
		}
		places[version.Key], ids = [2]sobject.Value(version.Values()), append(ids, version.Key)
	}
	versions, err := w.journal.Owners(ctx, versionObject, ids)
	published := map[[2]sobject.Value]bool{}
	for id, e := range versions {
		published[places[id]] = published[places[id]] || e.CreatedIn != 0
	}
	return slices.DeleteFunc(links, func(link sobject.Record) bool {
		owners := standard.Of(r.schema.Name).Screen(link) != ""
		return loaded[link.Key].CreatedIn == 0 && (owners || published[[2]sobject.Value{link.Get(document), link.Get(known.File.LinkedTo)}])
	}), err
}
