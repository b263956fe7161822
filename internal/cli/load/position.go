package load

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
)

// How far a followed file has been loaded is committed with its rows, as one of the table's positions:
//
//	name    load.<hash of the machine and the log's name>.<a number for each file of that log>
//	value   the count of lines, and in the low bits a checksum of them
//
// A file is known by the checksum, so it may have been renamed, copied or compressed since.
type position struct {
	name  string
	value int64
}

const checksumBits = 30

// tracker sums up the first lines of a text.
type tracker struct {
	name string
	// loaded is how many lines an earlier load has committed.
	loaded int64

	lines    int64
	checksum uint32
	// rest has the text after those lines.
	rest []string
	// isOpen says that the text so far does not end with a line.
	isOpen bool
}

func (t *tracker) write(text string) {
	t.rest, t.isOpen = append(t.rest, text), !strings.HasSuffix(text, "\n")
}

// advance takes in lines, up to a count. It may take in a part of the next only if that is wanted too.
func (t *tracker) advance(lines int64) {
	for ; t.lines < lines && len(t.rest) > 0; t.rest = t.rest[1:] {
		text, end := t.rest[0], 0
		if count := int64(strings.Count(text, "\n")); t.lines+count < lines {
			t.lines, end = t.lines+count, len(text)
		}
		for ; end < len(text) && t.lines < lines; t.lines++ {
			end += strings.IndexByte(text[end:], '\n') + 1
		}
		if t.checksum = crc32.Update(t.checksum, crc32.IEEETable, []byte(text[:end])); end < len(text) {
			t.rest[0] = text[end:]
			return
		}
	}
}

// end takes in all, as if the last line had its line feed.
func (t *tracker) end() {
	if t.isOpen {
		t.write("\n")
	}
	t.advance(math.MaxInt64)
}

func (t *tracker) position() position {
	return position{t.name, t.lines<<checksumBits | int64(t.checksum)%(1<<checksumBits)}
}

// positions has those of a table, with what this load has queued. It is safe for concurrent use.
type positions struct {
	// origin tells this machine's files from others of the same name.
	origin string

	mutex  sync.Mutex
	values map[string]int64
	// readers has the log that is reading the file of each, so that two files with the same lines get one each.
	readers map[string]string
}

func (p *positions) prefix(log string) string {
	sum := sha256.Sum256([]byte(p.origin + "\x00" + stem(log)))
	return fmt.Sprintf("load.%x.", sum[:8])
}

func (p *positions) note(queued position) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.values[queued.name] = queued.value
}

// free returns those of a log that nothing is reading, the shortest first.
func (p *positions) free(log string) (found []position) {
	prefix := p.prefix(log)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for name, value := range p.values {
		if strings.HasPrefix(name, prefix) && p.readers[name] == "" && value > 0 {
			found = append(found, position{name, value})
		}
	}
	slices.SortFunc(found, func(a, b position) int { return cmp.Compare(a.value, b.value) })
	return found
}

// matching returns the free positions that a text starts with, the shortest first.
func (p *positions) matching(log string, reread func(func(string) bool)) (found []position) {
	left := p.free(log)
	if len(left) == 0 {
		return nil
	}
	var sum tracker
	compare := func() {
		for ; len(left) > 0; left = left[1:] {
			if sum.advance(left[0].value >> checksumBits); sum.lines < left[0].value>>checksumBits {
				return
			} else if sum.position().value == left[0].value {
				found = append(found, left[0])
			}
		}
	}
	reread(func(text string) bool {
		sum.write(text)
		compare()
		return len(left) > 0
	})
	if sum.isOpen {
		sum.write("\n")
		compare()
	}
	return found
}

// claim returns the tracker of the furthest of some positions that is still free, or else of a new one.
func (p *positions) claim(log string, matching []position) *tracker {
	prefix := p.prefix(log)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, known := range slices.Backward(matching) {
		if p.readers[known.name] == "" {
			p.readers[known.name] = log
			return &tracker{name: known.name, loaded: known.value >> checksumBits}
		}
	}
	for number := 0; ; number++ {
		if name := fmt.Sprint(prefix, number); p.values[name] == 0 && p.readers[name] == "" {
			p.readers[name] = log
			return &tracker{name: name}
		}
	}
}

// release frees what a log has claimed.
func (p *positions) release(log string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	maps.DeleteFunc(p.readers, func(_, reader string) bool { return reader == log })
}
