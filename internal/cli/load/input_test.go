package load

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStemsOfRotatedNames(t *testing.T) {
	for name, want := range map[string]string{
		"app.log.1": "app.log", "app.12.log": "app.log", "app.log.old": "app.log", "syslog.2.gz": "syslog", "app.log-20240305.zst": "app.log",
		"app-2024-03-05.1.log.gz": "app.log", "0.log.20240305-101112": "0.log", "app-2024-03-05T10-11-12.123.log": "app.log",
		"app.log": "app.log", "worker-1": "worker-1", "worker.31337": "worker.31337", "2024-03-05.log": "2024-03-05.log",
	} {
		require.Equal(t, "/var.1/"+want, stem("/var.1/"+name), name)
	}
}

func TestAPositionDoesNotDependOnBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	const text = "first\n\nthird line\nfourth\nno end"
	for lines := range int64(5) {
		var whole, pieces tracker
		whole.write(text)
		whole.advance(lines)
		for rest := text; rest != ""; {
			n := 1 + random.IntN(min(len(rest), 8))
			pieces.write(rest[:n])
			pieces.advance(lines)
			rest = rest[n:]
		}
		require.Equal(t, whole.position(), pieces.position())
		require.Equal(t, lines, whole.position().value>>checksumBits)
	}
}
