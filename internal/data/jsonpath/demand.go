package jsonpath

import (
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
)

// Demand is something that a document has if a path finds it. It never asks for too much, and its zero value asks for nothing.
type Demand struct {
	// Value, if set, is the jsonb of a string or a number to which some scalar is equal. Keys, if there
	// are any, lead to that scalar, though there may be arrays before, between and after them.
	Value string
	Keys  []string
	// Otherwise all of Parts are needed, or any one.
	Parts []Demand
	Any   bool
}

// DemandToExist returns what a document has if the path gives an item. Variables is as in Target.
func (p *Path) DemandToExist(variables string) Demand {
	demand, _ := analysis{variables}.follow(p.root, place{})
	return demand
}

// DemandToMatch returns what a document has if the path gives true.
func (p *Path) DemandToMatch(variables string) Demand {
	if p.root.isPredicate() {
		return analysis{variables}.holds(p.root, place{})
	}
	return p.DemandToExist(variables)
}

type analysis struct{ variables string }

// place says where items come from. If hasKeys, keys are all that lead to them.
type place struct {
	inDocument, hasKeys bool
	keys                []string
}

// follow returns what the filters of a path need to let an item through, and where that item then is.
func (a analysis) follow(n *node, at place) (demand Demand, _ place) {
	if n.kind == root {
		at = place{inDocument: true, hasKeys: true}
	} else if n.kind != current {
		return demand, place{}
	}
	for n = n.next; n != nil; n = n.next {
		switch {
		case n.kind == method:
			return demand, place{}
		case n.kind == filter:
			demand.Parts = append(demand.Parts, a.holds(n.args[0], at))
		case n.kind == member && at.hasKeys && len(at.keys) < maxDemandedKeys:
			at.keys = append(slices.Clip(at.keys), rawjson.Unquote(n.text))
		case n.kind != anyElement && n.kind != subscripts:
			at.hasKeys, at.keys = false, nil
		}
	}
	return demand, at
}

// holds returns what a predicate needs to be true, where @ is at a place.
func (a analysis) holds(n *node, at place) (demand Demand) {
	switch {
	case n.kind == and, n.kind == or:
		return Demand{Parts: []Demand{a.holds(n.args[0], at), a.holds(n.args[1], at)}, Any: n.kind == or}
	case n.kind == exists:
		demand, _ = a.follow(n.args[0], at)
	case n.kind == comparison && n.text == "==":
		for side, operand := range n.args {
			filters, end := a.follow(operand, at)
			demand.Parts = append(demand.Parts, filters)
			if value := a.scalar(n.args[1-side]); value != "" && end.inDocument {
				demand.Parts = append(demand.Parts, Demand{Value: value, Keys: end.keys})
			}
		}
	}
	return demand
}

// scalar returns the string or number that a node always gives, or "".
func (a analysis) scalar(n *node) string {
	var x item
	switch n.kind {
	case literal:
		x.text = n.text
	case variable:
		x.text = rawjson.Field(a.variables, rawjson.Unquote(n.text)).Raw
	}
	if n.next != nil || x.text == "" || !x.isString() && !x.isNumber() {
		return ""
	}
	return x.text
}
