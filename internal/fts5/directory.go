package fts5

import (
	"database/sql"
	"errors"
)

// The id of a row of fts_data is its segment, some flags for what is not a leaf, and its number.
const segmentShift, numberBits = 37, 31

// Directory returns the index, without its Read, of an optimized table named fts. Adding base to a
// leaf's number gives its id in fts_data.
func Directory(db *sql.DB) (x Index, base int64, _ error) {
	rows, err := db.Query("SELECT segid, term, pgno / 2 FROM main.fts_idx ORDER BY segid, term")
	if err != nil {
		return x, 0, err
	}
	defer rows.Close()
	for rows.Next() {
		var segment int64
		var term []byte
		var leaf uint32
		if err := rows.Scan(&segment, &term, &leaf); err != nil {
			return x, 0, err
		}
		if base != 0 && base != segment<<segmentShift {
			return x, 0, errors.New("the full-text index has several segments")
		}
		base, x.Terms, x.Leaves = segment<<segmentShift, append(x.Terms, term), append(x.Leaves, leaf)
	}
	if err := rows.Err(); err != nil || base == 0 {
		return x, 0, err
	}
	err = db.QueryRow("SELECT max(id) - ?1 FROM main.fts_data WHERE id < ?2", base, base+1<<numberBits).Scan(&x.Last)
	return x, base, err
}
