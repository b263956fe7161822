package jsonpath

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

var methods = []string{"type", "size", "keyvalue", "datetime", "double", "abs", "floor", "ceiling"}

func (r *run) method(n *node, x item, found *[]item) (err error) {
	if err := r.spend(len(x.text)); err != nil {
		return err
	}
	switch n.text {
	case "type":
		x = item{text: quote(x.typeName())}
	case "size":
		size := 1
		if x.isArray() {
			size = 0
			err = r.eachPart(x, func(item) error { size++; return nil })
		} else if !r.lax {
			return r.misfit(pgerrcode.SQLJSONArrayNotFound, "jsonpath item method .size() can only be applied to an array")
		}
		x = item{text: strconv.Itoa(size)}
	case "keyvalue":
		return r.keyValue(n, x, found)
	case "datetime":
		x, err = r.datetime(n, x)
	case "double":
		x, err = double(x)
	default:
		x, err = r.numberMethod(n.text, x)
	}
	if err != nil {
		return err
	}
	return r.walk(n.next, x, found)
}

func (x item) typeName() string {
	if x.time != nil {
		return x.time.typeName()
	}
	return rawjson.TypeName(x.text)
}

// keyValue numbers objects as it meets them, where PostgreSQL gives their places in its own storage.
func (r *run) keyValue(n *node, x item, found *[]item) error {
	if !x.isObject() {
		return pgerr.New(pgerrcode.SQLJSONObjectNotFound, "jsonpath item method .keyvalue() can only be applied to an object")
	}
	id := r.objects
	r.objects++
	for key, value := range rawjson.Members(x.text) {
		pair := fmt.Sprintf(`{"id": %d, "key": %s, "value": %s}`, id, key, value)
		if err := cmp.Or(r.spend(madeWork*len(pair)), r.walk(n.next, item{text: pair}, found)); err != nil {
			return err
		}
	}
	return nil
}

func notNumeric(method string) error {
	return pgerr.New(pgerrcode.NonNumericSQLJSONItem, "jsonpath item method .%s() cannot be applied to a value that is not numeric", method)
}

func (r *run) numberMethod(name string, x item) (item, error) {
	if !x.isNumber() {
		return x, notNumeric(name)
	}
	if name == "abs" {
		return item{text: strings.TrimPrefix(x.text, "-")}, nil
	}
	n, err := numberOf(x)
	if err != nil {
		return x, err
	} else if name == "floor" {
		return r.computed(n.Round(n, 0, numeric.Floor))
	}
	return r.computed(n.Round(n, 0, numeric.Ceiling))
}

// double leaves a number as it is, and keeps the 15 digits of a string that a cast to numeric does.
func double(x item) (item, error) {
	if !x.isNumber() && !x.isString() {
		return x, notNumeric("double")
	}
	text := strings.ToLower(strings.TrimSpace(rawjson.Unquote(x.text)))
	f, err := strconv.ParseFloat(text, 64)
	mantissa, _, _ := strings.Cut(text, "e")
	underflows := f == 0 && strings.ContainsAny(mantissa, "123456789")
	if err != nil || underflows || math.IsNaN(f) || math.IsInf(f, 0) || strings.Contains(text, "_") {
		return x, pgerr.New(pgerrcode.NonNumericSQLJSONItem, "argument of jsonpath item method .double() is not a valid double precision number")
	} else if x.isNumber() {
		return x, nil
	}
	return item{text: string(new(numeric.Number).SetFloat(f, 15).Append(nil))}, nil
}
