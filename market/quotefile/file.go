// Package quotefile reads users' files as their vendors and spreadsheets write
// them, and writes the product's own layout.
//
// Delimited text, Parquet and Cboe's JSON all become a table, whose columns are
// found by the names in columns.go. What a file leaves open is settled by the
// rest of the file or by Options, and is otherwise an error; what is assumed
// comes back as a Note.
package quotefile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/eventvol/eventvol/internal/fault"
)

// File is something to read. Its contents decide its format; its name is for messages.
type File struct {
	Name string
	open func() (io.ReadCloser, error)
}

// Path names a file on disk.
func Path(path string) File {
	return File{path, func() (io.ReadCloser, error) { return os.Open(path) }}
}

// Bytes is a file held in memory.
func Bytes(name string, data []byte) File {
	return File{name, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
}

// Stream is a file that can be read once, such as standard input.
func Stream(name string, r io.Reader) File {
	return File{name, func() (io.ReadCloser, error) { return io.NopCloser(r), nil }}
}

// Note tells the user what was assumed or left out.
type Note struct {
	Reason string // stable, in UPPER_SNAKE_CASE
	Text   string
}

type notes []Note

func (n *notes) add(reason, format string, args ...any) {
	if note := (Note{reason, fmt.Sprintf(format, args...)}); !slices.Contains(*n, note) {
		*n = append(*n, note)
	}
}

// read calls use with the file's table, positioned before its first row.
func (f File) read(s schema, options Options, n *notes, use func(*table) error) error {
	raw, err := f.open()
	if err != nil {
		return f.explain(err)
	}
	defer raw.Close()
	t := newTable(f.Name, s, options, n)
	if err := t.open(raw); err != nil {
		return f.explain(err)
	}
	return f.explain(use(t))
}

func (t *table) open(raw io.Reader) error {
	const blockSize = 64 << 10
	data := bufio.NewReaderSize(raw, blockSize)
	if startsWith(data, "\x1f\x8b") {
		unzipped, err := gzip.NewReader(data)
		if err != nil {
			return err
		}
		raw = unzipped
		if t.options.MaxBytes > 0 {
			raw = &limitedReader{unzipped, t.options.MaxBytes}
		}
		data = bufio.NewReaderSize(raw, blockSize)
	}
	switch {
	case startsWith(data, "PAR1"):
		return t.openParquet(raw, data)
	case startsWith(data, "PK\x03\x04"), startsWith(data, "\xd0\xcf\x11\xe0"):
		return fault.New(fault.Invalid, "UNKNOWN_FORMAT", "%s is a workbook or a zip archive", t.name).Fix("save it as CSV, or unzip it")
	}
	text := bufio.NewReader(transform.NewReader(data, unicode.BOMOverride(transform.Nop)))
	if start, _ := text.Peek(64); bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) {
		return t.openCboeJSON(text)
	}
	return t.openText(text)
}

func startsWith(r *bufio.Reader, magic string) bool {
	start, _ := r.Peek(len(magic))
	return string(start) == magic
}

// explain turns a failure of the disk or of a decoder into a fault that names the file.
func (f File) explain(err error) error {
	if err == nil || fault.Reason(err) != "" {
		return err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.NotFound, "NO_SUCH_FILE", "%s does not exist", f.Name).Fix("check the path")
	}
	if errors.Is(err, syscall.EISDIR) {
		return fault.New(fault.Invalid, "UNREADABLE_FILE", "%s is a folder", f.Name).Fix("name a file in it")
	}
	if onDisk, ok := errors.AsType[*fs.PathError](err); ok {
		return fault.New(fault.Invalid, "UNREADABLE_FILE", "cannot read %s: %v", f.Name, onDisk.Err)
	}
	return fault.New(fault.Invalid, "DAMAGED_FILE", "%s is damaged or cut short (%v)", f.Name, err).Fix("download or export it again")
}

// limitedReader fails past its limit, where io.LimitedReader would pass for a whole file.
type limitedReader struct {
	r    io.Reader
	left int64
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, errTooLarge
	}
	return n, err
}

var errTooLarge = fault.New(fault.Exhausted, "FILE_TOO_LARGE", "the file unpacks to more than the size limit").
	Fix("send one snapshot, as written by `eventvol convert --at TIME`")
