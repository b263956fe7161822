package pgfunc

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func init() {
	for _, t := range takes(Int4, Int8, Float4, Float8, Numeric) {
		register(inGo("to_char", takes(t, Text), Text, numberToChar))
	}
	register(inGo("to_number", takes(Text, Text), Numeric, try2(toNumber)))
}

var numberSyntax = newTemplateSyntax("9 0 . , B C D EEEE FM G L MI PL PR RN SG SP S TH V", false)

// numberLayout is what the patterns of a template say together.
type numberLayout struct {
	parts []templatePart
	// whole and fraction count the digits. Zeros are kept from place firstZero to place lastZero.
	whole, fraction     int
	firstZero, lastZero int
	point, unpadded     bool
	// sign is the pattern that places a minus sign, if any; signLeads is for an S before a digit.
	sign      string
	signLeads bool
}

func parseNumberLayout(template, function string) (*numberLayout, error) {
	parts, err := numberSyntax.parse(template)
	l := &numberLayout{parts: parts, firstZero: math.MaxInt, lastZero: -1}
	for _, part := range parts {
		switch part.pattern {
		case "9", "0":
			if place := l.whole + l.fraction; part.pattern == "0" {
				l.firstZero, l.lastZero = min(l.firstZero, place), place
			}
			if l.point {
				l.fraction++
			} else {
				l.whole++
				l.signLeads = l.sign == "S"
			}
		case ".", "D":
			if l.point {
				return nil, pgerr.New(pgerrcode.SyntaxError, "multiple decimal points")
			}
			l.point = true
		case "FM":
			l.unpadded = true
		case "S", "MI", "SG", "PR":
			if l.sign != "" {
				return nil, pgerr.New(pgerrcode.SyntaxError, `cannot use "%s" and "%s" together`, l.sign, part.pattern)
			}
			l.sign = part.pattern
		case "EEEE", "RN", "V":
			return nil, unsupportedPattern(part, function)
		}
	}
	return l, err
}

// roundedDigits writes a number with at most so many digits after the point: a float has no more
// digits in all than it is sure of.
func roundedDigits(t schema.Type, value any, fraction int) string {
	switch value := value.(type) {
	case int64:
		return decimal.NewFromInt(value).StringFixed(int32(fraction))
	case decimal.Decimal:
		return value.StringFixed(int32(fraction))
	}
	f, sure := value.(float64), 15
	if t.Kind == schema.Float32 {
		sure = 6
	}
	whole := len(strconv.FormatFloat(math.Abs(f), 'f', 0, 64))
	return strconv.FormatFloat(f, 'f', max(min(fraction, sure-whole), 0), 64)
}

