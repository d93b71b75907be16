// Noether learns what stays fixed in sensor data, and puts it to work.
package main

import (
	"os"

	"github.com/noether/noether/internal/cli"
	_ "github.com/noether/noether/internal/headroom" // fewer collections in short runs
)

func main() { os.Exit(cli.Main()) }
