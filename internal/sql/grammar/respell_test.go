package grammar

import (
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// lookalikes are valid in PostgreSQL.
var lookalikes = []string{
	"SELECT rlike 'x', a rlike, try_cast(a), interval '2' hours, a[b:c], regexp (d) FROM timestamp AS of (x)",
	"SELECT '`', \"`\", $$`$$, $é$ $$ ` $é$, E'\\'`', e'a' -- '\n'\\'`', U&'`', a$$, 'b''`' /* /* ` */ ` */ -- `",
}

// Each error is at the ^.
var misspelled = []string{
	"SELECT `é`, `a``b`.c:d['é'][0] FROM `t` WHERE s NOT RLIKE 'é' AND try_cast(s AS int) > 1 AND ^FROM",
	"SELECT current_date() - INTERVAL -1 DAY '2' HOURS FROM t TIMESTAMP AS OF now() - INTERVAL 1 HOUR a ^b",
	"SELECT 'é' FROM t TIMESTAMP AS OF date_trunc('é', ^) a",
	"SELECT 'é' FROM t a ^TIMESTAMP AS OF 'é'",
	"SELECT 'é' FROM t TIMESTAMP AS OF (a ^TIMESTAMP AS OF (b))",
	"SELECT 'é' FROM t^:a",
	"SELECT 'é', ^`a",
	"SELECT 'é', ^`a\"b`",
}

func TestErrorsAfterDatabricksSpellingsKeepTheirPlace(t *testing.T) {
	for _, marked := range misspelled {
		_, err := parse(strings.Replace(marked, "^", "", 1))
		require.Equal(t, pgerrcode.SyntaxError, pgerr.Code(err), marked)
		require.Equal(t, Position(marked, strings.Index(marked, "^")), pgerr.From(err).Position, marked)
	}
}

// FuzzRespell holds that a statement of PostgreSQL's keeps its tree, even beside one that is respelled.
func FuzzRespell(f *testing.F) {
	for _, text := range slices.Concat(lookalikes, misspelled) {
		f.Add(text)
		f.Add(strings.Split(text, "^")[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		text += "\n"
		trees, err := parse(text + "; SELECT s RLIKE 'x'")
		require.NotEqual(t, pgerrcode.InternalError, pgerr.Code(WithSpelling(err, text)))
		if len(text) > 500 || strings.ContainsAny(text, ";\x00") || strings.Contains(strings.ToLower(text), "array") || pgerr.Code(err) == pgerrcode.CharacterNotInRepertoire {
			return
		}
		plain, plainErr := pg.Parse(text)
		scanned, _ := pg.Scan(text)
		isBacktick := func(t *pg.ScanToken) bool {
			return t.Token == pg.Token_Op && strings.Contains(text[t.Start:t.End], "`")
		}
		if plainErr == nil && len(plain.Stmts) == 1 && !slices.ContainsFunc(scanned.Tokens, isBacktick) {
			require.NoError(t, err)
			require.True(t, proto.Equal(plain.Stmts[0].Stmt, trees[0]))
		}
	})
}
