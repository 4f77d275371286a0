package folder

import (
	"context"

	"github.com/sfmove/sfmove/extract"
	"github.com/sfmove/sfmove/org"
)

// With gives source the files under dir. Where its ContentVersion has a column
// VersionData, or its Attachment a column Body, that column holds each file's path:
// from dir, or in full if it lies under dir, with slashes or backslashes. Other objects
// and columns pass through, except that a size or checksum is measured on disk.
//
// The result is an [extract.Blobs], and is a clock, a sampler or an org's source if
// source is. The first Blob after a Read reads the object's paths again and keeps
// them, at about 100 bytes a row besides their text, for up to [MaxFiles] rows.
func With(source extract.Source, dir string) extract.Source {
	m := &manifest{Source: source, dir: dir, paths: map[string]*paths{}}
	clock, isClock := source.(extract.Clock)
	inner, isSampler := source.(extract.Sampler)
	sampler := &sampler{m, inner}
	conn, isOrg := source.(connected)
	switch {
	case isOrg && isClock && isSampler:
		return struct {
			*manifest
			connected
			extract.Clock
			extract.Sampler
		}{m, conn, clock, sampler}
	case isOrg && isClock:
		return struct {
			*manifest
			connected
			extract.Clock
		}{m, conn, clock}
	case isOrg && isSampler:
		return struct {
			*manifest
			connected
			extract.Sampler
		}{m, conn, sampler}
	case isOrg:
		return struct {
			*manifest
			connected
		}{m, conn}
	case isClock && isSampler:
		return struct {
			*manifest
			extract.Clock
			extract.Sampler
		}{m, clock, sampler}
	case isClock:
		return struct {
			*manifest
			extract.Clock
		}{m, clock}
	case isSampler:
		return struct {
			*manifest
			extract.Sampler
		}{m, sampler}
	}
	return m
}

type connected interface{ Conn() *org.Conn }

type sampler struct {
	manifest *manifest
	inner    extract.Sampler
}

func (s *sampler) Sample(ctx context.Context, q extract.Query, n int) ([]string, error) {
	return s.manifest.ask(ctx, q, func(ctx context.Context, q extract.Query) ([]string, error) { return s.inner.Sample(ctx, q, n) })
}

// ParentFields passes on the fields by which a source of files names parents.
func (m *manifest) ParentFields(ctx context.Context, object string) (map[string][]string, error) {
	if inner, ok := m.Source.(interface {
		ParentFields(ctx context.Context, object string) (map[string][]string, error)
	}); ok {
		return inner.ParentFields(ctx, object)
	}
	return map[string][]string{}, nil
}
