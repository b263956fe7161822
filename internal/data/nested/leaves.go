package nested

import (
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// leafWalk visits string leaves. Map keys, numbers, booleans, and typed times and binary values
// are no leaves; in a variant, whatever shows as a JSON string is.
//
// A null within a variant is a value like a number, and does not count as NULL. A variant that
// is null as a whole does, since JSON text cannot tell it from NULL.
type leafWalk struct {
	visit            func(leaf []byte) (more bool)
	stopped, sawNull bool
	// onlyShown ignores a match in a member whose key comes again, since JSON shows only the last.
	onlyShown bool
}

// VisitLeaves calls visit with each string leaf at or under path, until it returns false. sawNull
// reports that there is no value at path, or that a leaf or something that holds leaves is NULL.
func VisitLeaves(v *schema.Vector, row int, path []string, visit func(leaf []byte) (more bool)) (sawNull bool, err error) {
	x, found, err := find(v, row, path)
	if !found || x.shape() == null {
		return true, err
	}
	w := leafWalk{visit: visit}
	err = w.walk(&x)
	return w.sawNull, err
}

// HasLeaf reports whether matches accepts a string leaf at or under path. Unlike VisitLeaves it
// sees the value as its JSON shows it, where only the last of equal keys counts.
func HasLeaf(v *schema.Vector, row int, path []string, matches func(leaf []byte) bool) (bool, error) {
	x, found, err := find(v, row, path)
	if !found {
		return false, err
	}
	w := leafWalk{visit: func(leaf []byte) bool { return !matches(leaf) }, onlyShown: true}
	err = w.walk(&x)
	return w.stopped, err
}

// MeetsArray reports whether there is an array at path, or on the way there.
func MeetsArray(v *schema.Vector, row int, path []string) (bool, error) {
	x, _, err := find(v, row, path) // which gives the value at which it stops
	return err == nil && x.shape() == array, err
}

func (w *leafWalk) walk(x *value) error {
	if x.vector != nil && !x.vector.Type.Searchable() {
		return nil
	}
	switch x.shape() {
	case null:
		w.sawNull = w.sawNull || x.variant.depth == 0
	case text:
		leaf, err := x.text()
		if err != nil {
			return err
		}
		w.stopped = !w.visit(leaf)
	case object, array:
		m, err := x.members()
		for i := 0; i < m.count && err == nil && !w.stopped; i++ {
			var member value
			member, err = m.at(i)
			if err == nil {
				err = w.walk(&member)
			}
			// Keys are read only for a match, which keeps the search of other rows fast.
			if w.stopped && w.onlyShown && err == nil && x.shape() == object {
				w.stopped, err = m.isShown(i)
			}
		}
		return err
	}
	return nil
}

// VisitJSONLeaves is VisitLeaves for the JSON text of a value of type t.
func VisitJSONLeaves(t schema.Type, text []byte, visit func(leaf []byte) (more bool)) (sawNull bool, err error) {
	parsed, err := parseJSON(string(text))
	if err != nil || parsed == nil {
		return true, err
	}
	w := leafWalk{visit: visit}
	w.walkJSON(t, parsed)
	return w.sawNull, nil
}

func (w *leafWalk) walkJSON(t schema.Type, parsed any) {
	if w.stopped || !t.Searchable() {
		return
	}
	switch parsed := parsed.(type) {
	case nil:
		w.sawNull = true
	case string:
		w.stopped = !w.visit([]byte(parsed))
	case []any:
		for _, element := range parsed {
			w.walkMember(t, "", element)
		}
	case map[string]any:
		for name, value := range parsed {
			w.walkMember(t, name, value)
		}
	}
}

func (w *leafWalk) walkMember(t schema.Type, name string, parsed any) {
	switch {
	case t.Kind == schema.List, t.Kind == schema.Map:
		w.walkJSON(t.Fields[len(t.Fields)-1].Type, parsed)
	case t.Kind == schema.Struct:
		if i := fieldNamed(t, name); i >= 0 {
			w.walkJSON(t.Fields[i].Type, parsed)
		}
	case parsed != nil:
		w.walkJSON(t, parsed)
	}
}

// NonString describes a value that is neither NULL nor a string leaf.
type NonString struct {
	IsArray bool
	// IsInteger says that the value shows as digits, perhaps with a sign and a fraction of zeros. It
	// is false for some that do, such as a struct's floats.
	IsInteger bool
	// Magnitude is the number that those digits spell, modulo 2⁶⁴.
	Magnitude uint64
}

// VisitAll is VisitLeaves and VisitNonStrings of each row. It passes a plain variant once, and not twice.
func VisitAll(v *schema.Vector, leaf func([]byte), nonString func(path [][]byte, found NonString)) error {
	path, everyLeaf := make([][]byte, 0, 8), func(text []byte) bool {
		leaf(text)
		return true
	}
	for row := range v.Len {
		x, err := valueAt(v, row)
		if err == nil && x.vector == nil && x.shape() != null {
			err = x.variant.visitAll(path, leaf, nonString)
		} else if _, err = VisitLeaves(v, row, nil, everyLeaf); err == nil {
			err = VisitNonStrings(v, row, nonString)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// visitAll has a nil path within an array.
func (p *variantPart) visitAll(path [][]byte, leaf func([]byte), nonString func([][]byte, NonString)) error {
	shape := p.shape()
	if shape == text {
		content, err := p.text()
		if err == nil {
			leaf(content)
		}
		return err
	} else if shape != null && path != nil {
		magnitude, isInteger := p.magnitude()
		nonString(path, NonString{shape == array, isInteger, magnitude})
	}
	if shape != object && shape != array {
		return nil
	}
	c, err := p.open()
	for i := 0; i < c.count && err == nil; i++ {
		var member variantPart
		if member, err = c.at(i); err != nil {
			break
		}
		var inner [][]byte
		if shape == object && path != nil && member.shape() != text {
			var key []byte
			key, err = c.key(i)
			inner = append(path, key) //nolint:gocritic // each member's path takes the place of the last
		}
		if err == nil {
			err = member.visitAll(inner, leaf, nonString)
		}
	}
	return err
}

// VisitNonStrings calls visit with the path of each such value that object keys lead to, the row
// itself included. Arrays are not entered. The path is valid during the call.
func VisitNonStrings(v *schema.Vector, row int, visit func(path [][]byte, found NonString)) error {
	x, err := valueAt(v, row)
	if err != nil {
		return err
	}
	return visitNonStrings(&x, make([][]byte, 0, 4), visit)
}

func visitNonStrings(x *value, path [][]byte, visit func(path [][]byte, found NonString)) error {
	shape := x.shape()
	if shape != null && shape != text {
		magnitude, isInteger := x.magnitude()
		visit(path, NonString{shape == array, isInteger, magnitude})
	}
	if shape != object {
		return nil
	}
	m, err := x.members()
	for i := 0; i < m.count && err == nil; i++ {
		var member value
		member, err = m.at(i)
		if err != nil || member.shape() == text {
			continue
		}
		var key []byte
		key, err = m.key(i)
		if err == nil {
			err = visitNonStrings(&member, append(path, key), visit)
		}
	}
	return err
}
