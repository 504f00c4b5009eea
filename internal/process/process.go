// Package process starts commands apart from the terminal, and ends them
// together with their children.
package process
