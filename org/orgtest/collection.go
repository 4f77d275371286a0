package orgtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/sfmove/sfmove/org/orgtest/internal/store"
)

const (
	maxTypeRuns = 10
	maxRetrieve = 2000
)

type rowError struct {
	StatusCode string   `json:"statusCode"`
	Message    string   `json:"message"`
	Fields     []string `json:"fields"`
}

type saveResult struct {
	ID      string     `json:"id,omitempty"`
	Success bool       `json:"success"`
	Errors  []rowError `json:"errors"`
	Created *bool      `json:"created,omitempty"`
}

func saveResults(outcomes []store.Outcome, withCreated bool) []saveResult {
	results := make([]saveResult, len(outcomes))
	for i, outcome := range outcomes {
		results[i] = saveResult{ID: outcome.ID, Success: outcome.Err == nil, Errors: []rowError{}}
		if err := outcome.Err; err != nil {
			results[i].Errors = []rowError{{err.Code, err.Message, append([]string{}, err.Fields...)}}
		}
		if withCreated {
			results[i].Created = new(outcome.Created)
		}
	}
	return results
}

func (o *Org) saveCollection(c *call) *reply {
	var request struct {
		AllOrNone bool
		Records   []jsonRecord
	}
	if err := json.Unmarshal(c.body, &request); err != nil {
		return refusal(http.StatusBadRequest, parseError(err))
	}
	save := store.Call{Op: c.op, AllOrNone: request.AllOrNone}
	if c.op == store.Upsert {
		if save.Key = o.upsertKey(c); save.Key == nil {
			return badKey(c)
		}
	}
	inputs := make([]store.Input, len(request.Records))
	for i, record := range request.Records {
		t, err := o.db.Table(record.typeName())
		if err == nil && save.Key != nil && t.Name != save.Key.Object() {
			err = store.Errorf("INVALID_TYPE", "Every record must be of type %s", save.Key.Object())
		}
		if err == nil {
			inputs[i], err = record.input(t)
		}
		if err != nil {
			return refusal(http.StatusBadRequest, err)
		}
	}
	return o.writeCollection(c, save, inputs)
}

func (o *Org) upsertKey(c *call) *store.Column {
	if t, err := o.db.Table(c.PathValue("object")); err == nil {
		if key, err := t.Column(c.PathValue("key")); err == nil && key.IsKey() {
			return key
		}
	}
	return nil
}

func badKey(c *call) *reply {
	return refusal(http.StatusNotFound, store.Errorf("NOT_FOUND", "Provided external ID field does not exist or is not accessible: %s", c.PathValue("key")))
}

func list(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func (o *Org) deleteCollection(c *call) *reply {
	var inputs []store.Input
	for _, id := range list(c.URL.Query().Get("ids")) {
		inputs = append(inputs, o.db.IDInput(id))
	}
	return o.writeCollection(c, store.Call{Op: store.Delete, AllOrNone: c.URL.Query().Get("allOrNone") == "true"}, inputs)
}

func (o *Org) writeCollection(c *call, save store.Call, inputs []store.Input) *reply {
	runs := len(slices.CompactFunc(slices.Clone(inputs), func(a, b store.Input) bool { return a.Table == b.Table }))
	switch {
	case len(inputs) == 0:
		return badRequest("REQUIRED_FIELD_MISSING", "At least 1 record is required")
	case len(inputs) > chunkSize:
		return badRequest("EXCEEDED_ID_LIMIT", "record limit reached. cannot submit more than %d records into this call", chunkSize)
	case runs > maxTypeRuns && save.Op != store.Delete:
		return badRequest("INVALID_BATCH_REQUEST", "Cannot have more than %d chunks in a single operation. Please rearrange the data to reduce chunking.", maxTypeRuns)
	case mixesSetup(inputs):
		return badRequest("MIXED_DML_OPERATION", "A setup object cannot share a call with another type")
	}
	return ok(saveResults(o.writeNow(c, save, inputs), save.Op == store.Upsert))
}

func mixesSetup(inputs []store.Input) bool {
	i := slices.IndexFunc(inputs, func(in store.Input) bool { return in.Table != nil && in.Table.Setup })
	return i >= 0 && slices.ContainsFunc(inputs, func(in store.Input) bool { return in.Table != nil && !in.Table.Setup })
}

// writeNow runs a synchronous write, once a worker is free.
func (o *Org) writeNow(c *call, save store.Call, inputs []store.Input) []store.Outcome {
	if o.occupy(o.workers) {
		defer func() { <-o.workers }()
	}
	save.Assign = !strings.EqualFold(c.Header.Get("Sforce-Auto-Assign"), "false")
	if t := inputs[0].Table; t != nil {
		save.Horizon = t.Horizon()
	}
	c.fault.failRows(inputs, 0)
	return o.transact(save, inputs)
}

func (o *Org) retrieveCollection(c *call) *reply {
	request := struct{ IDs, Fields []string }{list(c.URL.Query().Get("ids")), list(c.URL.Query().Get("fields"))}
	if c.Method == http.MethodPost {
		if err := json.Unmarshal(c.body, &request); err != nil {
			return refusal(http.StatusBadRequest, parseError(err))
		}
	}
	t, err := o.db.Table(c.PathValue("object"))
	switch {
	case err != nil:
		return notFound()
	case len(request.IDs) == 0 || len(request.Fields) == 0:
		return badRequest("MISSING_ARGUMENT", "ids and fields are required")
	case len(request.IDs) > maxRetrieve:
		return badRequest("EXCEEDED_ID_LIMIT", "record limit reached. cannot submit more than %d records into this call", maxRetrieve)
	}
	result, err := t.Retrieve(request.IDs, request.Fields)
	if err != nil {
		return refusal(http.StatusBadRequest, err)
	}
	o.chargeRead(result.Len())
	return newRecords(c, result).reply("", span(0, result.Len()), "")
}
