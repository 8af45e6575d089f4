// Package e2e tests the real binary against real servers.
package e2e

import (
	"os"
	"testing"

	"github.com/snapkeep/snapkeep/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }
