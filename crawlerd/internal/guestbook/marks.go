package guestbook

import "slices"

// maxMarks is how many of a crawl's latest fetches are kept for its timeline.
const maxMarks = 20_000

// A Mark is one request. Start is in Unix microseconds, and Status is 0 if no answer came.
type Mark struct {
	Start, Milliseconds, Status int64
}

// AddMarks notes requests, and forgets the oldest.
func (tx *Tx) AddMarks(marks []Mark) error {
	if len(marks) == 0 {
		return nil
	}
	tx.Requests += int64(len(marks))
	for _, m := range marks {
		if err := tx.file.exec("INSERT INTO marks VALUES (?, ?, ?)", m.Start, m.Milliseconds, m.Status); err != nil {
			return err
		}
	}
	return tx.file.exec("DELETE FROM marks WHERE rowid <= last_insert_rowid() - ?", maxMarks)
}

// Marks returns the latest requests, oldest first.
func (tx *Tx) Marks() ([]Mark, error) {
	var marks []Mark
	var m Mark
	err := tx.file.each("SELECT * FROM marks", nil, []any{&m.Start, &m.Milliseconds, &m.Status}, func() error {
		marks = append(marks, m)
		return nil
	})
	slices.SortFunc(marks, func(a, b Mark) int { return int(a.Start - b.Start) })
	return marks, err
}
