package cli

import (
	"github.com/spf13/cobra"
)

func newLearnCommand() *cobra.Command {
	var flags modelFlags
	var out output
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "learn LOG... -o MODEL",
		Short: "Learn how a log's sensors relate",
		Example: `  noether learn plant.csv -o plant.npz
  noether learn -m plant.npz march.csv -o plant2.npz`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !out.isFile() {
				return wrongCall("name the model's file with -o")
			}
			s, err := flags.open(cmd, args, out)
			if err != nil {
				return err
			}
			defer s.log.Close()
			model, err := s.learn(cmd, s.log)
			if err != nil {
				return err
			}
			if err := out.write(cmd, model.Write); err != nil {
				return err
			}
			description := model.Describe()
			if asJSON {
				return printJSON(cmd.OutOrStdout(), description)
			}
			printRelationsOutline(cmd.ErrOrStderr(), description)
			return nil
		},
	}
	out.register(cmd, "write the model to this .npz `file`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what was learned as JSON")
	flags.register(cmd)
	cmd.Flags().Lookup("model").Usage = "go on from this earlier `model`"
	return cmd
}
