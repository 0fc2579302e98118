package quotefile

import (
	"bufio"
	"bytes"
	"io"
	"strings"
)

// The first block is small, so that a header costs little. The others are worth sharing among cores.
const leastBlockBytes, mostBlockBytes = 16 << 10, maxRecordBytes / 2

// lines yields a text's lines, which may end in LF, CRLF or CR. They share one string
// for each block that is read, so that a line costs no allocation.
type lines struct {
	blocks  *bufio.Scanner // nil if unread is all that there is
	block   int            // counts them
	unread  string         // of the current block
	fetched string         // the next block, if it was read early

	text       string // the current line
	number     int
	quotesNear bool // false if the line has no quotation mark
}

func newLines(r io.Reader) lines {
	blocks, wanted := bufio.NewScanner(r), leastBlockBytes
	blocks.Buffer(make([]byte, leastBlockBytes), maxRecordBytes)
	blocks.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := len(data)
		if !atEOF { // a last CR may be half of a CRLF
			end = bytes.LastIndexAny(bytes.TrimSuffix(data, []byte("\r")), "\r\n") + 1
		}
		if end == 0 || !atEOF && len(data) < wanted {
			return 0, nil, nil
		}
		wanted = mostBlockBytes
		return end, data[:end], nil
	})
	return lines{blocks: blocks}
}

// fetch reads the block after the current one, unless it has already.
func (l *lines) fetch() {
	if l.fetched != "" || l.blocks == nil || !l.blocks.Scan() {
		return
	}
	if l.fetched = l.blocks.Text(); strings.Contains(l.fetched, "\r") {
		l.fetched = strings.ReplaceAll(strings.ReplaceAll(l.fetched, "\r\n", "\n"), "\r", "\n")
	}
}

func (l *lines) scan() bool {
	if l.unread == "" {
		if l.fetch(); l.fetched == "" {
			return false
		}
		l.unread, l.fetched = l.fetched, ""
		l.block, l.quotesNear = l.block+1, strings.Contains(l.unread, `"`)
	}
	l.text, l.unread, _ = strings.Cut(l.unread, "\n")
	l.number++
	return true
}

// err returns what stopped scan, or nil if it was the end of the text.
func (l *lines) err() error {
	if l.blocks == nil {
		return nil
	}
	return l.blocks.Err()
}
