# Snapkeep as separate services:
#
#   docker compose up --detach --wait --scale deleter=3
#   docker compose exec api snapkeep targets add local /backups
#
# The web UI is at http://127.0.0.1:8420. For the link that sets the password of
# the user admin:
#
#   docker compose exec api snapkeep users reset-password admin
#
# The API warns that it listens without TLS, because it cannot see that its port
# is published on loopback only. Read docs/access.md before you publish it wider.
#
# Secrets are generated on the first start. To read the admin's API token, and
# the password of the user snapkeep at http://webdav:8080/:
#
#   docker compose exec api cat /secrets/hub/admin-token
#   docker compose exec webdav cat /secrets/webdav/password
name: snapkeep

x-build: &build
  context: .
  dockerfile: deploy/Dockerfile

x-hub: &hub
  build: *build
  restart: unless-stopped
  stop_grace_period: 45s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    secrets: { condition: service_completed_successfully }
    postgres: { condition: service_healthy }
    nats: { condition: service_healthy }
  # Every process of the hub must see its local targets at the same paths.
  volumes:
    - hub-secrets:/secrets/hub:ro
    - backups:/backups
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8420/readyz"]
    interval: 5s
    timeout: 3s
    start_period: 30s

x-hub-environment: &hub-environment
  SNAPKEEP_LISTEN: 0.0.0.0:8420
  SNAPKEEP_DATABASE_URL: postgres://snapkeep@postgres:5432/snapkeep?sslmode=disable
  SNAPKEEP_NATS_URL: nats://nats:4222
  SNAPKEEP_SECRET_KEY_FILE: /secrets/hub/secret-key
  PGPASSFILE: /secrets/hub/pgpass

services:
  api:
    <<: *hub
    environment:
      <<: *hub-environment
      SNAPKEEP_ROLES: api,scheduler
      SNAPKEEP_ADMIN_TOKEN_FILE: /secrets/hub/admin-token
      # For client commands run with docker compose exec.
      SNAPKEEP_URL: http://127.0.0.1:8420
      SNAPKEEP_TOKEN_FILE: /secrets/hub/admin-token
    ports:
      - 127.0.0.1:8420:8420

  deleter:
    <<: *hub
    environment:
      <<: *hub-environment
      SNAPKEEP_ROLES: deleter

  # Runs once per start. Each service mounts only its own secrets.
  secrets:
    build: *build
    entrypoint: [generate-secrets, /secrets]
    network_mode: none
    volumes:
      - hub-secrets:/secrets/hub
      - postgres-secrets:/secrets/postgres
      - webdav-secrets:/secrets/webdav

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    command: [postgres, -c, max_connections=200, -c, shared_buffers=256MB, -c, max_wal_size=2GB, -c, jit=off]
    shm_size: 256mb
    depends_on:
      secrets: { condition: service_completed_successfully }
    environment:
      POSTGRES_USER: snapkeep
      POSTGRES_DB: snapkeep
      POSTGRES_PASSWORD_FILE: /secrets/postgres/password
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C
    volumes:
      - postgres-secrets:/secrets/postgres:ro
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the image's temporary server for the first start does not open.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, snapkeep]
      interval: 5s
      start_period: 30s

  nats:
    image: nats:2.15.3-alpine
    restart: unless-stopped
    command: [nats-server, --jetstream, --store_dir, /data, --http_port, "8222"]
    volumes:
      - nats:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 5s
      start_period: 30s

  webdav:
    image: rclone/rclone:1
    restart: unless-stopped
    entrypoint: [sh, -ec]
    command:
      - |
        RCLONE_PASS=$$(cat /secrets/webdav/password)
        export RCLONE_PASS
        exec rclone serve webdav /data --addr :8080 --user snapkeep
    depends_on:
      secrets: { condition: service_completed_successfully }
    volumes:
      - webdav-secrets:/secrets/webdav:ro
      - webdav:/data
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "8080"]
      interval: 5s
      start_period: 30s

volumes:
  backups:
  hub-secrets:
  nats:
  postgres:
  postgres-secrets:
  webdav:
  webdav-secrets:
