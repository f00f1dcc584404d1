# Untested: these services have never been started.
# POSTGRES_PASSWORD=letters-and-digits docker compose -f deploy/compose.yaml up
name: stopproject

services:
  app:
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [serve, --host, 0.0.0.0, --workers, "2"]
    init: true
    environment:
      DATABASE_URL: postgresql://stopproject:${POSTGRES_PASSWORD:?}@postgres/stopproject
      REDIS_URL: redis://valkey
      STOPPROJECT_URL: ${STOPPROJECT_URL:-}
      STOPPROJECT_PROXIES: ${STOPPROJECT_PROXIES:-}
      STOPPROJECT_DRAIN: 30
    stop_grace_period: 45s
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]
    depends_on:
      postgres: { condition: service_healthy }
      valkey: { condition: service_started }
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: stopproject
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, stopproject]
      interval: 2s
      retries: 30
    restart: unless-stopped

  valkey:
    image: valkey/valkey:8
    command: [valkey-server, --save, ""]  # It holds nothing that must be kept.
    restart: unless-stopped

volumes:
  data:
  postgres:
