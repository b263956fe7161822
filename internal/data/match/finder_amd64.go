package match

import "golang.org/x/sys/cpu"

// indexAVX2 tries the first 32*blocks offsets of text, and reads up to 31 bytes beyond them.
//
//go:noescape
func indexAVX2(f *finder, text *byte, blocks int) int

// index returns the offset of the first hit, or -1.
func (f *finder) index(text []byte) int {
	if !cpu.X86.HasAVX2 {
		return f.indexPortable(text)
	}
	blocks := max(len(text)/finderWidth-1, 0)
	if blocks > 0 {
		if at := indexAVX2(f, &text[0], blocks); at >= 0 {
			return at
		}
	}
	// The rest is searched in a padded copy, so that no load leaves the text.
	done := blocks * finderWidth
	var padded [3 * finderWidth]byte
	rest := copy(padded[:], text[done:])
	if at := indexAVX2(f, &padded[0], 2); at >= 0 && at+f.size <= rest {
		return done + at
	}
	return -1
}

//go:noescape
func endsAVX2(f *finder, text *[nearBytes]byte, step int, ends *nearEnds)

func (n *nearFinder) findEnds(text *[nearBytes]byte, ends *nearEnds) {
	if cpu.X86.HasAVX2 {
		endsAVX2(n.finder, text, n.step(), ends)
	} else {
		n.findEndsPortable(text, ends)
	}
}
