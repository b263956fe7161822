package bind

import (
	"cmp"
	"slices"

	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// followRestyling has what comes after a selected set_config('TimeZone', …) computed in the new style, as in
// PostgreSQL. Literals keep the old one, since there they are read before anything runs.
func (b *binder) followRestyling(e *tree.Expr) {
	if e.Form != tree.Computed || e.Function.Restyle == nil || b.depth > 0 ||
		slices.ContainsFunc(e.Args, func(arg *tree.Expr) bool { return arg.Form != tree.Constant }) {
		return
	}
	env := *b.Env
	env.Style = e.Function.Restyle(tree.ValuesOf(e.Args))
	b.Env, b.literals = &env, cmp.Or(b.literals, &b.Env.Style)
}
