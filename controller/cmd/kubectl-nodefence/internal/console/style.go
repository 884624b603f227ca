package console

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Style colours text. The zero value leaves it plain.
type Style struct{ colour bool }

// StyleOf gives colour only to a terminal, and only without NO_COLOR.
func StyleOf(w io.Writer) Style { return Style{capable(w) && os.Getenv("NO_COLOR") == ""} }

// capable reports whether w is a terminal that has colours, and a cursor that can be moved.
func capable(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// Bad is red.
func (s Style) Bad(text string) string { return s.paint("31", text) }

// Good is green.
func (s Style) Good(text string) string { return s.paint("32", text) }

// Warn is yellow.
func (s Style) Warn(text string) string { return s.paint("33", text) }

// Bold is for headings.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Faint is for details.
func (s Style) Faint(text string) string { return s.paint("2", text) }

func (s Style) paint(code, text string) string {
	if !s.colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
