package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/test/env"
)

// TestPageInChromium runs the tests in page/test, which start this program as their server.
func TestPageInChromium(t *testing.T) {
	if _, err := os.Stat(env.ProjectPath("page", "node_modules", "playwright-core")); err != nil {
		env.Missing(t, "page/node_modules")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	tests := exec.CommandContext(t.Context(), env.Program(t, "npm"), "test", "--silent")
	tests.Dir, tests.Env = env.ProjectPath("page"), append(os.Environ(), asMain+"=1", "PGSEARCH="+self, "CHROMIUM="+env.Program(t, "chromium"))
	out, err := tests.CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Regexp(t, `pass [1-9]`, string(out))
}
