package jsonpath

import (
	"strconv"
	"strings"
)

// String spells the path as PostgreSQL does. Parse reads that back.
func (p *Path) String() string {
	var out printer
	if p.strict {
		out.write("strict ")
	}
	out.path(p.root, true)
	return out.String()
}

type printer struct{ strings.Builder }

func (p *printer) write(texts ...string) {
	for _, text := range texts {
		p.WriteString(text)
	}
}

func (n *node) priority() int {
	switch n.kind {
	case sign:
		return signPriority
	case arithmetic, comparison, startsWith, and, or:
		return binaryOperators[n.text].priority
	}
	return operandPriority
}

// path writes a node and those that follow. If enclose is set, an operator stands in parentheses.
func (p *printer) path(n *node, enclose bool) {
	enclose = enclose && (n.priority() < operandPriority || n.kind == likeRegex) ||
		n.next != nil && (n.priority() < operandPriority || n.kind >= comparison || n.isNumber())
	if enclose {
		p.write("(")
	}
	if p.node(n); enclose {
		p.write(")")
	}
	for n = n.next; n != nil; n = n.next {
		p.node(n)
	}
}

func (p *printer) operand(of *node, place int) {
	p.path(of.args[place], of.args[place].priority() <= of.priority())
}

func (p *printer) between(before string, n *node, after string) {
	p.write(before)
	p.path(n, false)
	p.write(after)
}

func (p *printer) node(n *node) {
	switch n.kind {
	case literal, root, current, lastIndex:
		p.write(n.text)
	case variable:
		p.write("$", n.text)
	case sign:
		p.write(n.text)
		p.operand(n, 0)
	case arithmetic, comparison, startsWith, and, or:
		p.operand(n, 0)
		if p.write(" ", n.text, " "); n.kind == startsWith {
			p.write("with ")
		}
		p.operand(n, 1)
	case likeRegex:
		p.operand(n, 0)
		if p.write(" like_regex ", n.text); n.flags != "" {
			p.write(` flag "`, n.flags, `"`)
		}
	case exists:
		p.between("exists (", n.args[0], ")")
	case isUnknown:
		p.between("(", n.args[0], ") is unknown")
	case not:
		p.between("!(", n.args[0], ")")
	default:
		p.accessor(n)
	}
}

func (p *printer) accessor(n *node) {
	switch n.kind {
	case member:
		p.write(".", n.text)
	case anyMember:
		p.write(".*")
	case anyElement:
		p.write("[*]")
	case filter:
		p.between("?(", n.args[0], ")")
	case method:
		if p.write(".", n.text, "("); n.args != nil {
			p.write(n.args[0].text)
		}
		p.write(")")
	case subscripts:
		for i, before := 0, "["; i < len(n.args); i, before = i+2, "," {
			if p.between(before, n.args[i], ""); n.args[i+1] != nil {
				p.between(" to ", n.args[i+1], "")
			}
		}
		p.write("]")
	default:
		if p.write(".**"); n.first == n.last {
			p.write("{", spellLevel(n.first), "}")
		} else if n.first != 0 || n.last != lastLevel {
			p.write("{", spellLevel(n.first), " to ", spellLevel(n.last), "}")
		}
	}
}

func spellLevel(level int) string {
	if level == lastLevel {
		return "last"
	}
	return strconv.Itoa(level)
}
