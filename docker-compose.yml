# docker compose up --build --scale worker=3
# Settings come from .env. docs/demo.md explains the rest.
name: docmind

x-docmind: &docmind
  build: .
  env_file:
    - path: .env
      required: false
  environment:
    # The sample, unless you set DATABASE_URL (which wins) or the PG_ variables.
    DATABASE_URL: ${DATABASE_URL:-}
    PG_HOST: ${PG_HOST:-postgres}
    PG_DB: ${PG_DB:-sample}
    PG_USER: ${PG_USER:-docmind_reader}
    PG_PASSWORD: ${PG_PASSWORD:-sample}
    REDIS_URL: ${REDIS_URL:-redis://redis:6379/0}
    # These describe the container, so they override a .env that was written for the host.
    DOCMIND_HOME: /data
    DOCMIND_HEALTH_ADDRESS: 0.0.0.0:8080
    SLACK_HTTP_ADDRESS: 0.0.0.0:3000
    DOCMIND_WEB_ADDRESS: 0.0.0.0:8501
  volumes:
    - home:/data  # the document index and the embedding model, shared by all workers
    # - ./documents:/documents:ro  # with DOCS_DIR=/documents
    # - ./docmind.toml:/app/docmind.toml:ro
  extra_hosts:
    - host.docker.internal:host-gateway
  depends_on:
    redis:
      condition: service_healthy
    postgres:
      condition: service_healthy
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/healthz', timeout=4)
    interval: 10s
    timeout: 5s
    start_period: 60s
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  gateway:
    <<: *docmind
    command: [serve, --role, gateway]
    # For Slack over HTTP, behind your TLS proxy. Socket Mode and Discord need no port.
    # ports: ["127.0.0.1:3000:3000"]

  worker:
    <<: *docmind
    command: [serve, --role, worker]

  web:
    <<: *docmind
    # `docker compose exec web docmind web --link` prints a link that signs you in.
    command: [web]
    # For other machines, put your TLS proxy in front and set DOCMIND_WEB_URL.
    ports: ["127.0.0.1:8501:8501"]

  redis:
    image: redis:8
    # A question is on disk before it is acknowledged, and no key is dropped to make room.
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 3s
      start_period: 60s
    restart: unless-stopped
    stop_grace_period: 30s

  postgres:
    image: postgres:18
    environment:
      POSTGRES_DB: sample
      POSTGRES_PASSWORD: removed-at-first-start
      SAMPLE_PASSWORD: sample
    volumes:
      - ./docmind/sample/sample.sql:/docker-entrypoint-initdb.d/1-sample.sql:ro
      - ./docmind/sample/reader.sql:/docker-entrypoint-initdb.d/2-reader.sql:ro
      - ./docker/passwords.sql:/docker-entrypoint-initdb.d/3-passwords.sql:ro
      - sample:/var/lib/postgresql
    healthcheck:
      # Over TCP, which opens only once the sample is loaded.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=docmind_reader, --dbname=sample]
      interval: 5s
      timeout: 3s
      start_period: 60s
    restart: unless-stopped
    stop_grace_period: 30s

volumes:
  home:
  redis:
  sample:
