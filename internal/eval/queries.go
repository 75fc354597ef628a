package eval

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// A Query has at least one page that was judged relevant.
type Query struct {
	ID, Text string
	// relevant has the grades above 0, by pageKey.
	relevant map[string]float64
}

// Load reads a BEIR queries file and its judgments, and returns the queries that have a relevant page,
// in the file's order. With urlsOnly, as for a live agency, every judgment must name its page by URL.
func Load(queriesPath, judgmentsPath string, urlsOnly bool) ([]Query, error) {
	queries, err := readFile(queriesPath, readQueries)
	if err != nil {
		return nil, err
	}
	return readFile(judgmentsPath, func(r io.Reader) ([]Query, error) {
		judgments, err := readJudgments(r)
		if err != nil {
			return nil, err
		}
		return join(queries, judgments, urlsOnly)
	})
}

func readFile(path string, read func(io.Reader) ([]Query, error)) ([]Query, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	queries, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return queries, nil
}

func readQueries(r io.Reader) ([]Query, error) {
	var queries []Query
	seen := map[string]bool{}
	for record, err := range records(r) {
		switch id := string(record.ID); {
		case err != nil:
			return nil, err
		case strings.TrimSpace(string(record.Text)) == "":
			return nil, fmt.Errorf(`query %.100q has no "text"`, id)
		case seen[id]:
			return nil, fmt.Errorf("two queries have the _id %.100q", id)
		default:
			seen[id] = true
			queries = append(queries, Query{ID: id, Text: string(record.Text), relevant: map[string]float64{}})
		}
	}
	return queries, nil
}

func join(queries []Query, judgments []judgment, urlsOnly bool) ([]Query, error) {
	byID := map[string]Query{}
	for _, q := range queries {
		byID[q.ID] = q
	}
	earlier := map[[2]string]judgment{}
	for _, j := range judgments {
		url, isURL := documentURL(j.document)
		q, known := byID[j.query]
		pair := [2]string{j.query, url}
		switch other, repeated := earlier[pair]; {
		case !known:
			return nil, fmt.Errorf("line %d: the queries file has no query %.100q", j.line, j.query)
		case urlsOnly && !isURL:
			return nil, fmt.Errorf("line %d: %.100q is not a URL such as https://www.example.gov/; other ids need their corpus", j.line, j.document)
		case repeated && other.grade != j.grade:
			return nil, fmt.Errorf("lines %d and %d give one page two grades for one query", other.line, j.line)
		case j.grade > 0:
			q.relevant[pageKey(url)] = max(j.grade, q.relevant[pageKey(url)])
		}
		earlier[pair] = j
	}
	if queries = slices.DeleteFunc(queries, func(q Query) bool { return len(q.relevant) == 0 }); len(queries) == 0 {
		return nil, errors.New("no row gives a page a score above 0; the columns are query-id, corpus-id and score")
	}
	return queries, nil
}
