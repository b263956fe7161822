package jsonpath

import (
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// misfit is the outcome of a step that does not suit the document's structure.
func (r *run) misfit(code, format string, args ...any) error {
	if r.forgiving {
		return nil
	}
	return pgerr.New(code, format, args...)
}

// access passes on parts of an item. Lax mode takes anything but an array as an array of one.
func (r *run) access(n *node, x item, found *[]item) error {
	onward := func(part item) error { return r.walk(n.next, part, found) }
	switch {
	case n.kind == filter:
		outer := r.current
		r.current = x
		is, err := r.test(n.args[0], x)
		if r.current = outer; is != yes || err != nil {
			return err
		}
		return onward(x)
	case n.kind == descendants:
		defer func(forgiving bool) { r.forgiving = forgiving }(r.forgiving)
		r.forgiving = true
		return r.descend(n, x, 0, onward)
	case n.kind == member && x.isObject():
		return r.member(n.text, x, onward)
	case n.kind == member:
		return r.misfit(pgerrcode.SQLJSONMemberNotFound, "jsonpath member accessor can only be applied to an object")
	case n.kind == anyMember && x.isObject(), n.kind == anyElement && x.isArray():
		return r.eachPart(x, onward)
	case n.kind == anyMember:
		return r.misfit(pgerrcode.SQLJSONObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
	case !x.isArray() && !r.lax:
		return r.misfit(pgerrcode.SQLJSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
	case n.kind == anyElement:
		return onward(x)
	}
	return r.subscripts(n, x, onward)
}

func (r *run) member(quotedKey string, object item, onward func(item) error) error {
	for key, value := range rawjson.Members(object.text) {
		if err := r.spend(len(key) + len(value)); err != nil {
			return err
		} else if key == quotedKey {
			return onward(item{text: value})
		}
	}
	return r.misfit(pgerrcode.SQLJSONMemberNotFound, "JSON object does not contain key %s", quotedKey)
}

func (r *run) descend(n *node, x item, level int, onward func(item) error) error {
	isContainer := x.isArray() || x.isObject()
	if level >= n.first || n.first == lastLevel && n.last == lastLevel && level > 0 && !isContainer {
		if err := onward(x); err != nil {
			return err
		}
	}
	if level >= n.last || !isContainer {
		return nil
	}
	r.depth++
	defer func() { r.depth-- }()
	return r.eachPart(x, func(part item) error { return r.descend(n, part, level+1, onward) })
}

func (r *run) subscripts(n *node, x item, onward func(item) error) error {
	elements := []item{x}
	if x.isArray() {
		elements = nil
		if err := r.eachPart(x, func(element item) error { return r.walk(nil, element, &elements) }); err != nil {
			return err
		}
	}
	defer func(size int) { r.size = size }(r.size)
	r.size = len(elements)
	for i := 0; i < len(n.args); i += 2 {
		from, err := r.index(n.args[i], x)
		to := from
		if err == nil && n.args[i+1] != nil {
			to, err = r.index(n.args[i+1], x)
		}
		if err == nil && (from < 0 || from > to || to >= len(elements)) {
			err = r.misfit(pgerrcode.InvalidSQLJSONSubscript, "jsonpath array subscript is out of bounds")
		}
		for at := max(from, 0); at <= min(to, len(elements)-1) && err == nil; at++ {
			err = onward(elements[at])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) index(n *node, x item) (int, error) {
	var found []item
	if err := r.walk(n, x, &found); err != nil {
		return 0, err
	} else if len(found) != 1 || !found[0].isNumber() {
		return 0, pgerr.New(pgerrcode.InvalidSQLJSONSubscript, "jsonpath array subscript is not a single numeric value")
	}
	whole, _, _ := strings.Cut(found[0].text, ".")
	index, err := strconv.ParseInt(whole, 10, 32)
	if err != nil {
		return 0, pgerr.New(pgerrcode.InvalidSQLJSONSubscript, "jsonpath array subscript is out of integer range")
	}
	return int(index), nil
}
