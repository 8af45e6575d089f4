package storage

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNameLen = 255

func isFolder(path string) bool { return strings.HasSuffix(path, "/") }

// checkPath refuses a path that any storage could take for something other
// than one entry below the base.
func checkPath(path string) error {
	switch {
	case path == "":
		return unsafePath(path, "it is empty")
	case path[0] == '/':
		return unsafePath(path, "it is not relative")
	case !utf8.ValidString(path):
		return unsafePath(path, "it is not valid UTF-8")
	case strings.ContainsFunc(path, unicode.IsControl), strings.Contains(path, `\`):
		return unsafePath(path, "it holds a control character or a backslash")
	}
	// Windows, and servers on it, ignore the case of a name and its trailing
	// dots and spaces.
	const ignored = ". "
	names := strings.Split(strings.TrimSuffix(path, "/"), "/")
	if strings.EqualFold(strings.TrimRight(names[0], ignored), IdentityFile) {
		return unsafePath(path, "it names the target's identity file")
	}
	for _, name := range names {
		if strings.TrimRight(name, ignored) == "" {
			return unsafePath(path, "a name in it is empty or only dots")
		}
		if len(name) > maxNameLen {
			return unsafePath(path, "a name in it is too long")
		}
	}
	return nil
}

func unsafePath(path, reason string) error {
	return Classify(&Error{
		Kind:    KindConfig,
		Summary: fmt.Sprintf("the path %.100q is refused: %s", path, reason),
		Hint:    "Use a plain relative path. A snapshot that was recorded with this one can only be forgotten.",
	})
}
