package sfmove

import "github.com/sfmove/sfmove/load"

func (s *session) newLoader(dry bool) *load.Loader {
	options := s.loadOptions(s.plan, s.all)
	options.Journal, options.Run, options.DryRun = s.journal, s.run.ID, dry
	options.Narrow = s.joined()
	return load.New(s.target, options)
}

// loadOptions takes a nil plan for work that reads no source.
func (m *Migration) loadOptions(plan *Plan, objects []*object) load.Options {
	options, c := m.keyOptions(), &m.config
	options.Source, options.Masking, options.Logger = m.source, c.Masking, c.Logger
	options.Overwrite, options.ResendUnknown = c.Overwrite, c.ResendUnknown
	options.Concurrency, options.BulkFrom, options.CallTimeout = c.Concurrency, c.BulkFrom, c.CallTimeout
	if plan != nil {
		options.Owners = plan.owners
	}
	for _, o := range objects {
		// Of an object that is only found, the rest is as if it were not moved.
		if o.broughtBy == nil || o.load.Operation.Writes() {
			options.Scope = append(options.Scope, o.loadScope())
		}
	}
	return options
}

func (o *object) loadScope() load.Scope {
	return load.Scope{Object: o.load, Query: o.query, Map: o.mapper.Map, Origin: o.mapper.Origin, Expands: o.mapper.Expands(), Unlisted: o.broughtBy != nil}
}
