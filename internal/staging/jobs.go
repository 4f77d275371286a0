package staging

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"math"
	"time"

	"github.com/sfmove/sfmove/load"
	"github.com/sfmove/sfmove/org"
)

// Begin implements [load.Journal].
func (j *Journal) Begin(ctx context.Context, job *load.Job, images []load.Image) error {
	t, err := j.Table(job.Object)
	if err != nil {
		return err
	}
	if t.dry {
		job.Number = math.MaxInt64
		return j.db.write(ctx, func(c *conn) error { return t.saveImages(c, job.Run, images) })
	}
	writes, err := encodeWrites(job.Writes)
	if err != nil {
		return err
	}
	err = j.db.writeDurably(ctx, func(c *conn) (err error) {
		job.Number, err = t.sql(c, `INSERT INTO log_jobs (run, object, purpose, api, operation, external_id, remote_id, rows, sent)
			VALUES (?, {object}, ?, ?, ?, ?, ?, ?, ?) RETURNING job`).int(job.Run).text(string(job.Purpose)).
			text(string(job.API)).text(string(job.Operation)).
			text(job.ExternalID).text(job.Remote).int(int64(len(job.Writes))).time(job.Sent).number()
		if err != nil {
			return err
		}
		if err := t.saveImages(c, job.Run, images); err != nil {
			return err
		}
		return c.sql("INSERT INTO open_jobs VALUES (?, ?, ?)").int(job.Number).int(int64(len(job.Writes))).blob(writes).exec()
	})
	return cmp.Or(err, lapsed(ctx))
}

func (t *Table) saveImages(c *conn, run int64, images []load.Image) error {
	save := t.sql(c, "INSERT INTO {before} VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING")
	for _, image := range images {
		save.int(run).int(image.Slot).text(image.Field).text(string(image.ID)).value(image.Value).id(int64(image.Sent)).id(int64(image.Left))
		if err := save.text(image.To.Text()).add(); err != nil {
			return err
		}
	}
	return nil
}

// Commit implements [load.Journal].
func (j *Journal) Commit(ctx context.Context, object string, entries []load.Entry, job *load.Job) error {
	t, err := j.Table(object)
	if err != nil || len(entries) == 0 && job == nil {
		return err
	}
	return j.db.write(ctx, func(c *conn) error {
		if err := t.saveEntries(c, entries); err != nil || job == nil || t.dry {
			return err
		}
		return saveJob(c, job, entries)
	})
}

func saveJob(c *conn, job *load.Job, entries []load.Entry) error {
	var applied int64
	for i := range entries {
		if entries[i].Job == job.Number {
			applied++
		}
	}
	until := job.Until
	if len(job.Writes) == 0 {
		until = time.Time{}
	}
	err := c.sql("UPDATE log_jobs SET applied = applied + ?, ended = ?, until = ? WHERE job = ?").
		int(applied).time(job.Ended).time(until).int(job.Number).exec()
	if err != nil {
		return err
	}
	if len(job.Writes) == 0 {
		return c.sql("DELETE FROM open_jobs WHERE job = ?").int(job.Number).exec()
	}
	writes, err := encodeWrites(job.Writes)
	if err != nil {
		return err
	}
	return c.sql("UPDATE open_jobs SET unanswered = ?, writes = ? WHERE job = ?").int(int64(len(job.Writes))).blob(writes).int(job.Number).exec()
}

// Jobs implements [load.Journal].
func (j *Journal) Jobs(ctx context.Context, object string) (jobs []*load.Job, err error) {
	t, err := j.Table(object)
	if err != nil || t.dry {
		return nil, err
	}
	err = j.db.read(ctx, func(c *conn) error {
		return t.sql(c, `SELECT j.job, run, purpose, api, operation, external_id, remote_id, sent, ended, until, writes
			FROM open_jobs o CROSS JOIN log_jobs j ON j.job = o.job WHERE object = {object} ORDER BY o.job`).each(func(r *row) error {
			job := &load.Job{
				Number: r.int(), Run: r.int(), Purpose: load.Purpose(r.text()), API: load.API(r.text()),
				Object: t.name, Operation: org.Operation(r.text()), ExternalID: r.text(),
				Remote: r.text(), Sent: r.time(), Ended: r.time(), Until: r.time(),
			}
			jobs = append(jobs, job)
			if err := gob.NewDecoder(bytes.NewReader(r.raw())).Decode(&job.Writes); err != nil {
				return fmt.Errorf("%w: job %d: %w", ErrDamaged, job.Number, err)
			}
			return nil
		})
	})
	return jobs, err
}

// encodeWrites uses gob, which goes by field names. Those of [load.Write] are
// therefore part of the stage's format.
func encodeWrites(writes []*load.Write) ([]byte, error) {
	var buf bytes.Buffer
	err := gob.NewEncoder(&buf).Encode(writes)
	return buf.Bytes(), err
}
