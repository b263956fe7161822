package load

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const stdinPath = "-"

// input is a file or a stream to load.
type input struct {
	// path is absolute, or stdinPath.
	path string
	// info is nil for a stream.
	info fs.FileInfo
	// isFound says that only a folder or a pattern named it, so it may be no log.
	isFound bool
	// source, if set, is the path that it had before it was rotated.
	source string
}

func (in input) isStream() bool { return in.info == nil }

// checkTableIsNoFile catches a forgotten table: "load app.log*" would skip app.log, and load the
// others into the table log of the schema app.
func checkTableIsNoFile(o *Options) error {
	if info, err := os.Stat(o.Table); err != nil || !info.Mode().IsRegular() || slices.Contains(o.Paths, o.Table) {
		return nil //nolint:nilerr // most tables are not named like a file
	}
	if strings.ContainsAny(o.Table, "./") {
		return fmt.Errorf("%s is a file: name the table first, as in: pgsearch load logs %[1]s", o.Table)
	}
	o.Notify("The first argument names the table, so the file " + o.Table + " is not loaded.")
	return nil
}

// findInputs looks at every path, and reports those that name nothing.
func findInputs(o *Options) (inputs []input, err error) {
	f := finder{options: o, seen: map[string]bool{}}
	for _, path := range o.Paths {
		if path == stdinPath {
			f.addStdin()
			continue
		}
		before := len(f.inputs) + f.repeats
		absolute, pathErr := filepath.Abs(path)
		if pathErr == nil {
			pathErr = f.add(absolute, false)
		}
		if errors.Is(pathErr, fs.ErrNotExist) && strings.ContainsAny(path, "*?[{") {
			pathErr = f.addMatches(path)
		}
		if pathErr == nil && len(f.inputs)+f.repeats == before && !o.Follow {
			pathErr = fmt.Errorf("there is no file in %s", path)
		}
		err = errors.Join(err, pathErr)
	}
	return f.inputs, err
}

type finder struct {
	options *Options
	inputs  []input
	// seen has the files without links in their paths, and repeats counts those that were found again.
	seen    map[string]bool
	repeats int
}

func (f *finder) addStdin() {
	in := input{path: stdinPath}
	if file, ok := f.options.Stdin.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			in.info = info
		}
	}
	f.inputs = append(f.inputs, in)
}

func (f *finder) add(path string, isFound bool) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return f.addFolder(path)
	case !info.Mode().IsRegular() && !isFound:
		f.inputs = append(f.inputs, input{path: path})
	case info.Mode().IsRegular():
		// Kubernetes keeps each log under two names.
		if resolved, err := filepath.EvalSymlinks(path); err == nil && isFound && f.seen[resolved] {
			f.repeats++
		} else {
			f.seen[resolved], f.inputs = true, append(f.inputs, input{path: path, info: info, isFound: isFound})
		}
	}
	return nil
}

// addFolder leaves out what is hidden, and links to folders, which may lead in a circle.
func (f *finder) addFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		} else if entry.Type()&fs.ModeSymlink != 0 {
			if target, err := os.Stat(path); err == nil && target.IsDir() {
				continue
			}
		}
		f.addFound(path)
	}
	return err
}

func (f *finder) addMatches(pattern string) error {
	matches, err := doublestar.FilepathGlob(pattern, doublestar.WithNoFollow())
	if err != nil {
		return fmt.Errorf("%s: %w", pattern, err)
	}
	for _, match := range matches {
		if path, err := filepath.Abs(match); err == nil {
			f.addFound(path)
		}
	}
	return nil
}

func (f *finder) addFound(path string) {
	if err := f.add(path, true); err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.options.Notify("Skipped: " + err.Error())
	}
}
