package shard

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/cpu"
	"github.com/muster-search/muster/internal/fts5"
	"github.com/muster-search/muster/internal/rank"
	"github.com/muster-search/muster/internal/sqlite"
	"github.com/muster-search/muster/internal/zfile"
)

// Reader reads one shard in place. It is safe for concurrent use.
type Reader struct {
	file    *os.File
	content *zfile.Reader
	cache   *Cache
	// number tells this reader's entries in the cache from those of others.
	number  uint32
	summary *clusterpb.ShardSummary
	index   fts5.Index
	digest  atomic.Pointer[digest]
	// searched is set by each search, and cleared when the digests are planned.
	searched atomic.Bool
	// conns has a slot per connection allowed, nil until it is first needed.
	conns chan *sqlite.Conn
}

// Open checks a shard's structure and versions, and reads its summary. It does not read the whole
// file: each frame is checked when it is used.
func Open(path string, cache *Cache) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("open shard: %w", err)
	}
	r := &Reader{file: file, cache: cache, number: cache.readers.Add(1), conns: make(chan *sqlite.Conn, cpu.Cores())}
	for range cap(r.conns) {
		r.conns <- nil
	}
	if err := r.start(); err != nil {
		return nil, errors.Join(fmt.Errorf("open shard %s: %w", path, err), r.Close())
	}
	return r, nil
}

func (r *Reader) start() error {
	info, err := r.file.Stat()
	if err != nil {
		return err
	}
	if r.content, err = zfile.NewReader(r.file, info.Size(), r.cache.frames); err != nil {
		return err
	}
	var format, analyzer string
	err = r.row("SELECT format, analyzer FROM shard WHERE rowid = ?", 1, func(row sqlite.Row) error {
		format, analyzer = string(row[0]), string(row[1])
		return nil
	})
	if err != nil {
		return err
	}
	if format != strconv.Itoa(Format) || analyzer != strconv.Itoa(analysis.Version) {
		return fmt.Errorf("%w: it has format %.9q and analyzer %.9q, and this muster reads format %d and analyzer %d; upgrade muster",
			ErrVersion, format, analyzer, Format, analysis.Version)
	}
	r.summary = &clusterpb.ShardSummary{}
	return r.row("SELECT summary FROM shard WHERE rowid = ?", 1, func(row sqlite.Row) error {
		if err := proto.Unmarshal(row[0], r.summary); err != nil {
			return err
		}
		for _, stemmer := range r.summary.GetStemmers() {
			if int(stemmer) >= analysis.Stemmers {
				return fmt.Errorf("the summary names stemmer %d", stemmer)
			}
		}
		if len(r.summary.GetFieldWords()) != rank.Fields || int64(r.summary.GetPages()) > r.content.Size() || len(r.summary.GetTermLeaves()) != len(r.summary.GetTermKeys()) {
			return errors.New("the summary has impossible counts")
		}
		r.index = fts5.Index{Leaves: r.summary.GetTermLeaves(), Terms: r.summary.GetTermKeys(), Last: r.summary.GetLastLeaf(), Read: r.leaf}
		return nil
	})
}

// Close releases the file. No other call may be running, and none may follow.
func (r *Reader) Close() error {
	for range cap(r.conns) {
		if conn := <-r.conns; conn != nil {
			conn.Close()
		}
	}
	return r.file.Close()
}

// withConn lends use a connection. The file never changes, so any failure means damage.
func (r *Reader) withConn(use func(*sqlite.Conn) error) (err error) {
	conn := <-r.conns
	defer func() { r.conns <- conn }()
	if conn == nil {
		conn, err = sqlite.Open(r.content)
	}
	if err == nil {
		err = use(conn)
	}
	if err != nil && !errors.Is(err, ErrDamaged) {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}

// row passes use a row that a sound shard has.
func (r *Reader) row(query string, key int64, use func(sqlite.Row) error) error {
	return r.withConn(func(conn *sqlite.Conn) error {
		row, err := conn.Lookup(query, key)
		if err != nil {
			return err
		}
		return use(row)
	})
}
