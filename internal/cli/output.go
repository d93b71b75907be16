package cli

import (
	"bufio"
	"encoding/json"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/noether/noether/internal/atomicfile"
	"github.com/noether/noether/internal/interrupt"
)

// An output is where a command's result goes: the -o file or standard output.
type output struct{ path string }

func (o *output) register(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVarP(&o.path, "output", "o", "", usage)
}

func (o *output) isFile() bool { return o.path != "" && o.path != "-" }

// spare refuses an output that would replace one of the inputs. Commands call
// it before any work.
func (o *output) spare(inputs ...string) error {
	if !o.isFile() {
		return nil
	}
	target, err := os.Stat(o.path)
	if err != nil || !target.Mode().IsRegular() {
		return nil //nolint:nilerr // no file is there to be replaced
	}
	for _, input := range inputs {
		if source, err := os.Stat(input); err == nil && os.SameFile(source, target) {
			return wrongCall("the output %s would replace the input %s; choose another name", o.path, input)
		}
	}
	return nil
}

// write passes the destination to fill. A file appears only if fill succeeds.
func (o *output) write(cmd *cobra.Command, fill func(io.Writer) error) error {
	if o.isFile() {
		return atomicfile.Write(o.path, func(w io.Writer) error { return fill(interrupt.Writer(cmd.Context(), w)) })
	}
	buffer := bufio.NewWriterSize(cmd.OutOrStdout(), 1<<16)
	if err := fill(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// A watchedWriter remembers a failed write, so that no printing can lose one.
type watchedWriter struct {
	destination io.Writer
	failure     error
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.destination.Write(p)
	if err != nil {
		w.failure = err
	}
	return n, err
}

func printJSON[T any](w io.Writer, summary T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(summary)
}

// summaryWriter is where a summary for machines goes: standard output, unless
// the result is already there.
func (o *output) summaryWriter(cmd *cobra.Command) io.Writer {
	if o.isFile() {
		return cmd.OutOrStdout()
	}
	return cmd.ErrOrStderr()
}
