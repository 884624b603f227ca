package process

import (
	"path"
	"strings"
)

// Interpreter returns the command in a script's #! line, or nil. It leaves out env, which an image may lack.
func Interpreter(script string) []string {
	first, _, _ := strings.Cut(script, "\n")
	line, ok := strings.CutPrefix(first, "#!")
	words := strings.Fields(line)
	if !ok || len(words) == 0 {
		return nil
	}
	if path.Base(words[0]) != "env" {
		return words
	}
	rest := words[1:]
	if len(rest) > 0 && rest[0] == "-S" {
		rest = rest[1:]
	}
	if len(rest) == 0 || strings.HasPrefix(rest[0], "-") || strings.Contains(rest[0], "=") {
		return words // env has more to do than find a program
	}
	return rest
}
