// Package printable keeps text from files and requests out of a terminal's controls.
package printable

import (
	"strings"
	"unicode"
)

// Line returns text on one line, with a space for each control or formatting character.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}
