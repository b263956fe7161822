package engine

import (
	"fmt"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/pgsearch/pgsearch/internal/schema"
)

// addressArguments is the number of a call's arguments that only say which call it is.
const addressArguments = 2

// callScratch is the memory of one evaluation, kept for the call's next chunk.
type callScratch struct {
	args *schema.Batch
	out  *schema.Vector
	writer
}

func (c *call) evaluate(input duck.DataChunk, output duck.Vector) error {
	scratch, _ := c.scratch.Get().(*callScratch)
	if scratch == nil {
		types := make([]schema.Type, duck.DataChunkGetColumnCount(input)-addressArguments)
		for i := range types {
			var err error
			vector := duck.DataChunkGetVector(input, duck.IdxT(addressArguments+i))
			if types[i], err = consumeType(duck.VectorGetColumnType(vector)); err != nil {
				return err
			}
		}
		scratch = &callScratch{args: schema.NewBatch(types), out: schema.NewVector(c.returns)}
	}
	defer c.scratch.Put(scratch)

	if err := readChunk(scratch.args, input, addressArguments); err != nil {
		return err
	}
	scratch.out.Reset()
	if err := c.run(scratch.args, scratch.out); err != nil {
		return err
	}
	if scratch.out.Len != scratch.args.Len {
		return fmt.Errorf("a function gave %d results for %d rows", scratch.out.Len, scratch.args.Len)
	}
	return scratch.write(output, scratch.out, 0, scratch.out.Len)
}
