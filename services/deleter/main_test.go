package deleter_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/snapkeep/snapkeep/internal/testenv"
)

type suite struct{ m *testing.M }

func (s suite) Run() int { return testenv.Main(s.m) }

func TestMain(m *testing.M) { goleak.VerifyTestMain(suite{m}) }
