package catalog

import (
	"hash/fnv"
	"math"
	"sync"
)

// firstOID is where PostgreSQL starts numbering users' objects. Some clients read an OID as a
// signed number, so ours also stay below 2^31.
const firstOID = 16384

type oidTable struct {
	mutex  sync.Mutex
	owners map[uint32]string
}

// OID returns the number of the object with this kind and these names. It is a hash, so that
// discovered tables have one without a write, and it is the same after a restart and on every
// server. Of two objects that collide, the one seen later takes the next free number.
func (c *Catalog) OID(kind string, names ...string) uint32 {
	key := keyOf(kind, keyOf(names...))
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(key)) // never fails

	c.oids.mutex.Lock()
	defer c.oids.mutex.Unlock()
	if c.oids.owners == nil {
		c.oids.owners = make(map[uint32]string)
	}
	for n := hash.Sum64(); ; n++ {
		oid := uint32(firstOID + n%(math.MaxInt32-firstOID))
		if owner, taken := c.oids.owners[oid]; !taken || owner == key {
			c.oids.owners[oid] = key
			return oid
		}
	}
}
