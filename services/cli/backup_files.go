package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/snapkeep/snapkeep/internal/archive"
	"github.com/snapkeep/snapkeep/pkg/client"
)

const (
	archiveFormat = "tar.zst"
	identityFile  = "snapkeep-target.json"
)

func archiveProducer(run client.Run, paths []string, bar *progress) (producer, error) {
	sources, err := archive.Resolve(paths)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, w io.Writer) (client.RunResult, error) {
		var firstDamage string
		excluded := map[string]bool{}
		stats, err := archive.Write(ctx, w, sources, archive.Options{
			Progress: func(stats archive.Stats) { bar.set(stats.Bytes) },
			Warn: func(warning archive.Warning) {
				line := warning.Path + ": " + warning.Reason
				bar.note("warning: %s", line)
				if warning.Damaged && firstDamage == "" {
					firstDamage = printable(line)
				}
			},
			Exclude: func(dir string) bool {
				if !isRunFolder(dir, run) {
					return false
				}
				if parent := filepath.Dir(dir); !excluded[parent] {
					excluded[parent] = true
					bar.note("warning: %s: snapshots left out: they are on the target of this backup", parent)
				}
				return true
			},
		})
		result := client.RunResult{Format: new(archiveFormat), SourceFiles: &stats.Files, SourceDirs: &stats.Dirs, SourceBytes: &stats.Bytes}
		if stats.Damaged > 0 {
			result.Error = new(fmt.Sprintf("the snapshot is incomplete: %s unreadable or changing, such as %s", plural(stats.Damaged, "file"), firstDamage))
		}
		return result, err
	}, nil
}

// isRunFolder tells whether dir is this run's own output, or another run's on the same target: a
// backup that held those would double in size each time. It goes by the target's identity, since
// a mount or a WebDAV server may show the target under any path.
func isRunFolder(dir string, run client.Run) bool {
	name, identity := filepath.Base(dir), run.TargetSnapshot.Identity
	if name == run.RunID {
		return true
	}
	if identity == nil || !runPattern.MatchString(name) {
		return false
	}
	marker := filepath.Join(dir, "..", "..", identityFile)
	if info, err := os.Lstat(marker); err != nil || !info.Mode().IsRegular() || info.Size() > 64<<10 {
		return false
	}
	content, err := os.ReadFile(marker)
	return err == nil && strings.Contains(string(content), *identity)
}
