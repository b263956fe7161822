package duck

/*
#include <stdint.h>
#include <stdlib.h>

void pgsearchBindTable(void *);
void pgsearchInitTable(void *);
void pgsearchInitTableThread(void *);
void pgsearchFillChunk(void *, void *);
void pgsearchCall(void *, void *, void *);
void pgsearchFreeState(void *);
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime/cgo"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

const tableFunctionName = "pgsearch_scan"

// addAddress declares the two leading arguments of a callback: the query's id, and the number of
// the source or call within it.
func addAddress(add func(capi.LogicalType)) {
	withLogicalType(schema.Of(schema.Int64), func(bigint capi.LogicalType) {
		add(bigint)
		add(bigint)
	})
}

func registerTableFunction(c *connection) error {
	function := capi.CreateTableFunction()
	defer capi.DestroyTableFunction(&function)
	capi.TableFunctionSetName(function, tableFunctionName)
	addAddress(func(t capi.LogicalType) { capi.TableFunctionAddParameter(function, t) })
	capi.TableFunctionSetBind(function, C.pgsearchBindTable)
	capi.TableFunctionSetInit(function, C.pgsearchInitTable)
	capi.TableFunctionSetLocalInit(function, C.pgsearchInitTableThread)
	capi.TableFunctionSetFunction(function, C.pgsearchFillChunk)
	if capi.RegisterTableFunction(c.handle, function) != capi.StateSuccess {
		return errors.New("could not register the table function")
	}
	return nil
}

// registerCall makes sure that the scalar function for a call's result type exists.
func (d *database) registerCall(c *call) error {
	if _, exists := d.registered.Load(c.function); exists {
		return nil
	}
	d.registering.Lock()
	defer d.registering.Unlock()
	if _, exists := d.registered.Load(c.function); exists {
		return nil
	}
	function := capi.CreateScalarFunction()
	defer capi.DestroyScalarFunction(&function)
	capi.ScalarFunctionSetName(function, c.function)
	addAddress(func(t capi.LogicalType) { capi.ScalarFunctionAddParameter(function, t) })
	anything := capi.CreateLogicalType(capi.TypeAny)
	defer capi.DestroyLogicalType(&anything)
	capi.ScalarFunctionSetVarargs(function, anything)
	withLogicalType(c.returns, func(t capi.LogicalType) { capi.ScalarFunctionSetReturnType(function, t) })
	capi.ScalarFunctionSetSpecialHandling(function) // NULL arguments reach it
	if c.volatile {
		capi.ScalarFunctionSetVolatile(function)
	}
	capi.ScalarFunctionSetFunction(function, C.pgsearchCall)
	if capi.RegisterScalarFunction(d.admin.handle, function) != capi.StateSuccess {
		return fmt.Errorf("could not register a function that returns %s", c.returns)
	}
	d.registered.Store(c.function, nil)
	return nil
}

// keep hands a Go value to DuckDB, which gives it to pgsearchFreeState when it is done with it.
func keep(state any) unsafe.Pointer {
	slot := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(slot) = cgo.NewHandle(state)
	return slot
}

func kept[T any](slot unsafe.Pointer) T { return (*cgo.Handle)(slot).Value().(T) }

// guarded runs a callback's work and passes on its error. A panic must not unwind into C++.
func (r *Rows) guarded(setError func(string), work func() error) {
	err := func() (err error) {
		defer pgerr.Recover(&err)
		return work()
	}()
	if err != nil {
		setError(r.report(err))
	}
}

func withRun(id int64, setError func(string), work func(*Rows) error) {
	found, ok := running.Load(uint64(id))
	if !ok {
		setError("the query has ended")
		return
	}
	r := found.(*Rows)
	r.guarded(setError, func() error { return work(r) })
}

//export pgsearchFreeState
func pgsearchFreeState(slot unsafe.Pointer) {
	handle := *(*cgo.Handle)(slot)
	if closer, ok := handle.Value().(interface{ Close() }); ok {
		var ignored error // Recover logs it, and no query is left to fail
		defer pgerr.Recover(&ignored)
		defer closer.Close()
	}
	handle.Delete()
	C.free(slot)
}

//export pgsearchBindTable
func pgsearchBindTable(pointer unsafe.Pointer) {
	info := capi.BindInfo{Ptr: pointer}
	argument := func(i capi.IdxT) int64 {
		value := capi.BindGetParameter(info, i)
		defer capi.DestroyValue(&value)
		return capi.GetInt64(value)
	}
	withRun(argument(0), func(text string) { capi.BindSetError(info, text) }, func(r *Rows) error {
		table := &boundTable{run: r, source: r.query.sources[argument(1)]}
		table.declareColumns(info)
		capi.BindSetBindData(info, keep(table), C.pgsearchFreeState)
		return nil
	})
}

//export pgsearchInitTable
func pgsearchInitTable(pointer unsafe.Pointer) {
	info := capi.InitInfo{Ptr: pointer}
	table := kept[*boundTable](capi.InitGetBindData(info))
	capi.InitSetInitData(info, keep(&openTable{boundTable: table}), C.pgsearchFreeState)
	if !table.run.query.Sequential { // the default is one
		capi.InitSetMaxThreads(info, capi.IdxT(table.run.engine.threads))
	}
}

//export pgsearchInitTableThread
func pgsearchInitTableThread(pointer unsafe.Pointer) {
	info := capi.InitInfo{Ptr: pointer}
	table := kept[*boundTable](capi.InitGetBindData(info))
	capi.InitSetInitData(info, keep(table.run.newThread()), C.pgsearchFreeState)
}

//export pgsearchFillChunk
func pgsearchFillChunk(pointer, chunk unsafe.Pointer) {
	info := capi.FunctionInfo{Ptr: pointer}
	table := kept[*openTable](capi.FunctionGetInitData(info))
	table.run.guarded(func(text string) { capi.FunctionSetError(info, text) }, func() error {
		return kept[*tableThread](capi.FunctionGetLocalInitData(info)).fill(table, capi.DataChunk{Ptr: chunk})
	})
}

//export pgsearchCall
func pgsearchCall(pointer, input, output unsafe.Pointer) {
	info, chunk := capi.FunctionInfo{Ptr: pointer}, capi.DataChunk{Ptr: input}
	if capi.DataChunkGetSize(chunk) == 0 {
		return
	}
	argument := func(i capi.IdxT) int64 { return cells[int64](capi.DataChunkGetVector(chunk, i), 0, 1)[0] }
	withRun(argument(0), func(text string) { capi.ScalarFunctionSetError(info, text) }, func(r *Rows) error {
		return r.query.calls[argument(1)].evaluate(r, chunk, capi.Vector{Ptr: output})
	})
}