func numberToChar(_ *Env, types []schema.Type, args []any) (any, error) {
	l, err := parseNumberLayout(args[1].(string), "to_char")
	if err != nil {
		return nil, err
	}
	number, negative := strings.CutPrefix(roundedDigits(types[0], args[0], l.fraction), "-")
	whole, fraction, _ := strings.Cut(strings.Replace(number, "+Inf", "Inf", 1), ".")
	if len(whole) > l.whole || whole == "Inf" {
		whole, fraction = strings.Repeat("#", l.whole), strings.Repeat("#", len(fraction))
	}
	cells, started := l.cells(whole, fraction, negative), false
	var out strings.Builder
	for _, part := range l.parts {
		text := l.decoration(part, negative, started)
		switch part.pattern {
		case "9", "0", ".", "D":
			text, cells = cells[0], cells[1:]
			started = strings.ContainsAny(text, "0123456789#")
		case "TH":
			if !negative && !l.point && !strings.Contains(whole, "#") {
				text = ordinalSuffix(part.text, whole)
			}
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

// cells returns the text of each digit and of the point, with the signs that cling to them.
func (l *numberLayout) cells(whole, fraction string, negative bool) []string {
	if l.unpadded {
		fraction = fraction[:max(len(strings.TrimRight(fraction, "0")), min(l.lastZero+1-l.whole, len(fraction)))]
	}
	if whole == "0" && l.fraction > 0 && (fraction != "" || !l.unpadded) {
		whole = ""
	}
	whole = strings.Repeat("0", max(l.whole-len(whole)-l.firstZero, 0)) + whole
	blanks := l.whole - len(whole)
	cells := slices.Repeat([]string{l.padding()}, blanks)
	cells = append(cells, strings.Split(whole, "")...)
	if l.point && (fraction != "" || l.unpadded || strings.Contains(whole, "#") || l.whole == 0) {
		cells = append(append(cells, "."), strings.Split(fraction, "")...)
	}
	last := len(cells) - 1
	cells = append(cells, make([]string, l.fraction+2)...)
	before, after := l.clingingSigns(negative)
	cells[blanks] = before + cells[blanks]
	cells[max(last, 0)] += after
	return cells
}

func (l *numberLayout) padding() string {
	if l.unpadded {
		return ""
	}
	return " "
}

func (l *numberLayout) clingingSigns(negative bool) (before, after string) {
	sign := "+"
	if negative {
		sign = "-"
	}
	switch {
	case l.sign == "S" && l.signLeads:
		return sign, ""
	case l.sign == "S":
		return "", sign
	case l.sign == "PR" && negative:
		return "<", ">"
	case l.sign == "PR":
		return l.padding(), l.padding()
	case l.sign != "":
		return "", ""
	case negative:
		return sign, ""
	}
	return l.padding(), ""
}

// decoration returns the text of a part that is no digit. Started says that a digit precedes it.
func (l *numberLayout) decoration(part templatePart, negative, started bool) string {
	switch pattern := part.pattern; {
	case pattern == "":
		return part.text
	case pattern == "L": // the C locale has no currency
		return " "
	case (pattern == "," || pattern == "G") && started:
		return ","
	case (pattern == "MI" || pattern == "SG") && negative:
		return "-"
	case (pattern == "PL" || pattern == "SG") && !negative:
		return "+"
	case pattern == "," || pattern == "G" || pattern == "MI" || pattern == "PL":
		return l.padding()
	}
	return ""
}

// toNumber gives each digit pattern one character of the text, and keeps the digits among them.
func toNumber(text, template string) (any, error) {
	l, err := parseNumberLayout(template, "to_number")
	if err != nil || template == "" {
		return nil, err
	}
	r := numberReader{layout: l, rest: text}
	for _, part := range l.parts {
		switch part.pattern {
		case "9", "0", ".", "D":
			r.readDigit()
		case ",", "G":
			r.rest = strings.TrimPrefix(r.rest, ",")
		case "", "L", "MI", "PL", "SG":
			r.negative = r.negative || strings.HasPrefix(r.rest, "-") && (part.pattern == "MI" || part.pattern == "SG")
			if part.pattern == "" || strings.IndexAny(r.rest, "0123456789.,") != 0 {
				r.rest = r.rest[charOffset(r.rest, 1):]
			}
		}
	}
	var n numeric.Number
	if err := n.Parse([]byte(r.digits)); err != nil {
		return nil, pgerr.New(pgerrcode.InvalidTextRepresentation, `invalid input syntax for type numeric: "%s"`, text)
	}
	if n.Sign() != 0 && n.WholeDigits() > l.whole {
		return nil, pgerr.New(pgerrcode.NumericValueOutOfRange, "numeric field overflow")
	}
	if r.negative {
		n.Neg(&n)
	}
	return n.Decimal(), nil
}

type numberReader struct {
	layout       *numberLayout
	rest, digits string
	negative     bool
}

func (r *numberReader) readDigit() {
	r.rest = strings.TrimPrefix(r.rest, " ")
	if r.digits == "" {
		var sign string
		sign, r.rest = cutAnyOf(r.rest, "+", "-", "<")
		r.negative = r.negative || sign == "-" || sign == "<" && r.layout.sign == "PR"
	}
	_, fraction, pastPoint := strings.Cut(r.digits, ".")
	next := r.rest[:charOffset(r.rest, 1)]
	r.rest = r.rest[len(next):]
	if startsWithDigit(next) && (!pastPoint || len(fraction) < r.layout.fraction) || next == "." && r.layout.point && !pastPoint {
		r.digits += next
	}
	if r.layout.sign == "S" && r.digits != "" && strings.HasPrefix(r.rest, "-") || r.layout.sign == "MI" && next == "-" {
		r.negative = true
	}
}
