package targets

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/snapkeep/snapkeep/internal/domain"
)

// resolveTimeout keeps one hung mount from holding up changes to other targets.
const resolveTimeout = time.Second

// checkApart refuses a target that shares storage with another one or with Snapkeep itself: a
// deletion on one could then remove what the other owns.
func (s *Service) checkApart(ctx context.Context, target domain.Target, existing []domain.Target) error {
	field, place := locationField(target.Type), realLocation(ctx, target.Address)
	if target.Type == domain.LocalDir && target.NodeID == domain.Hub {
		if place == "/" {
			return domain.Invalid(field, "leads to the root of the file system")
		}
		if s.config.DataDir != "" && nested(place, realPath(s.config.DataDir)) {
			return domain.Invalid(field, "overlaps Snapkeep's data directory, %s", s.config.DataDir)
		}
	}
	for _, other := range existing {
		switch {
		case other.ID == target.ID:
		case target.Identity != "" && other.Identity == target.Identity:
			return domain.Conflict("identity_in_use", "%s has the identity of the target %s: it is the same storage, or a copy of it",
				target.Location, other.ID).At(field)
		case other.Type == target.Type && other.NodeID == target.NodeID && nested(place, realLocation(ctx, other.Address)):
			return domain.Conflict("target_overlaps", "%s overlaps the target %s at %s", target.Location, other.ID, other.Location).At(field)
		}
	}
	return nil
}

// nested reports whether two locations are the same, or one lies inside the other.
func nested(a, b string) bool {
	a, b = strings.TrimSuffix(a, "/")+"/", strings.TrimSuffix(b, "/")+"/"
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

// realLocation returns the spelling of an address by which it is compared.
func realLocation(ctx context.Context, address domain.Address) string {
	if address.Type != domain.LocalDir {
		return strings.Replace(address.Location, "https://", "http://", 1)
	}
	if address.NodeID != domain.Hub {
		return address.Location
	}
	resolved := make(chan string, 1)
	go func() { resolved <- realPath(address.Location) }()
	select {
	case path := <-resolved:
		return path
	case <-ctx.Done():
	case <-time.After(resolveTimeout):
	}
	return address.Location
}

// realPath follows the links in as much of an absolute path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
