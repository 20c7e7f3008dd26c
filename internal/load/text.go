package load

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var (
	byteOrderMark = []byte("\ufeff")
	crlf, lf      = []byte("\r\n"), []byte("\n")

	errLargeFile = fmt.Errorf("it is larger than %d MiB", largestFile>>20)
)

// File is a file's name, as the user would write it, and its text.
type File struct {
	Name string
	Text []byte // with no byte order mark, and LF for CRLF

	marked, crlf bool
}

// IsJSON reports whether the file is in HCL's JSON syntax.
func (f File) IsJSON() bool { return strings.HasSuffix(f.Name, ".json") }

// Encode gives text the byte order mark and line ends that the file had on disk.
func (f File) Encode(text []byte) []byte {
	if f.crlf {
		text = bytes.ReplaceAll(text, lf, crlf)
	}
	if f.marked {
		text = append(bytes.Clone(byteOrderMark), text...)
	}
	return text
}

func readFile(path string) (File, error) {
	source, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer source.Close()
	text, err := io.ReadAll(io.LimitReader(source, largestFile+1))
	if len(text) > largestFile {
		return File{}, errLargeFile
	}
	file := File{Name: path, crlf: bytes.Contains(text, crlf)}
	if file.Text, file.marked = bytes.CutPrefix(text, byteOrderMark); file.crlf {
		file.Text = bytes.ReplaceAll(file.Text, crlf, lf)
	}
	return file, err
}

func (f File) posAt(offset int) model.Pos {
	before := f.Text[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return model.Pos{File: f.Name, Line: 1 + bytes.Count(before, lf), Column: 1 + utf8.RuneCount(line), Start: offset, End: offset + 1}
}

// checkEncoding returns a finding if the file is not text that HCL can read.
func checkEncoding(f File) *diag.Diagnostic {
	refuse := func(offset int, why string) *diag.Diagnostic {
		return diag.Errorf(codeEncoding, f.posAt(offset), "%s", why).Helpf("Save the file as UTF-8, with LF or CRLF line ends.")
	}
	head := f.Text[:min(len(f.Text), 2)]
	if string(head) == "\xff\xfe" || string(head) == "\xfe\xff" || len(head) == 2 && (head[0] == 0) != (head[1] == 0) {
		return refuse(0, "the file is UTF-16 or UTF-32, not UTF-8")
	}
	for i, c := range string(f.Text) {
		switch {
		case c == 0:
			return refuse(i, "the file holds a zero byte, so it is not text")
		case c == '\r' && !bytes.HasPrefix(f.Text[i:], crlf):
			// HCL would take all that follows a comment as part of it.
			return refuse(i, "a line ends in CR alone")
		case c == utf8.RuneError && !bytes.HasPrefix(f.Text[i:], []byte(string(utf8.RuneError))):
			return refuse(i, fmt.Sprintf("the byte 0x%X is not UTF-8; the file may be Latin-1 or Windows-1252", f.Text[i]))
		}
	}
	return nil
}
