//go:build !amd64 || purego

package kernel

// These are never called; they let the callers compile without assembly.

func weighAVX2(_, _ []float32, _ []int, _ []float32)                {}
func medianAVX2(_, _ []float32, _ []int)                            {}
func interleaveAVX2(_, _, _ []float32)                              {}
func polylineAVX2(_, _, _, _, _ []float32)                          {}
func warpAVX2(_, _, _, _, _, _ []float32, _ int, _, _, _ float32)   {}
func constrainAVX2(_, _, _, _, _, _ []float32, _ int, _, _ float32) {}
func solveFlowAVX2(_, _, _, _, _ []float32, _ int, _ float32)       {}
