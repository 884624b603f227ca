package importer

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/manifest"
)

// A file's data is UTF-8 without a byte-order mark, unless it was in a code page.
type file struct {
	name string
	data []byte
}

func (j *job) readFiles(paths []string, stdin io.Reader) (files []file) {
	for _, path := range paths {
		f, err := readFile(path, stdin)
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		if err != nil {
			j.fail(place{File: f.name}, "cannot read it: %v", err)
		} else {
			files = append(files, f)
		}
	}
	return files
}

func readFile(path string, from io.Reader) (f file, err error) {
	if f.name = manifest.Stdin; path != "-" {
		f.name = path
		opened, err := os.Open(path)
		if err != nil {
			return f, err
		}
		defer opened.Close()
		from = opened
	}
	f.data, err = io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), manifest.MaxFileSize+1))
	switch start := string(f.data[:min(len(f.data), 4)]); {
	case len(f.data) > manifest.MaxFileSize:
		err = fmt.Errorf("it is larger than the limit of %d MiB: split it", manifest.MaxFileSize>>20)
	case start == "PK\x03\x04" || start == "\xd0\xcf\x11\xe0":
		err = errors.New("it is a workbook or an archive: save the sheet as CSV UTF-8")
	case strings.Contains(start, "\x00"):
		err = errors.New("it is not UTF-8, nor UTF-16 with a byte-order mark: save it as UTF-8")
	}
	return f, err
}
