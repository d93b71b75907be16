package cli_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestDepth(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/depth"})
}
