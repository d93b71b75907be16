//go:build !amd64 || purego

package kernel

const hasAssembly = false

func detect() instructionSet { return portable }
