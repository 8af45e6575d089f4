package api_test

import (
	"testing"

	"github.com/snapkeep/snapkeep/internal/domain"
)

func TestAJobHasDefaultsAndKeepsWhatAnEditOmits(t *testing.T) {
	f := open(t)
	job := object{"id": "web", "target_id": "db"}
	f.post("/api/jobs", job).is(201).has(object{"name": "web", "timezone": "UTC", "snapshot_count": 0, "newest_snapshot_at": nil})
	f.post("/api/jobs", job).refused(409, "job_exists")
	for typed, zone := range map[string]string{"Europe/Berlin": "Europe/Berlin", "america/new york": "America/New_York", "utc": "UTC"} {
		f.patch("/api/jobs/web", object{"timezone": typed}).is(200).has(object{"timezone": zone, "name": "web", "target_id": "db"})
	}
	f.patch("/api/jobs/web", object{"target_id": "nothing"}).invalid("target_id")
}

func TestAJobSumsTheKnownSizesOfItsPresentSnapshots(t *testing.T) {
	f := open(t)
	f.imported("db", "hub", "2025-03-10T00:00:00Z")
	f.get("/api/jobs/db").has(object{"snapshot_count": 1, "stored_bytes": nil, "newest_snapshot_at": "2025-03-10T00:00:00Z"})
	newest := f.get(snapshotPath(f.snapshot())).at("ended_at")
	f.task("db", domain.TaskQueued)
	f.get("/api/jobs/db").has(object{"snapshot_count": 2, "stored_bytes": 4, "newest_snapshot_at": newest})
}

func TestAJobWithDataCannotBeRemovedAndItsRunIDsStayTaken(t *testing.T) {
	f := open(t)
	id := f.start("db")
	f.delete("/api/jobs/db").refused(409, "job_in_use", id)
	f.complete(id, "success").is(200)
	f.delete("/api/jobs/db").refused(409, "job_in_use", id)
	f.post(snapshotPath(id)+"/delete", nil).is(202)
	f.delete("/api/jobs/db").refused(409, "job_in_use", id)
	f.post(snapshotPath(id)+"/forget", nil).is(200)
	f.task("db", domain.TaskDone)
	f.delete("/api/jobs/db").is(204)

	f.post("/api/jobs", object{"id": "db", "target_id": "db"}).is(201).has(object{"snapshot_count": 0})
	f.post("/api/jobs/db/runs", object{"run_id": id}).refused(409, "run_id_taken")
	f.get("/api/runs/"+id).refused(404, "run_not_found")
}
