package fts5_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	_ "github.com/mattn/go-sqlite3"

	"github.com/muster-search/muster/internal/fts5"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// table fills a table with words of very uneven frequency. Small leaves make every kind of break between them common.
func table(t testing.TB, seed uint64) (*sql.DB, *fts5.Index) {
	random := rand.New(rand.NewPCG(seed, 0))
	db, err := sql.Open("sqlite3", ":memory:")
	check(t, err)
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	_, err = db.Exec(fmt.Sprintf(`CREATE VIRTUAL TABLE fts USING fts5(a, b, c, content='');
		CREATE VIRTUAL TABLE occurrence USING fts5vocab(fts, instance);
		INSERT INTO fts (fts, rank) VALUES ('pgsz', %d), ('hashsize', %d); BEGIN`, []int{32, 45, 200, 4050}[seed%4], []int{500, 1 << 24}[seed/4%2]))
	check(t, err)
	text := func() string {
		var words strings.Builder
		for range random.IntN(1 << random.IntN(9)) {
			fmt.Fprintf(&words, "w%o ", random.IntN(1<<random.IntN(10)))
		}
		return words.String()
	}
	for i, row := uint64(0), 0; i < seed*seed/2; i, row = i+1, row+1+random.IntN(1<<random.IntN(16)) {
		_, err = db.Exec("INSERT INTO fts (rowid, a, b, c) VALUES (?, ?, ?, ?)", row, text(), text(), text())
		check(t, err)
	}
	_, err = db.Exec("COMMIT; INSERT INTO fts (fts) VALUES ('optimize')")
	check(t, err)
	x, base, err := fts5.Directory(db)
	check(t, err)
	leaves := make([][]byte, x.Last+1)
	for leaf := range int64(x.Last) {
		check(t, db.QueryRow("SELECT block FROM fts_data WHERE id = ?", base+leaf+1).Scan(&leaves[leaf+1]))
	}
	x.Read = func(leaf uint32) ([]byte, error) { return leaves[leaf], nil }
	return db, &x
}

type posting struct {
	row     uint32
	offsets [3][]int32
}

func decode(row uint32, positions fts5.Positions) posting {
	p := posting{row: row}
	positions.Decode(p.offsets[:])
	return p
}

// stock returns each term's postings as FTS5 itself gives them.
func stock(t *testing.T, db *sql.DB) map[string][]posting {
	rows, err := db.Query("SELECT term, doc, col, offset FROM occurrence")
	check(t, err)
	defer rows.Close()
	all := map[string][]posting{}
	for rows.Next() {
		var term, column string
		var row uint32
		var offset int32
		check(t, rows.Scan(&term, &row, &column, &offset))
		if n := len(all[term]); n == 0 || all[term][n-1].row != row {
			all[term] = append(all[term], posting{row: row})
		}
		offsets := &all[term][len(all[term])-1].offsets[column[0]-'a']
		*offsets = append(*offsets, offset)
	}
	check(t, rows.Err())
	return all
}

func equal(a, b posting) bool {
	return a.row == b.row && slices.EqualFunc(a.offsets[:], b.offsets[:], slices.Equal)
}

func TestEveryTermReadsAsInFTS5(t *testing.T) {
	for seed := range uint64(20) {
		db, x := table(t, seed)
		all := stock(t, db)
		for _, absent := range []string{"", "a", "w", "w18", "x"} {
			all[absent] = nil
		}
		for term, want := range all {
			var got []posting
			var marks fts5.Marks
			d := x.Find(term)
			for d.Next() {
				p, counts := decode(d.Row, d.Positions), make([]uint32, 3)
				d.Positions.Count(counts)
				again := decode(d.Row, fts5.Positions(nil).Join(fts5.Positions(nil).Encode(p.offsets[:])))
				if !equal(again, p) || !slices.EqualFunc(counts, p.offsets[:], func(n uint32, run []int32) bool { return int(n) == len(run) }) {
					t.Fatalf("seed %d, %q: %v is counted as %v and encoded as %v", seed, term, p, counts, again)
				}
				got, marks = append(got, p), marks.Note(&d, len(got))
			}
			if d.Err != nil || !slices.EqualFunc(got, want, equal) {
				t.Fatalf("seed %d, %q: got %v, %v\nwant %v", seed, term, got, d.Err, want)
			}
			for i, p := range want {
				found, err := x.Positions(marks, p.row)
				check(t, err)
				after, err := x.Positions(marks, p.row+1)
				check(t, err)
				if !equal(decode(p.row, found), p) || (after != nil) != (i+1 < len(want) && want[i+1].row == p.row+1) {
					t.Fatalf("seed %d, %q: row %d has %v, and the next %v", seed, term, p.row, found, after)
				}
			}
		}
		for _, prefix := range []string{"", "w1", "w77", "w8"} {
			got, want := 0, 0
			for d := range x.WithPrefix(prefix) {
				for d.Next() {
					got++
				}
			}
			for term, postings := range all {
				if strings.HasPrefix(term, prefix) {
					want += len(postings)
				}
			}
			if got != want {
				t.Errorf("seed %d: %q* has %d postings, want %d", seed, prefix, got, want)
			}
		}
	}
}

// Any bytes in place of the leaves must end, with no panic.
func FuzzLeaves(f *testing.F) {
	_, sound := table(f, 6)
	for leaf := range min(sound.Last, 5) {
		data, _ := sound.Read(leaf + 1)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		x := fts5.Index{Leaves: []uint32{1, 2}, Terms: [][]byte{nil, []byte("0w1")}, Last: 3, Read: func(uint32) ([]byte, error) { return data, nil }}
		for d := range x.WithPrefix("") {
			var marks fts5.Marks
			for rows := 0; d.Next(); rows++ {
				if rows > 3*len(data) {
					t.Fatal("the doclist has more rows than bytes")
				}
				marks = marks.Note(&d, rows)
				found, _ := x.Positions(marks, d.Row)
				found.Count(make([]uint32, 3))
				decode(d.Row, d.Positions)
			}
		}
	})
}
