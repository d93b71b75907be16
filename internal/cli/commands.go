package cli

import "github.com/spf13/cobra"

func commands() []*cobra.Command {
	return []*cobra.Command{
		// Sensor logs
		newLearnCommand(),
		newFillCommand(),
		newDenoiseCommand(),
		newEvaluateCommand(),
		newCheckCommand(),

		// Live sensors
		newStreamCommand(),
		newServeCommand(),

		// Transformations
		newTransportCommand(),
		newDepthCommand(),

		// Video
		newSceneCommand(),

		// Anything
		newShowCommand(),
		newReportCommand(),
	}
}
