package api_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snapkeep/snapkeep/internal/domain"
)

func TestWhatIsUnknownOfASnapshotIsNullAndZeroIsZero(t *testing.T) {
	f := open(t)
	unknown := object{"format": nil, "source_files": nil, "source_dirs": nil, "source_bytes": nil, "stored_bytes": nil}
	known := object{"format": "tar.zst", "source_files": 0, "source_dirs": 1, "source_bytes": 2, "stored_bytes": 3}
	for _, c := range []struct{ sent, shown object }{{nil, unknown}, {unknown, unknown}, {known, known}} {
		id := f.start("db")
		f.post("/api/runs/"+id+"/complete", with(c.sent, "status", "success")).is(200).has(c.shown)
		f.get(snapshotPath(id)).is(200).has(c.shown).has(object{"status": "present", "deleted_at": nil, "delete_task": nil})
	}
}

func TestSnapshotsAreListedNewestFirstAndFiltered(t *testing.T) {
	f := open(t)
	server := startDAV(t, plain)
	f.addJob(server.target("dav"))
	march := f.imported("db", "hub", "2025-03-01T00:00:00Z")
	january := f.imported("db", "laptop", "2025-01-01T00:00:00Z")
	april := f.imported("dav", "hub", "2025-04-01T00:00:00Z")
	february := f.imported("db", "hub", "2025-02-01T00:00:00Z")
	f.post(snapshotPath(march)+"/delete", nil).is(202)
	f.post(snapshotPath(february)+"/forget", nil).is(200)
	f.get("/api/snapshots/" + april).has(object{"target_type": "webdav", "location": server.URL + "/dav/dav/" + april + "/"})

	for query, want := range map[string][]string{
		"":                          {april, march, february, january},
		"status=present":            {april, january},
		"status=missing,deleting":   {march, february},
		"node_id=laptop":            {january},
		"target_type=webdav":        {april},
		"target_type=local_dir":     {march, february, january},
		"from=2025-03-01T00:00:00Z": {april, march},
		"to=2025-03-01T00:00:00Z":   {february, january},
		"status=present,missing&node_id=hub&to=2025-04-01T00:00:00Z": {february},
	} {
		assert.Equal(t, want, f.walk("/api/snapshots?limit=1&"+query, "run_id"), query)
		ofJob := append([]string(nil), slices.DeleteFunc(want, func(id string) bool { return id == april })...)
		assert.Equal(t, ofJob, f.walk("/api/jobs/db/snapshots?limit=1&"+query, "run_id"), query)
		assert.Equal(t, ofJob, f.walk("/api/snapshots?job_id=db&"+query, "run_id"), query)
	}
}

func TestPagingNeitherSkipsNorRepeatsAmongEqualTimesWhileRowsChange(t *testing.T) {
	f := open(t)
	var want []string
	for i := range domain.DefaultPageSize + 1 {
		want = append(want, f.imported("db", []string{"hub", "laptop"}[i%2], "2025-03-10T00:00:00.123456789Z"))
	}
	slices.Sort(want)
	slices.Reverse(want)
	assert.Equal(t, want[:domain.DefaultPageSize], f.get("/api/snapshots").each("run_id"))
	f.get("/api/snapshots?limit=51").has(object{"next_cursor": nil})

	page := 0
	assert.Equal(t, want, f.walk("/api/jobs/db/snapshots?limit=7", "run_id", func() {
		page++
		f.snapshot()
		// The row of the cursor and the one after it.
		f.post("/api/jobs/db/snapshots/delete", object{"run_ids": want[7*page-1 : 7*page+1]}).is(202)
	}))

	// Here each page's rows leave the filter, as they do for a script that deletes what it lists.
	present := "/api/snapshots?status=present&limit=7"
	all := f.walk(present, "run_id")
	assert.Equal(t, all, f.walk(present, "run_id", func() {
		f.post("/api/jobs/db/snapshots/delete", object{"run_ids": f.get(present).each("run_id")}).is(202)
	}))
}
