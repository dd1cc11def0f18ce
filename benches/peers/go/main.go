// Times one round of go-xmssmt on the set named, or prints nothing if it lacks the set.
package main

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"time"

	xmssmt "github.com/bwesterb/go-xmssmt"
)

const (
	// The library does not sign with a key's last leaf.
	wholeKey   = 1023
	lowerTrees = 2 * 1024
)

// memory holds a key's trees. Making a key and signing call no other methods.
type memory struct {
	xmssmt.PrivateKeyContainer
	size  int
	trees map[xmssmt.SubTreeAddress][]byte
}

func (m *memory) Reset(_ []byte, params xmssmt.Params) xmssmt.Error {
	m.size = params.CachedSubTreeSize()
	m.trees = map[xmssmt.SubTreeAddress][]byte{}
	return nil
}

func (m *memory) GetSubTree(address xmssmt.SubTreeAddress) ([]byte, bool, xmssmt.Error) {
	tree, existed := m.trees[address]
	if !existed {
		tree = make([]byte, m.size)
		m.trees[address] = tree
	}
	return tree, existed, nil
}

func (m *memory) DropSubTree(address xmssmt.SubTreeAddress) xmssmt.Error {
	delete(m.trees, address)
	return nil
}

func (*memory) ListSubTrees() ([]xmssmt.SubTreeAddress, xmssmt.Error) { return nil, nil }
func (*memory) SetSeqNo(xmssmt.SignatureSeqNo) xmssmt.Error           { return nil }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go-xmssmt SET")
	}
	context := xmssmt.NewContextFromName(os.Args[1])
	if context == nil {
		return
	}
	context.Threads = 1
	twoLevels := context.Params().D > 1
	count := wholeKey
	if twoLevels {
		count = lowerTrees
	}
	var seeds [96]byte
	_, err := rand.Read(seeds[:])
	check(err)

	start := time.Now()
	secret, public, err := context.DeriveInto(&memory{}, seeds[:32], seeds[32:64], seeds[64:])
	check(err)
	// Key generation then includes the first signature, for the reason in round.rs.
	if twoLevels {
		_, err = secret.Sign(make([]byte, 32))
		check(err)
	}
	fmt.Println("keygen", 1, time.Since(start).Nanoseconds())

	messages := make([][32]byte, count)
	signatures := make([]*xmssmt.Signature, count)
	start = time.Now()
	for i := range messages {
		binary.BigEndian.PutUint64(messages[i][:], uint64(i))
		signatures[i], err = secret.Sign(messages[i][:])
		check(err)
	}
	fmt.Println("sign", count, time.Since(start).Nanoseconds()/int64(count))

	start = time.Now()
	for i := range messages {
		if valid, err := public.Verify(signatures[i], messages[i][:]); !valid {
			log.Fatal("a signature did not verify: ", err)
		}
	}
	fmt.Println("verify", count, time.Since(start).Nanoseconds()/int64(count))
}
