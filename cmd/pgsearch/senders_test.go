package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/test/env"
)

var routes = []struct{ path, body string }{
	{"", "%s"},
	{"/_bulk", `{"create":{}}` + "\n" + `{"message":"%s"}` + "\n"},
	{"/loki/api/v1/push", `{"streams":[{"stream":{},"values":[["0","%s"]]}]}`},
	{"/v1/logs", `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":"%s"}}]}]}]}`},
}

func TestKillingTheServerLosesNoAcknowledgedLine(t *testing.T) {
	home, web := t.TempDir(), fmt.Sprint("127.0.0.1:", env.FreePort(t))
	var mutex sync.Mutex
	var acknowledged []string
	var count atomic.Int64
	var ended atomic.Bool
	var senders sync.WaitGroup
	defer senders.Wait()
	defer ended.Store(true)
	for sender := range 8 {
		senders.Go(func() {
			for route, n := routes[sender%len(routes)], 0; !ended.Load(); n++ {
				line := fmt.Sprintf("line-%d-%d-", sender, n)
				response, err := http.Post("http://"+web+"/ingest/logs"+route.path, "application/json", strings.NewReader(fmt.Sprintf(route.body, line))) //nolint:noctx // it ends with the server
				if err != nil {
					time.Sleep(10 * time.Millisecond)
					continue
				}
				if _ = response.Body.Close(); response.StatusCode/100 != 2 {
					t.Errorf("%s was answered with %s", route.path, response.Status)
					return
				}
				mutex.Lock()
				acknowledged = append(acknowledged, line)
				mutex.Unlock()
				count.Add(1)
			}
		})
	}
	random := rand.New(rand.NewPCG(1, 15))
	for range 20 {
		p := serve(t, home, "--web", web)
		for enough := count.Load() + 1 + random.Int64N(60); count.Load() < enough && !t.Failed(); {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
		p.kill()
	}
	ended.Store(true)
	senders.Wait()

	conn := serve(t, home).connect()
	require.Equal(t, fmt.Sprint(len(acknowledged), "|", len(acknowledged)), conn.Line("SELECT count(*), count(DISTINCT message) FROM logs WHERE message = ANY($1)", acknowledged))
	require.Equal(t, "1", conn.Line("SELECT count(*) FROM logs WHERE search(message, $1)", acknowledged[len(acknowledged)/2]))
}

func TestKillingAFollowingLoadLosesAndRepeatsNoLine(t *testing.T) {
	p, path := serve(t, t.TempDir()), filepath.Join(t.TempDir(), "app.log")
	conn, written := p.connect(), 0
	conn.Run("CREATE TABLE logs (message text)")
	write := func(lines int) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		require.NoError(t, err)
		for range lines {
			written++
			fmt.Fprintf(file, "line %d\n", written)
			time.Sleep(time.Millisecond)
		}
		require.NoError(t, file.Close())
	}
	awaitCount := func(least int) {
		for deadline := time.Now().Add(time.Minute); conn.Line("SELECT count(DISTINCT message) >= $1 FROM logs", least) != "t"; time.Sleep(5 * time.Millisecond) {
			require.True(t, time.Now().Before(deadline), "the load is stuck")
		}
	}
	random := rand.New(rand.NewPCG(2, 15))
	const rounds = 8
	for round := range rounds {
		write(5)
		loader := exec.CommandContext(t.Context(), os.Args[0], "load", "logs", "--follow", "--commit-interval", "5ms", "--server", p.url(), path)
		loader.Env = append(os.Environ(), asMain+"=1")
		require.NoError(t, loader.Start())
		awaitCount(written)
		if round < rounds-1 {
			write(50 + random.IntN(150))
		}
		require.NoError(t, loader.Process.Kill())
		_ = loader.Wait()
		if round%3 == 1 {
			require.NoError(t, os.Rename(path, fmt.Sprint(path, "-2024030", round)))
		}
	}
	require.Equal(t, fmt.Sprint(written), conn.Line("SELECT count(*) FROM logs"))
}
