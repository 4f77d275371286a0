package staging

// assignWaves fills the temporary table waves with the wave of each pending row
// that has to wait for a parent in its own object. Other rows are in wave 0. Rows
// in or under a loop, or deeper than most, share the last wave.
func (t *Table) assignWaves(c *conn, most int) error {
	err := c.script(`CREATE TEMP TABLE waves (row INTEGER PRIMARY KEY, wave INTEGER NOT NULL);
		CREATE TEMP TABLE waits (child INTEGER, parent INTEGER, PRIMARY KEY (child, parent)) WITHOUT ROWID`)
	if err != nil {
		return err
	}
	// A parent that has a target ID, or that will not be sent, holds nothing up.
	waits, err := t.sql(c, `INSERT INTO waits SELECT e.row, p.row
		FROM {tree} e LEFT JOIN {ids} i ON i.key = e.parent CROSS JOIN {row} p ON p.key = e.parent
		WHERE p.outcome IS NULL AND (i.target_id IS NULL OR i.gone = 1) AND `+isPending+" ON CONFLICT DO NOTHING").int(t.epoch).change()
	if err != nil {
		return err
	}
	if waits > 0 {
		if err := peel(c, most, waits); err != nil {
			return err
		}
	}
	return c.script("DROP TABLE waits")
}

// peel takes the hierarchy a level at a time. Each step touches only the rows of
// its level, so the whole takes time in proportion to the rows however deep it is.
func peel(c *conn, most int, waits int64) error {
	err := c.script(`CREATE INDEX waits_by_parent ON waits (parent);
		INSERT INTO waves SELECT parent, 0 FROM waits EXCEPT SELECT child, 0 FROM waits ORDER BY 1;
		CREATE INDEX waves_by_wave ON waves (wave)`)
	if err != nil {
		return err
	}
	left, err := c.sql("SELECT count(*) FROM (SELECT DISTINCT child FROM waits) children").number()
	if err != nil {
		return err
	}
	query := "INSERT INTO waves SELECT w.child, ?1 FROM waves done CROSS JOIN waits w ON w.parent = done.row WHERE done.wave = ?1 - 1"
	if left < waits { // some rows have several parents
		query += ` AND NOT EXISTS (SELECT 1 FROM waits other WHERE other.child = w.child AND other.parent != w.parent
			AND NOT EXISTS (SELECT 1 FROM waves WHERE row = other.parent))`
	}
	next, wave := c.sql(query+" ORDER BY 1 ON CONFLICT DO NOTHING"), int64(1)
	for ; most == 0 || wave < int64(most); wave++ {
		placed, err := next.int(wave).change()
		if left -= placed; err != nil || left == 0 {
			return err
		} else if placed == 0 {
			break
		}
	}
	return c.sql("INSERT INTO waves SELECT child, ? FROM waits WHERE true ON CONFLICT DO NOTHING").int(wave).exec()
}

// waveSizes returns about how many rows each wave has.
func (t *Table) waveSizes(c *conn) (map[int]int64, error) {
	all, err := t.sql(c, "SELECT count(*) FROM {row}").number()
	if err != nil {
		return nil, err
	}
	sizes := map[int]int64{0: all}
	err = c.sql("SELECT wave, count(*) FROM waves WHERE wave > 0 GROUP BY wave").each(func(r *row) error {
		wave, rows := int(r.int()), r.int()
		sizes[wave] = rows
		sizes[0] -= rows
		return nil
	})
	return sizes, err
}
