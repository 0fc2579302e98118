package quotefile

import (
	"bufio"
	"bytes"
	"io"
	"strings"
)

// lines yields a text's lines, which may end in LF, CRLF or CR. They share one string
// for each block that is read, so that a line costs no allocation.
type lines struct {
	blocks *bufio.Scanner
	unread string // of the current block

	text       string // the current line
	number     int
	quotesNear bool // false if the line has no quotation mark
}

func newLines(r io.Reader) lines {
	blocks := bufio.NewScanner(r)
	blocks.Buffer(make([]byte, 32<<10), maxRecordBytes)
	blocks.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := len(data)
		if !atEOF { // a last CR may be half of a CRLF
			end = bytes.LastIndexAny(bytes.TrimSuffix(data, []byte("\r")), "\r\n") + 1
		}
		if end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	return lines{blocks: blocks}
}

func (l *lines) scan() bool {
	if l.unread == "" {
		if !l.blocks.Scan() {
			return false
		}
		l.unread = strings.ReplaceAll(strings.ReplaceAll(l.blocks.Text(), "\r\n", "\n"), "\r", "\n")
		l.quotesNear = strings.Contains(l.unread, `"`)
	}
	l.text, l.unread, _ = strings.Cut(l.unread, "\n")
	l.number++
	return true
}
