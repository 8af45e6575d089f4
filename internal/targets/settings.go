package targets

import (
	"crypto/x509"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/snapkeep/snapkeep/internal/domain"
	"github.com/snapkeep/snapkeep/pkg/storage/webdav"
)

// NewTarget asks to add a target.
type NewTarget struct {
	ID     domain.TargetID
	Type   domain.TargetType
	NodeID domain.NodeID // the hub, if empty
	Create bool          // create the base if it does not exist
	Settings
}

// Settings are what can be set on a target. What is nil stays as it is.
type Settings struct {
	BaseDir, BaseURL           *string
	Username, Password, CACert *string
	Concurrency, RateLimit     *int
}

// typeFields names the text settings of each type. The first is its location.
var typeFields = map[domain.TargetType][]string{
	domain.LocalDir: {"base_dir"},
	domain.WebDAV:   {"base_url", "username", "password", "ca_cert"},
}

func locationField(t domain.TargetType) string { return typeFields[t][0] }

// applySettings validates the settings and puts them into target. It returns the names of those given.
func (s *Service) applySettings(target *domain.Target, known secrets, settings Settings) (given []string, err error) {
	fields := map[string]struct {
		from  *string
		to    *string
		clean func(field, text string) (string, error)
	}{
		"base_dir": {settings.BaseDir, &target.Location, cleanDir},
		"base_url": {settings.BaseURL, &target.Location, cleanURL},
		"username": {settings.Username, &target.Options.Username, domain.Line},
		"password": {settings.Password, &known.Password, func(_, text string) (string, error) { return text, nil }},
		"ca_cert":  {settings.CACert, &target.Options.CACert, cleanCertificates},
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := fields[name]
		if field.from == nil {
			continue
		}
		if !slices.Contains(typeFields[target.Type], name) {
			return nil, domain.Invalid(name, "does not apply to a %s target", target.Type)
		}
		if *field.to, err = field.clean(name, *field.from); err != nil {
			return nil, err
		}
		given = append(given, name)
	}
	if settings.Concurrency != nil {
		target.Concurrency = *settings.Concurrency
		given = append(given, "concurrency")
	}
	if settings.RateLimit != nil {
		target.RateLimit = *settings.RateLimit
		given = append(given, "rate_limit")
	}
	switch {
	case target.Location == "":
		return nil, domain.Invalid(locationField(target.Type), "is needed for a %s target", target.Type)
	case known.Password != "" && target.Options.Username == "":
		return nil, domain.Invalid("username", "is needed with a password")
	}
	target.SealedSecrets = s.seal(known)
	return given, nil
}

func cleanDir(field, text string) (string, error) {
	dir, err := domain.Line(field, text)
	switch {
	case err != nil:
		return "", err
	case !path.IsAbs(dir):
		return "", domain.Invalid(field, "must be an absolute path, such as /srv/backups")
	case slices.Contains(strings.Split(dir, "/"), ".."):
		return "", domain.Invalid(field, `must not contain "..", whose meaning depends on links`)
	case path.Clean(dir) == "/":
		return "", domain.Invalid(field, "must not be the root of the file system")
	}
	return path.Clean(dir), nil
}

func cleanURL(field, text string) (string, error) {
	url, err := webdav.NormalizeURL(text)
	if err != nil {
		return "", domain.Invalid(field, "%v", err)
	}
	return url, nil
}

func cleanCertificates(field, text string) (string, error) {
	pem := strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	switch {
	case strings.Contains(pem, "PRIVATE KEY"):
		// Certificates are shown to every viewer.
		return "", domain.Invalid(field, "holds a private key: give only the certificate")
	case pem != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(pem)):
		return "", domain.Invalid(field, "holds no certificate in PEM form (-----BEGIN CERTIFICATE-----)")
	}
	return pem, nil
}
