//go:build !amd64

package match

// index returns the offset of the first hit, or -1.
func (f *finder) index(text []byte) int { return f.indexPortable(text) }

func (n *nearFinder) findEnds(text *[nearBytes]byte, ends *nearEnds) { n.findEndsPortable(text, ends) }
