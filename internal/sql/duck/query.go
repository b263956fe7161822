package duck

import (
	"context"
	"fmt"
	"hash/fnv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// Program is DuckDB SQL together with the Go code that it calls back. Its methods return pieces of
// SQL, from which the caller builds the statement. It can run only once at a time.
type Program struct {
	SQL string
	// Streams promises that it neither sorts, joins nor groups.
	Streams bool
	// Conceals says that it computes with values which its errors must not quote.
	Conceals bool
	// Sequential has one thread read each table, so that calls see its rows in their order.
	Sequential bool

	id      uint64
	sources []source
	calls   []*call
}

type source struct {
	types []schema.Type
	open  func(context.Context) (schema.Rows, error)
}

type call struct {
	function string
	returns  schema.Type
	volatile bool
	// One of these two is set.
	onBatch func(args *schema.Batch, out *schema.Vector) error
	onRow   func(args []any) (any, error)
	scratch sync.Pool
}

var lastQueryID atomic.Uint64

// NewProgram returns an empty query.
func NewProgram() *Program { return &Program{id: lastQueryID.Add(1)} }

// Table returns a FROM item with the columns c0, c1…, of the types' SQL forms. Without types it has
// one dummy column. Open may be called several times, and Next on its rows from several threads.
func (q *Program) Table(types []schema.Type, open func(context.Context) (schema.Rows, error)) string {
	q.sources = append(q.sources, source{types, open})
	return fmt.Sprintf("%s(%d, %d)", tableFunctionName, q.id, len(q.sources)-1)
}

// CallBatch returns an expression that has run append one result to out for each row of args,
// NULLs included. The results should be no larger than the arguments. Run may be called from
// several threads, and must not keep its arguments.
func (q *Program) CallBatch(returns schema.Type, run func(args *schema.Batch, out *schema.Vector) error, args ...string) string {
	return q.addCall(&call{returns: returns, onBatch: run}, args)
}

// Call is CallBatch for a function of one row.
func (q *Program) Call(returns schema.Type, run func(args []any) (any, error), args ...string) string {
	return q.addCall(&call{returns: returns, onRow: run}, args)
}

// CallVolatile is Call for a function that must run for every row, even on constant arguments.
func (q *Program) CallVolatile(returns schema.Type, run func(args []any) (any, error), args ...string) string {
	return q.addCall(&call{returns: returns, volatile: true, onRow: run}, args)
}

func (q *Program) addCall(c *call, args []string) string {
	signature := fnv.New64a()
	fmt.Fprint(signature, TypeSQL(c.returns), c.volatile)
	c.function = fmt.Sprintf("pgsearch_call_%x", signature.Sum64())
	q.calls = append(q.calls, c)
	address := fmt.Sprintf("%d, %d", q.id, len(q.calls)-1)
	return c.function + "(" + strings.Join(append([]string{address}, args...), ", ") + ")"
}
