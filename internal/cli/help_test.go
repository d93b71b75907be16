package cli

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var (
	// A call starts a line or follows a prompt, a pipe or a variable's value.
	callPattern  = regexp.MustCompile(`(?m)(?:^ *|\$ |\| |=\S+ )noether( [^|#<>&;\n]*)`)
	wordPattern  = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`)
	shellPattern = regexp.MustCompile("(?ms)^```(?:sh|console)[^\n]*\n(.*?)^```")
)

// wantValidCalls checks the commands, flags and number of arguments of every
// call in a shell text, without running any.
func wantValidCalls(t *testing.T, place, text string) {
	t.Helper()
	for _, call := range callPattern.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		words := wordPattern.FindAllString(call[1], -1)
		for i, word := range words {
			words[i] = strings.Trim(word, `'"`)
		}
		cmd, rest, err := newRoot().Find(words)
		if err == nil {
			cmd.InitDefaultHelpFlag()
			cmd.InitDefaultVersionFlag()
			err = cmd.ParseFlags(rest)
		}
		if err == nil && !cmd.Flags().Changed("help") {
			err = errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		}
		if err != nil {
			t.Errorf("%s: noether%s: %v", place, call[1], err)
		}
	}
}

func TestEveryCommandHasAValidExample(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()+" ") {
			t.Errorf("the help of %q has no example of it", cmd.CommandPath())
		}
		wantValidCalls(t, "the help of "+cmd.Name(), cmd.Example)
		if cmd.Name() == "completion" {
			return // cobra explains each shell
		}
		for _, member := range cmd.Commands() {
			visit(member)
		}
	}
	visit(newRoot())
}

// ManualPages returns the text of the README and of each docs page, by its path
// in the repository.
func ManualPages(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[strings.TrimPrefix(filepath.ToSlash(path), "../../")] = string(text)
	}
	return pages
}

func TestEveryCallInTheManualIsValid(t *testing.T) {
	for path, text := range ManualPages(t) {
		for _, block := range shellPattern.FindAllStringSubmatch(text, -1) {
			wantValidCalls(t, path, block[1])
		}
	}
}

func TestAReleaseNamesItsVersion(t *testing.T) {
	defer func(was string) { release = was }(release)
	release = "v1.2.3"
	var out strings.Builder
	root := newRoot()
	root.SetArgs([]string{"--version"})
	root.SetOut(&out)
	if err := root.Execute(); err != nil || out.String() != "noether version v1.2.3\n" {
		t.Errorf("got %q and %v", out.String(), err)
	}
}
