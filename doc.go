// Package newel fits small neural networks to real- or complex-valued data, with no tuning.
//
// [Fit] grows one hidden layer a unit at a time. The result is a staircase, the
// best network that it found at each size, with one stair chosen as the size that
// the data supports. The same data and options give the same model, bit for bit,
// on any number of threads.
//
// Data comes from memory ([FromRows], or package dataset) or from files (package
// datafile). A [Model] predicts, and is saved and loaded as JSON; package export
// turns it into code for other languages.
package newel
