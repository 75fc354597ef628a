package publish

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/placement"
)

const (
	chunkSize = 256 << 10
	// dropletWait is how long a publish waits for a first droplet, as when a fleet is starting.
	dropletWait = 5 * time.Second
	// A transfer is tried this often on one droplet, with pauses that outlast gRPC's reconnection.
	transferTries = 4
	transferPause = 200 * time.Millisecond
	// stallLimit also covers the time that a droplet takes to sync and verify a file.
	stallLimit = time.Minute
)

type localFile struct {
	path, id string
	size     uint64
	kind     clusterpb.FileKind
}

// store pins and uploads a file's copies, and returns the droplets that took one. It settles for
// fewer than were wanted, which status then reports, but not for none.
func (s *stage) store(ctx context.Context, file localFile) ([]string, error) {
	s.shed(ctx, file.size)
	var holders []string
	failure := status.Error(codes.Unavailable, "no droplet is up to hold the shards")
	for _, droplet := range s.candidates(ctx, file.size) {
		if len(holders) == s.replicas {
			break
		}
		s.pinned = true
		revision, err := s.config.Catalog.Pin(ctx, s.domain, s.holder, catalog.Copy{File: file.id, Droplet: droplet, Bytes: file.size})
		if err != nil {
			return nil, err
		}
		err = s.upload(ctx, droplet, file, revision)
		if status.Code(err) == codes.ResourceExhausted && s.makeRoom(ctx, droplet) {
			// What was collected may include an older copy of this very file.
			if revision, err = s.config.Catalog.Pin(ctx, s.domain, s.holder); err == nil {
				err = s.upload(ctx, droplet, file, revision)
			}
		}
		switch {
		case err == nil:
			holders = append(holders, droplet)
			s.near.Domain[droplet] += file.size
			s.near.Agency[droplet] += file.size
		case ctx.Err() != nil:
			return nil, ctx.Err()
		default:
			s.strays, failure = true, onDroplet(droplet, err)
			s.config.Logger.Warn("a droplet did not take a file", "domain", s.domain, "error", failure)
		}
	}
	if len(holders) == 0 {
		return nil, failure
	}
	slices.Sort(holders)
	return holders, nil
}

func (s *stage) candidates(ctx context.Context, size uint64) []string {
	ctx, cancel := context.WithTimeout(ctx, dropletWait)
	defer cancel()
	for {
		changed := s.config.Catalog.Changed()
		if candidates := placement.Candidates(Droplets(s.config.Catalog.Snapshot(), 0), size, s.near); len(candidates) > 0 {
			return candidates
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}

// upload sends a file, taking up where it left off if the stream breaks.
func (p *Publisher) upload(ctx context.Context, droplet string, file localFile, revision catalog.Revision) error {
	for try := 1; ; try++ {
		store, err := p.Store(droplet)
		if err != nil {
			return err
		}
		err = send(ctx, store, file, revision)
		retry := []codes.Code{codes.Unavailable, codes.FailedPrecondition, codes.Aborted, codes.DataLoss}
		if try == transferTries || !slices.Contains(retry, status.Code(err)) {
			return err
		}
		if err := cluster.Sleep(ctx, time.Duration(try)*transferPause); err != nil {
			return err
		}
	}
}

func send(ctx context.Context, store clusterpb.StoreServiceClient, file localFile, revision catalog.Revision) error {
	f, err := os.Open(file.path)
	if err != nil {
		return err
	}
	defer f.Close()
	header := &clusterpb.PutHeader{Id: file.id, Kind: file.kind, Size: file.size, Revision: wire(revision)}
	return put(ctx, store, header, func(_ context.Context, offset uint64, send func([]byte) error) (err error) {
		for ; err == nil && offset < file.size; offset += chunkSize {
			chunk := make([]byte, min(chunkSize, file.size-offset))
			if _, err := f.ReadAt(chunk, int64(offset)); err != nil {
				return fmt.Errorf("read %s: %v", file.path, err) //nolint:errorlint // An EOF here is not the stream's.
			}
			err = send(chunk)
		}
		return err
	})
}

// put has content send a file from where the droplet's part of it ends. It gives up on a transfer that stands still.
func put(ctx context.Context, store clusterpb.StoreServiceClient, header *clusterpb.PutHeader, content func(ctx context.Context, offset uint64, send func([]byte) error) error) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := status.Errorf(codes.Unavailable, "the transfer stood still for %v", stallLimit)
	watchdog := time.AfterFunc(stallLimit, func() { cancel(stalled) })
	defer func() {
		if watchdog.Stop(); err != nil && errors.Is(context.Cause(ctx), stalled) {
			err = stalled
		}
	}()
	stat, err := store.Stat(ctx, &clusterpb.StatRequest{Id: header.GetId()})
	if err != nil {
		return err
	}
	stream, err := store.Put(ctx)
	if err != nil {
		return err
	}
	header = proto.CloneOf(header)
	header.Offset = min(stat.GetOffset(), header.GetSize())
	err = stream.Send(&clusterpb.PutRequest{Part: &clusterpb.PutRequest_Header{Header: header}})
	if err == nil && header.GetOffset() < header.GetSize() {
		err = content(ctx, header.GetOffset(), func(chunk []byte) error {
			watchdog.Reset(stallLimit)
			return stream.Send(&clusterpb.PutRequest{Part: &clusterpb.PutRequest_Chunk{Chunk: chunk}})
		})
	}
	// Send gives EOF when the droplet has answered early. The answer says why.
	if err == nil || errors.Is(err, io.EOF) {
		_, err = stream.CloseAndRecv()
	}
	return err
}

func wire(revision catalog.Revision) *clusterpb.Revision {
	return &clusterpb.Revision{Epoch: revision.Epoch, Sequence: revision.Sequence}
}

// Store returns a client for the files of a droplet in the catalog.
func (p *Publisher) Store(droplet string) (clusterpb.StoreServiceClient, error) {
	known, ok := p.config.Catalog.Snapshot().Droplet(droplet)
	if !ok {
		return nil, status.Error(codes.Unavailable, "it is not in the catalog")
	}
	conn, err := p.config.Dialer.Conn(known.GetAddress())
	if err != nil {
		return nil, err
	}
	return clusterpb.NewStoreServiceClient(conn), nil
}

// dropletError words a droplet's answer for people, and keeps its code for programs.
type dropletError struct {
	droplet string
	cause   error
}

func onDroplet(droplet string, err error) error { return dropletError{droplet, err} }

func (e dropletError) Unwrap() error { return e.cause }

func (e dropletError) Error() string {
	return fmt.Sprintf("droplet %s: %s", e.droplet, status.Convert(e.cause).Message())
}
