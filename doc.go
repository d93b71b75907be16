// Package noether learns how the sensors of a log relate, with no labels,
// bounds or equations, and puts that to work: it fills gaps and dead sensors,
// removes noise, and names the sensor that lies.
//
// [Learn] makes a [Model] from a [series.Source], which is a matrix in memory
// or, through package table, a file of any size. A model is immutable and safe
// for concurrent use. Results do not depend on the number of cores.
package noether
