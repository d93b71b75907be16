// Package cli is the noether command. Each subcommand has a file, which reads
// flags, opens inputs, makes one library call and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/noether/noether/internal/interrupt"
)

// Exit statuses.
const (
	exitFailure   = 1
	exitWrongCall = 2
)

// An exitError asks for a certain exit status.
type exitError struct {
	error
	status int
}

func (e exitError) Unwrap() error { return e.error }

// wrongCall reports a mistake on the command line.
func wrongCall(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitWrongCall}
}

// Main runs the command line and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	return run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root, out := newRoot(), &watchedWriter{destination: stdout}
	root.SetArgs(args)
	root.SetIn(interrupt.Reader(ctx, stdin))
	root.SetOut(out)
	root.SetErr(stderr)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if out.failure != nil {
		err = exitError{out.failure, exitFailure}
	}
	if err == nil {
		return 0
	}
	status := exitFailure
	if exit, ok := errors.AsType[exitError](err); ok {
		status = exit.status
	} else if !started {
		status = exitWrongCall
	} else if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	root.PrintErrln("noether:", err)
	if status == exitWrongCall {
		root.PrintErrf("See '%s --help'.\n", cmd.CommandPath())
	}
	return status
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "noether",
		Short:         "Learn what stays fixed in sensor data, and put it to work",
		Example:       "  noether fill plant.csv -o whole.csv",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(commands()...)
	describeBuiltIns(root)
	return root
}

// release is set by the linker in a release build.
var release string

// version falls back on what go install and go build record.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && release == "" {
		return build.Main.Version
	}
	return release
}

// describeBuiltIns gives examples to the commands that cobra adds.
func describeBuiltIns(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  noether help transport learn"
		case "completion":
			cmd.Example = "  source <(noether completion bash)"
		}
	}
}

// newGroup returns a command that only holds others, as "transport" does.
func newGroup(use, short, example string, members ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: use, Short: short, Example: example, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(members...)
	return group
}
