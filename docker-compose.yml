# Redraft on PostgreSQL and Redis. docs/deployment.md says how to make the .env file that this needs.
name: redraft

x-redraft: &redraft
  build: .
  init: true
  restart: unless-stopped
  volumes: [data:/data]
  env_file: [{path: .env, required: false}]
  environment:
    DATABASE_URL: postgresql://redraft:${POSTGRES_PASSWORD:?see docs/deployment.md}@postgres:5432/redraft
    REDIS_URL: redis://redis:6379/0
    REDRAFT_URL: ${REDRAFT_URL:-http://localhost:8000}
    REDRAFT_SECRET_KEY: ${REDRAFT_SECRET_KEY:?see docs/deployment.md}
    REDRAFT_ENCRYPTION_KEYS: ${REDRAFT_ENCRYPTION_KEYS:?see docs/deployment.md}
    REDRAFT_LOG_FORMAT: json
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  migrate:
    <<: *redraft
    command: [redraft, migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *redraft
    command: [gunicorn, reflection_site.wsgi, --bind, "0.0.0.0:8000", --workers, "2", --threads, "16"]
    ports: ["127.0.0.1:8000:8000"]
    stop_grace_period: 40s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 15s
      start_period: 30s

  # More of these: docker compose up -d --scale worker=4
  worker:
    <<: *redraft
    command: [redraft, worker]
    stop_grace_period: 3m
    healthcheck:
      test: [CMD, redraft, worker, --check]
      interval: 60s
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: redraft
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deployment.md}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, redraft]
      interval: 5s

  # Redis only carries wake-up messages, so it keeps nothing on disk.
  redis:
    image: redis:8
    command: [redis-server, --save, "", --maxmemory-policy, noeviction]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
