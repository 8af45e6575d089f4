-- Taken by whoever adds or moves a target, so that two cannot pass the overlap check together.
-- name: LockTargetAddresses :exec
SELECT pg_advisory_xact_lock(hashtext('snapkeep.target_addresses'));

-- name: CreateTarget :exec
INSERT INTO targets (target_id, target_type, node_id, identity, location, target_key, options, sealed_secrets, concurrency)
VALUES (@target_id, @target_type, @node_id, @identity, @location, @target_key, @options, @sealed_secrets, @concurrency);

-- name: UpdateTarget :execrows
UPDATE targets
SET location = @location, options = @options, sealed_secrets = @sealed_secrets, concurrency = @concurrency,
    revision = nextval('target_revisions')
WHERE target_id = @target_id AND revision = @revision;

-- name: GetTarget :one
SELECT * FROM targets WHERE target_id = @target_id;

-- name: LockTarget :one
SELECT * FROM targets WHERE target_id = @target_id FOR UPDATE;

-- name: FindTarget :one
SELECT * FROM targets WHERE target_key = @target_key;

-- name: ListTargets :many
SELECT * FROM targets WHERE target_id > @after ORDER BY target_id LIMIT @row_limit::int;

-- name: DeleteTarget :exec
DELETE FROM targets WHERE target_id = @target_id;

-- name: ClaimTargetChecks :many
UPDATE targets SET check_due_at = now() + @lease::interval
WHERE target_id IN (SELECT target_id FROM targets WHERE node_id = 'hub' AND check_due_at <= now() FOR NO KEY UPDATE SKIP LOCKED)
RETURNING *;

-- A check of an older revision says nothing about the target as it is now.
-- name: RecordCheck :one
UPDATE targets
SET revision = CASE WHEN (failed_checks > 0 AND @error_kind::text = '') OR (@spool::boolean AND NOT options ? 'spool')
                    THEN nextval('target_revisions') ELSE revision END,
    options = CASE WHEN @spool::boolean THEN options || '{"spool": true}' ELSE options END,
    failed_checks = CASE WHEN @error_kind::text = '' THEN 0 ELSE failed_checks + 1 END,
    checked_at = now(), check_due_at = now() + @next_in::interval,
    error_kind = @error_kind::text, error = @error, hint = @hint, warnings = @warnings
WHERE target_id = @target_id AND revision = @revision
RETURNING *;

-- A target that is known to fail keeps its own backoff, and none is checked more often than min_age.
-- name: SuspectTarget :exec
UPDATE targets SET check_due_at = checked_at + @min_age::interval
WHERE target_key = @target_key AND failed_checks = 0 AND check_due_at > checked_at + @min_age::interval;
