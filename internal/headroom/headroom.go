// Package headroom spares a short run its garbage collections. The collector
// starts when the heap has doubled, and counts this block although it is never
// touched and so takes no memory.
//
// With no imports, the package is initialised before those that allocate much.
package headroom

// Block only has to stay reachable.
var Block []byte

func init() { Block = make([]byte, 16<<20) }
