package bind

import (
	"cmp"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// guarded puts a source behind its relation's guard: into a subquery that has only the rows and values which the
// role may see. The item's columns become that subquery's.
func (b *binder) guarded(source tree.FromItem, it *item, relation *tree.Relation, isTarget bool) tree.FromItem {
	guard, q := relation.Guard, selectAll(source)
	raw := &item{namespace: it.namespace, name: relation.Name, columns: it.visible()}
	visible := b.passing(guard.Rows, raw, relation)
	if q.Where, q.Barrier = visible, true; isTarget {
		q.Where = b.passing(guard.ToDelete, raw, relation)
	}
	isChanged := map[int]bool{}
	for place := range relation.Fields {
		own := q.Outputs[place]
		if mask, isMasked := guard.Masks[place]; guard.Denied[place] {
			q.Outputs[place] = tree.Null(own.Type)
		} else if isMasked {
			b.applying(mask, relation, func() { q.Outputs[place] = b.masked(own, b.expression(mask, raw, nil)) })
			if q.Outputs[place] != own {
				isChanged[place] = true
			}
		}
	}
	if guard.Hides = len(visible)+len(q.Where)+len(isChanged)+len(guard.Denied) > 0; !guard.Hides {
		return source
	}
	subquery := b.derived(q)
	noteRead := func() {
		if isTarget {
			q.Where, visible = append(q.Where, visible...), nil
		}
	}
	for i, column := range subquery.Columns[:len(it.columns)] {
		it.columns[i].expr = column.Reference()
		if i < len(relation.Fields) {
			column.TableOID, column.Number = relation.OID, i+1
		}
		b.onUse[column] = func() {
			if i >= len(relation.Fields) || guard.Denied[i] { // a row's position would count the hidden ones before it
				b.denial = cmp.Or(b.denial, denied(relation, column))
			} else if noteRead(); isChanged[i] {
				guard.Masked = append(guard.Masked, i)
			}
		}
	}
	if it.shard != nil {
		it.shard = subquery.Columns[len(it.columns)].Reference()
		b.onUse[it.shard.Column] = noteRead
	}
	return subquery
}

func denied(relation *tree.Relation, column *tree.Attribute) *pgerr.Error {
	kind := "table"
	if relation.Stored != nil {
		kind = "view"
	}
	return pgerr.New(pgerrcode.InsufficientPrivilege, "permission denied for %s %s", kind, relation.Name).
		WithDetail("The role may not select the column %q.", column.Name)
}

// use notes that the statement names columns.
func (b *binder) use(columns ...named) []named {
	for _, column := range columns {
		if note := b.onUse[column.expr.Column]; note != nil {
			note()
		}
	}
	return columns
}

func (b *binder) passing(clauses []tree.AnyOf, raw *item, relation *tree.Relation) []*tree.Expr {
	return tree.Conjuncts(and(tree.Map(clauses, func(clause tree.AnyOf) *tree.Expr {
		return or(tree.Map(clause, func(f tree.Fragment) (e *tree.Expr) {
			b.applying(f, relation, func() { e = b.argumentOf("POLICY", b.expression(f, raw, nil), pgfunc.Bool) })
			return e
		})...)
	})...))
}

// masked returns the column itself if that is what the mask comes to for this role.
func (b *binder) masked(column, mask *tree.Expr) *tree.Expr {
	switch mask = b.cast(mask, column.Type); {
	case mask.Equal(column) && tree.SameShape(mask.Lake, column.Lake):
		return column
	case mask.IsNull():
		return &tree.Expr{Form: tree.Constant, Type: mask.Type, Lake: column.Lake}
	case mask.Form == tree.Constant:
		return mask
	}
	opaque := computed(pgfunc.Opaque, mask.Type, mask)
	opaque.Lake = mask.Lake
	return opaque
}

// applying turns a rule's failure to bind into the closing of its table.
func (b *binder) applying(rule tree.Fragment, relation *tree.Relation, bind func()) {
	defer func() {
		cause := recover()
		if failed, ok := cause.(failure); ok && !b.Defines {
			code := pgerr.Code(failed.err)
			if pgerrcode.IsSyntaxErrororAccessRuleViolation(code) && code != pgerrcode.InsufficientPrivilege && code != pgerrcode.InvalidObjectDefinition {
				cause = failure{pgerr.New(pgerrcode.InsufficientPrivilege, "table %s is closed, because its %s cannot be applied: %v", relation.Name, rule.Title, failed.err).
					WithHint("A superuser can mend or lift the rule.")}
			}
		}
		if cause != nil {
			panic(cause)
		}
	}()
	bind()
}
