// Command gen writes the project's assembly. Run it from its own folder, or
// through "go generate ./internal/kernel".
//
// Each file here registers one output in its init function; see docs/kernels.md.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

// outputs maps a path from the repository's root, such as
// "internal/kernel/product", to the code that fills PATH_amd64.s and its
// declarations in PATH_amd64.go and PATH_other.go.
var outputs = map[string]func(*Asm){}

func main() {
	for path, emit := range outputs {
		if err := generate(filepath.Join("..", "..", "..", path), emit); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}

func generate(path string, emit func(*Asm)) error {
	a := &Asm{Context: build.NewContext(), tables: map[string]operand.Mem{}}
	a.ConstraintExpr("!purego")
	emit(a)
	file, err := a.Result()
	if err != nil {
		return err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return err
	}
	config := printer.Config{Name: "internal/kernel/gen", Pkg: filepath.Base(filepath.Dir(path))}
	assembly, err := printer.NewGoAsm(config).Print(file)
	if err != nil {
		return err
	}
	declarations, err := printer.NewStubs(config).Print(file)
	if err != nil {
		return err
	}
	// Other builds get bodies that are never called, so that callers need no build tags.
	absent := strings.NewReplacer("!purego", "!amd64 || purego", "//go:noescape\n", "").Replace(string(declarations))
	absent = regexp.MustCompile(`(?m)^func .*$`).ReplaceAllString(absent, "$0 {\n\tpanic(\"no assembly in this build\")\n}")
	return errors.Join(
		os.WriteFile(path+"_amd64.s", assembly, 0o644),
		os.WriteFile(path+"_amd64.go", declarations, 0o644),
		os.WriteFile(path+"_other.go", []byte(absent), 0o644))
}
