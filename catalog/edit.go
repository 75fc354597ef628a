package catalog

import (
	iradix "github.com/hashicorp/go-immutable-radix/v2"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// An edit builds the next snapshot, sharing with the last all that it does not touch.
type edit struct {
	info     *clusterpb.CatalogInfo
	sequence uint64
	agencies *iradix.Txn[*musterv1.Agency]
	domains  *iradix.Txn[namedRecord]
	droplets *iradix.Txn[*musterv1.Droplet]
	aliases  *iradix.Txn[*musterv1.Agency]
	scopes   *iradix.Txn[*musterv1.Agency]
	pinned   *iradix.Txn[namedRecord]
	loads    *iradix.Txn[uint64]
}

func emptySnapshot() *Snapshot {
	return &Snapshot{
		agencies: iradix.New[*musterv1.Agency](),
		domains:  iradix.New[namedRecord](),
		droplets: iradix.New[*musterv1.Droplet](),
		aliases:  iradix.New[*musterv1.Agency](),
		scopes:   iradix.New[*musterv1.Agency](),
		pinned:   iradix.New[namedRecord](),
		loads:    iradix.New[uint64](),
	}
}

func (s *Snapshot) edit() *edit {
	return &edit{
		s.info, s.sequence, s.agencies.Txn(), s.domains.Txn(), s.droplets.Txn(),
		s.aliases.Txn(), s.scopes.Txn(), s.pinned.Txn(), s.loads.Txn(),
	}
}

// snapshot freezes the edit so far. The edit can go on afterwards.
func (e *edit) snapshot() *Snapshot {
	s := &Snapshot{
		e.info, e.sequence, e.agencies.CommitOnly(), e.domains.CommitOnly(), e.droplets.CommitOnly(),
		e.aliases.CommitOnly(), e.scopes.CommitOnly(), e.pinned.CommitOnly(), e.loads.CommitOnly(),
	}
	*e = *s.edit()
	return s
}

// apply takes one entry of the bucket. An empty value is a deletion.
func (e *edit) apply(key string, value []byte, sequence uint64) error {
	kind, name, err := splitKey(key)
	if err != nil {
		return err
	}
	e.sequence = sequence
	switch kind {
	case kindInfo:
		if e.info, err = decode[clusterpb.CatalogInfo](value); err == nil {
			err = checkFormat(e.info)
		}
	case kindAgency:
		var agency *musterv1.Agency
		agency, err = decode[musterv1.Agency](value)
		e.setAgency(name, agency)
	case kindDomain:
		var record *clusterpb.DomainRecord
		record, err = decode[clusterpb.DomainRecord](value)
		e.setDomain(name, record)
	case kindDroplet:
		var droplet *musterv1.Droplet
		droplet, err = decode[musterv1.Droplet](value)
		put(e.droplets, []byte(name), droplet, droplet != nil)
	}
	return err
}

func decode[T any, M interface {
	*T
	proto.Message
}](value []byte) (M, error) {
	if len(value) == 0 {
		return nil, nil
	}
	m := M(new(T))
	return m, proto.Unmarshal(value, m)
}

func put[T any](txn *iradix.Txn[T], key []byte, value T, present bool) {
	if present {
		txn.Insert(key, value)
	} else {
		txn.Delete(key)
	}
}

func (e *edit) setAgency(id string, agency *musterv1.Agency) {
	index := func(agency *musterv1.Agency, present bool) {
		for _, alias := range agency.GetAliases() {
			put(e.aliases, pairKey(alias, id), agency, present)
		}
		for _, scope := range agency.GetScopes() {
			put(e.scopes, pairKey(scope.GetDomain(), id), agency, present)
		}
	}
	old, _ := e.agencies.Get([]byte(id))
	index(old, false)
	index(agency, true)
	put(e.agencies, []byte(id), agency, agency != nil)
}

func (e *edit) setDomain(name string, record *clusterpb.DomainRecord) {
	key := domainKey(name)
	old, _ := e.domains.Get(key)
	for _, c := range lasting(old.DomainRecord) {
		load, _ := e.loads.Get([]byte(c.Droplet))
		e.loads.Insert([]byte(c.Droplet), load-c.Bytes)
	}
	for _, c := range lasting(record) {
		load, _ := e.loads.Get([]byte(c.Droplet))
		e.loads.Insert([]byte(c.Droplet), load+c.Bytes)
	}
	put(e.domains, key, namedRecord{name, record}, record != nil)
	put(e.pinned, key, namedRecord{name, record}, len(record.GetPins()) > 0)
}

// lasting returns the copies of a domain that are not on their way out.
func lasting(record *clusterpb.DomainRecord) []Copy {
	copies := Copies(record.GetDomain().GetGeneration())
	for _, pin := range record.GetPins() {
		if pin.GetHolder() != 0 && !pin.GetCollecting() {
			copies = append(copies, copyOf(pin))
		}
	}
	return copies
}
