package catalog

import (
	"cmp"
	"context"
	"strings"
	"time"
	_ "time/tzdata" // a host without zone files must know the same zones

	"github.com/snapkeep/snapkeep/internal/domain"
)

// AddJob stores a job with the given id, target, name and time zone. The last two may be empty.
func (s *Service) AddJob(ctx context.Context, actor domain.Actor, job domain.Job) (domain.Job, error) {
	if err := cleanJob(&job); err != nil {
		return job, err
	}
	job.Name, job.Timezone = cmp.Or(job.Name, string(job.ID)), cmp.Or(job.Timezone, "UTC")
	if err := s.store.CreateJob(ctx, actor.Name, job); err != nil {
		return job, err
	}
	return s.store.Job(ctx, job.ID)
}

// EditJob changes those of a job's target, name and time zone that are not empty.
func (s *Service) EditJob(ctx context.Context, actor domain.Actor, job domain.Job) (domain.Job, error) {
	if err := cleanJob(&job); err != nil {
		return job, err
	}
	if err := s.store.UpdateJob(ctx, actor.Name, job); err != nil {
		return job, err
	}
	return s.store.Job(ctx, job.ID)
}

func cleanJob(job *domain.Job) (err error) {
	if job.Name, err = domain.Line("name", job.Name); err != nil {
		return err
	}
	if job.Timezone = strings.TrimSpace(job.Timezone); job.Timezone != "" {
		job.Timezone, err = findZone(job.Timezone)
	}
	return err
}

// findZone returns the IANA name of a zone, which may have been typed in one case or with spaces.
func findZone(typed string) (string, error) {
	name := strings.ReplaceAll(typed, " ", "_")
	capitalized := []byte(strings.ToLower(name))
	for i, letter := range capitalized {
		if 'a' <= letter && letter <= 'z' && (i == 0 || strings.IndexByte("/_-", capitalized[i-1]) >= 0) {
			capitalized[i] = letter - 'a' + 'A'
		}
	}
	// These two would mean another zone on another host.
	if !strings.EqualFold(name, "local") && !strings.EqualFold(name, "localtime") {
		for _, spelling := range []string{name, string(capitalized), strings.ToUpper(name)} {
			if _, err := time.LoadLocation(spelling); err == nil {
				return spelling, nil
			}
		}
	}
	return "", domain.Invalid("timezone", "%q is not an IANA time zone, such as Europe/Berlin or UTC", typed)
}
