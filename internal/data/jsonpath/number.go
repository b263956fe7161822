package jsonpath

import (
	"cmp"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// numberOf fails only for too many digits.
func numberOf(x item) (*numeric.Number, error) {
	n := new(numeric.Number)
	return n, n.Parse([]byte(x.text))
}

func (r *run) computed(n *numeric.Number) (item, error) {
	if err := n.Limit(); err != nil {
		return item{}, err
	}
	text := string(n.Append(nil))
	return item{text: text}, r.spend(madeWork * len(text))
}

// signed applies + or - to a number. There is no negative zero.
func signed(operator, number string) string {
	if operator == "+" || strings.Trim(number, "0.") == "" {
		return number
	}
	return strings.TrimPrefix("-"+number, "--")
}

// compareNumbers takes jsonb's spelling, which has no exponent and no needless zero before the point.
func compareNumbers(a, b string) int {
	if a[0] == '-' && b[0] == '-' {
		a, b = b[1:], a[1:]
	} else if a[0] == '-' || b[0] == '-' {
		return cmp.Compare(a[0], b[0])
	}
	aWhole, aFraction, _ := strings.Cut(a, ".")
	bWhole, bFraction, _ := strings.Cut(b, ".")
	return cmp.Or(cmp.Compare(len(aWhole), len(bWhole)), cmp.Compare(aWhole, bWhole),
		cmp.Compare(strings.TrimRight(aFraction, "0"), strings.TrimRight(bFraction, "0")))
}

func (r *run) sign(n *node, x item, found *[]item) error {
	operands, err := r.operands(n.args[0], x)
	for i := 0; i < len(operands) && err == nil; i++ {
		if operand := operands[i]; operand.isNumber() {
			err = cmp.Or(r.spend(madeWork*len(operand.text)), r.walk(n.next, item{text: signed(n.text, operand.text)}, found))
		} else if found != nil || n.next != nil { // PostgreSQL passes over it when it looks for any item
			err = pgerr.New(pgerrcode.SQLJSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", n.text)
		}
	}
	return err
}

func (r *run) arithmetic(n *node, x item) (_ item, err error) {
	var sides [2][]item
	for i := range sides {
		if sides[i], err = r.operands(n.args[i], x); err != nil {
			return x, err
		}
	}
	var numbers [2]*numeric.Number
	for i, side := range sides {
		if len(side) != 1 || !side[0].isNumber() {
			return x, pgerr.New(pgerrcode.SingletonSQLJSONItemRequired, "%s operand of jsonpath operator %s is not a single numeric value",
				[]string{"left", "right"}[i], n.text)
		}
		numbers[i], err = numberOf(side[0])
		if err := cmp.Or(err, r.spend(madeWork*len(side[0].text))); err != nil {
			return x, err
		}
	}
	switch a, b := numbers[0], numbers[1]; n.text {
	case "+":
		a.Add(a, b)
	case "-":
		a.Sub(a, b)
	case "*":
		a.Mul(a, b)
	case "/":
		err = a.Quo(a, b)
	default:
		err = a.Rem(a, b)
	}
	if err != nil {
		return x, err
	}
	return r.computed(numbers[0])
}
