package e2e

import (
	"fmt"
	"net"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server/servertest"
	"github.com/pgsearch/pgsearch/internal/test/env"
)

func TestSettingsSentOnConnecting(t *testing.T) {
	ours, theirs := startForClients(t).URL()+"?sslmode=disable", postgresForClients(t)

	t.Run("JDBC in a zone of half hours", func(t *testing.T) {
		java, driver := env.Program(t, "java"), installedFile(t, "the PostgreSQL JDBC driver", "/usr/share/java/postgresql.jar")
		args := []string{"-XX:TieredStopAtLevel=1", "-Duser.timezone=GMT+05:30", "-cp", driver, clientFile("JdbcZone.java")}
		for _, server := range []string{ours, theirs} {
			address, err := url.Parse(server)
			require.NoError(t, err)
			args = append(args, "jdbc:postgresql://"+address.Host+"/pgsearch?user=pgsearch&options=-c%20IntervalStyle=iso_8601%20-c%20DateStyle=DMY")
		}
		seen := strings.Split(env.Run(t, java, args...), "-- connection\n")
		require.Equal(t, seen[2], seen[1])
		require.Contains(t, seen[1], "GMT-05:30|2026-03-10T00:10:00.000100Z|2026-03-10 05:40:00.0001+05:30|")
	})

	const options = "&timezone=GMT-05:30&datestyle=SQL,DMY&options=-c%20intervalstyle%3Dsql_standard"
	t.Run("they are reported", func(t *testing.T) {
		got, want := servertest.Connect(t, ours+options), servertest.Connect(t, theirs+options)
		for _, sql := range []string{"", "SET DateStyle = German; SET TIME ZONE 5.75", "SELECT set_config('IntervalStyle', 'iso_8601', false)", "RESET ALL"} {
			got.Run(sql)
			want.Run(sql)
			for _, name := range []string{"TimeZone", "DateStyle", "IntervalStyle"} {
				require.Equal(t, want.PgConn().ParameterStatus(name), got.PgConn().ParameterStatus(name), "%s after %q", name, sql)
			}
		}
	})

	t.Run("COPY and cursors follow them", func(t *testing.T) {
		run := func(server string) string {
			psql := exec.CommandContext(t.Context(), env.Program(t, "psql"), "-XAtq", "-v", "ON_ERROR_STOP=1",
				server+"&options=-c%20timezone%3DGMT-05:30%20-c%20datestyle%3DSQL,DMY%20-c%20intervalstyle%3Dsql_standard")
			psql.Stdin = strings.NewReader(`CREATE TABLE copied (day date, at timestamptz, days date[]);
				COPY copied FROM STDIN CSV;
01/02/2026,01/02/2026 10:00,{03/04/2026}
\.
				COPY (SELECT *, day - at FROM copied) TO STDOUT;
				BEGIN; DECLARE twice CURSOR FOR SELECT copied.* FROM copied, generate_series(1, 2); FETCH twice;
				SET DateStyle = ISO; SET TimeZone = UTC; FETCH twice;`)
			output, err := psql.CombinedOutput()
			require.NoError(t, err, "%s", output)
			return string(output)
		}
		require.Equal(t, run(theirs), run(ours))
	})

	t.Run("stored literals keep their author's meaning", func(t *testing.T) {
		var seen []string
		for _, server := range []string{ours, theirs} {
			c := servertest.Connect(t, server+options)
			c.Run("CREATE ROLE reader", "GRANT SELECT ON logs TO reader", "ALTER TABLE logs ENABLE ROW LEVEL SECURITY",
				"CREATE POLICY early ON logs USING (event_time < '10/03/2026 05:35')",
				"CREATE VIEW stored AS SELECT date '01/02/2026' AS day, interval '-1 2:00' AS span",
				"SET DateStyle = ISO, MDY", "SET TIME ZONE -12", "SET IntervalStyle = postgres")
			seen = append(seen, c.Line("SELECT * FROM stored"))
			c.Run("SET ROLE reader")
			seen = append(seen, c.Line("SELECT count(*) FROM logs"))
		}
		require.Equal(t, []string{"2026-02-01|-1 days -02:00:00", "299", seen[0], seen[1]}, seen)
	})
}

func TestTheServerDescribesItsSocket(t *testing.T) {
	plain := servertest.Start(t)
	locked, verify := startLocked(t)
	const sql = "SELECT current_setting('ssl'), inet_server_addr(), inet_server_port(), current_setting('port'), inet_client_addr(), inet_client_port()"
	for ssl, c := range map[string]*servertest.Conn{"off": plain.Connect(), "on": servertest.Connect(t, locked.URL()+"?"+verify)} {
		socket := c.PgConn().Conn()
		want := fmt.Sprintf("%s|127.0.0.1|%d|%[2]d|127.0.0.1|%d", ssl, socket.RemoteAddr().(*net.TCPAddr).Port, socket.LocalAddr().(*net.TCPAddr).Port)
		require.Equal(t, want, c.Line(sql))
		require.Equal(t, ssl, c.Line("SHOW ssl"))
	}
}

func TestASeedRepeatsASample(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Run("CREATE TABLE numbers (n bigint)")
	for first := 0; first < 200_000; first += 25_000 {
		c.Run(fmt.Sprintf("INSERT INTO numbers SELECT generate_series(%d, %d)", first, first+24_999))
	}
	sample := func(seeding string) string {
		c.Run(seeding)
		return c.Line("SELECT count(*), sum(n) FROM numbers WHERE random() < 0.1") + fmt.Sprint(c.Lines("SELECT n FROM numbers ORDER BY random() LIMIT 5"))
	}
	first := sample("SELECT setseed(0.42)")
	require.Equal(t, first, sample("SELECT setseed(0.42)"))
	require.Equal(t, first, sample("SET seed = 0.42"))
	require.NotEqual(t, first, sample("SELECT setseed(0.43)"))
}
