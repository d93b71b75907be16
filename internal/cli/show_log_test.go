package cli_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestShowLog(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/logs"})
}
