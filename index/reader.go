package index

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// openSegment is a segment ready for probes. It is immutable, and has either all of its bytes,
// already checked, or a file from which each block is read and checked when it is needed.
type openSegment struct {
	data []byte
	header
	file store.Reader
}

func residentSegment(key Key, data []byte) (*openSegment, error) {
	h, err := decodeSegment(key, data)
	return &openSegment{data: data, header: h}, err
}

// readHeader opens a segment of a known size for reading by block.
func readHeader(ctx context.Context, files store.Store, location string, key Key, size int64) (*openSegment, error) {
	file, err := files.Open(ctx, location)
	if err != nil {
		return nil, orDamaged(err)
	}
	o := &openSegment{file: file}
	start := make([]byte, min(size, 4096))
	err = file.ReadRanges(ctx, store.Range{Into: start})
	if needed, _ := headerSize(start, size); err == nil && needed > len(start) {
		start = make([]byte, needed)
		err = file.ReadRanges(ctx, store.Range{Into: start})
	}
	if err == nil {
		o.header, err = decodeHeader(key, start, size)
	}
	if err != nil {
		o.close()
		return nil, orDamaged(err)
	}
	return o, nil
}

// readWhole reads and checks a segment.
func readWhole(ctx context.Context, files store.Store, location string, key Key) (*openSegment, error) {
	data, err := files.ReadFile(ctx, location)
	if err != nil {
		return nil, orDamaged(err)
	}
	return residentSegment(key, data)
}

// orDamaged tells a segment that is gone or short from a store that fails for a while.
func orDamaged(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return damaged("it is missing")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return damaged("it is cut short")
	}
	return err
}

// memory estimates the heap that the segment holds.
func (o *openSegment) memory() int64 {
	const fixed, decodedPerByte = 384, 4
	return int64(fixed + decodedPerByte*o.size + len(o.data))
}

func (o *openSegment) close() {
	if o.file != nil {
		_ = o.file.Close() // nothing was written
	}
}

func (o *openSegment) probe(ctx context.Context, p *Probe) (Candidates, error) {
	blocks := blockReader{header: &o.header, data: o.data}
	if o.data == nil {
		blocks.fetch = blockFetches.Get().(*blockFetch)
		defer blockFetches.Put(blocks.fetch)
		blocks.fetch.ctx, blocks.fetch.file = ctx, o.file
	}
	return p.run(&blocks)
}

// blockReader gives one probe its blocks. After a failure it gives blocks of zeros, which end the
// probe at once, and err voids the result.
type blockReader struct {
	header *header
	data   []byte
	fetch  *blockFetch
	err    error
}

// blockFetch is the part of a blockReader that has to live on the heap.
type blockFetch struct {
	ctx    context.Context
	file   store.Reader
	ranges [1]store.Range
	block  [blockSize]byte
}

var blockFetches = sync.Pool{New: func() any { return new(blockFetch) }}

func (r *blockReader) read(number int) *[blockSize]byte {
	if r.data != nil {
		return r.header.block(r.data, number)
	}
	f := r.fetch
	if r.err == nil {
		f.ranges[0] = store.Range{Offset: r.header.blockOffset(number), Into: f.block[:]}
		if err := f.file.ReadRanges(f.ctx, f.ranges[:]...); err != nil {
			r.err = orDamaged(err)
		} else {
			r.err = r.header.checkBlock(&f.block, number)
		}
	}
	if r.err != nil {
		clear(f.block[:])
	}
	return &f.block
}
