package cli_test

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/noether/noether/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"noether": func() { os.Exit(cli.Main()) }})
}
