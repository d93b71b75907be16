package depth

import (
	"bytes"
	_ "embed" // for the default model
	"sync"
)

//go:generate go test -run TestDefaultIsWhatLearnFinds -update

//go:embed default.npz
var defaultFile []byte

// Default returns the operators that [Learn] finds on flat views of simulated
// clouds that turn and change their size: three rotations and a scaling.
func Default() *Model { return defaultModel() }

var defaultModel = sync.OnceValue(func() *Model {
	model, err := Read(bytes.NewReader(defaultFile), int64(len(defaultFile)))
	if err != nil {
		panic("depth: the built-in model: " + err.Error())
	}
	return model
})
