// Noether learns what stays fixed in sensor data, and puts it to work.
package main

import (
	"os"

	"github.com/noether/noether/internal/cli"
)

func main() { os.Exit(cli.Main()) }
