package jsonpath

import (
	"context"
	"errors"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Target is what a path runs on.
type Target struct {
	// Document and Variables are jsonb. Variables is an object, or empty if each variable is to be null.
	Document, Variables string
	// ReadTime does the work of .datetime(template).
	ReadTime func(text, template string) (Time, error)
	// Offset, if set, gives the session's offset from UTC at a time that has none, so that it can be compared with one that has.
	Offset func(Time) int64
}

// item is a value as jsonb. One that .datetime() made is a string, and has a time.
type item struct {
	text string
	time *Time
}

func (x item) isArray() bool  { return x.text[0] == '[' }
func (x item) isObject() bool { return x.text[0] == '{' }
func (x item) isString() bool { return x.text[0] == '"' && x.time == nil }
func (x item) isNumber() bool { return x.text[0] == '-' || '0' <= x.text[0] && x.text[0] <= '9' }

// errFound ends a search for any item.
var errFound = errors.New("an item was found")

// ErrTemplate is the one error of Target.ReadTime that lies in the path.
var ErrTemplate = pgerr.New(pgerrcode.InvalidDatetimeFormat, "invalid datetime format separator")

// IsSuppressible reports whether an error is of the document's data, as those are that "silent" and predicates pass over.
func IsSuppressible(err error) bool {
	return pgerrcode.IsDataException(pgerr.Code(err)) && !errors.Is(err, ErrTemplate)
}

// Query returns the items as jsonb. With an error it returns those that came before.
func (p *Path) Query(ctx context.Context, in Target) ([]string, error) {
	var found []item
	err := p.start(ctx, in).walk(p.root, item{text: in.Document}, &found)
	texts := make([]string, len(found))
	for i, x := range found {
		texts[i] = x.text
	}
	return texts, err
}

// Exists reports whether there is an item.
func (p *Path) Exists(ctx context.Context, in Target) (bool, error) {
	return p.start(ctx, in).exists(p.root, item{text: in.Document})
}

// IsStrict reports whether a document of another structure than the path's is an error.
func (p *Path) IsStrict() bool { return p.strict }

type run struct {
	Target
	ctx context.Context
	lax bool
	// forgiving says that a missing part gives no item, and no error. It is so in lax mode, and after .**.
	forgiving bool
	// current is @, and size that of the array whose subscript is being computed.
	current item
	size    int
	// objects counts those that .keyvalue() has taken apart.
	objects int

	depth           int
	work, checkedAt int64
}

func (p *Path) start(ctx context.Context, in Target) *run {
	return &run{Target: in, ctx: ctx, lax: !p.strict, forgiving: !p.strict}
}

func (r *run) spend(work int) error {
	r.work += int64(work)
	if r.work > maxWork || r.depth > maxDepth {
		return errTooComplex
	} else if r.work-r.checkedAt < workBetweenChecks {
		return nil
	}
	r.checkedAt = r.work
	return r.ctx.Err()
}

// exists stops at the first item in lax mode. In strict mode an error that comes later counts.
func (r *run) exists(n *node, x item) (bool, error) {
	if !r.lax {
		var found []item
		err := r.walk(n, x, &found)
		return len(found) > 0, err
	} else if err := r.walk(n, x, nil); !errors.Is(err, errFound) {
		return false, err
	}
	return true, nil
}

// walk appends what a node and those that follow make of an item. If found is nil it stops at the first, with errFound.
func (r *run) walk(n *node, x item, found *[]item) error {
	switch {
	case n == nil && found == nil:
		return errFound
	case n == nil:
		*found = append(*found, x)
		return r.spend(keptWork)
	case r.lax && x.isArray() && n.unwraps():
		return r.eachPart(x, func(element item) error { return r.step(n, element, found) })
	}
	return r.step(n, x, found)
}

// unwraps reports whether lax mode applies a node to each element of an array.
func (n *node) unwraps() bool {
	return n.kind == member || n.kind == anyMember || n.kind == filter || n.kind == method && n.text != "type" && n.text != "size"
}

// eachPart visits the values of an object, or the elements of an array.
func (r *run) eachPart(x item, visit func(item) error) error {
	if err := r.spend(len(x.text)); err != nil {
		return err
	}
	for _, value := range rawjson.Members(x.text) {
		if err := visit(item{text: value}); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) step(n *node, x item, found *[]item) (err error) {
	r.depth++
	defer func() { r.depth-- }()
	if err := r.spend(stepWork); err != nil {
		return err
	}
	switch n.kind {
	case literal:
		x = item{text: n.text}
	case root:
		x = item{text: r.Document}
	case current:
		x = r.current
	case lastIndex:
		x = item{text: strconv.Itoa(r.size - 1)}
	case variable:
		x, err = r.variable(n.text)
	case arithmetic:
		x, err = r.arithmetic(n, x)
	case sign:
		return r.sign(n, x, found)
	case method:
		return r.method(n, x, found)
	case member, anyMember, anyElement, subscripts, descendants, filter:
		return r.access(n, x, found)
	default:
		var is truth
		is, err = r.test(n, x)
		x = item{text: is.jsonb()}
	}
	if err != nil {
		return err
	}
	return r.walk(n.next, x, found)
}

func (r *run) variable(quoted string) (item, error) {
	if r.Variables == "" {
		return item{text: "null"}, nil
	}
	value := rawjson.Field(r.Variables, rawjson.Unquote(quoted)).Raw
	if value == "" {
		return item{}, pgerr.New(pgerrcode.UndefinedObject, "could not find jsonpath variable %s", quoted)
	}
	return item{text: value}, r.spend(len(r.Variables))
}

// operands returns a node's items, in lax mode with the elements of arrays in their place.
func (r *run) operands(n *node, x item) (unwrapped []item, err error) {
	var found []item
	if err := r.walk(n, x, &found); err != nil || !r.lax || len(found) == 1 && !found[0].isArray() {
		return found, err
	}
	for _, operand := range found {
		if !operand.isArray() {
			unwrapped = append(unwrapped, operand)
		} else if err := r.eachPart(operand, func(element item) error { return r.walk(nil, element, &unwrapped) }); err != nil {
			return nil, err
		}
	}
	return unwrapped, nil
}
