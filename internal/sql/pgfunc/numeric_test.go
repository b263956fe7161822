package pgfunc

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// Each iteration is a chunk of 2,048 rows.
func BenchmarkSumOfQuotients(b *testing.B) {
	args := schema.NewBatch(takes(Exact(2), Exact(0)))
	for ; args.Len < 2048; args.Len++ {
		args.Columns[0].AppendDecimal(schema.Int128Of(int64(args.Len * 47)))
		args.Columns[1].AppendDecimal(schema.Int128Of(int64(200 + args.Len%300)))
	}
	divide, split := ofTwo("/", (*number).Quo), Sum(Varying).Split
	quotients, limbs := schema.NewBatch(takes(Varying)), schema.NewVector(split.Returns)
	for quotients.Len = args.Len; b.Loop(); {
		quotients.Columns[0].Reset()
		limbs.Reset()
		require.NoError(b, divide.Batch(args, quotients.Columns[0]))
		require.NoError(b, split.Batch(quotients, limbs))
	}
}
