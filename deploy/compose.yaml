# Untested: these services have never been started.
# POSTGRES_PASSWORD=letters-and-digits docker compose -f deploy/compose.yaml up
# Variables may also be written in deploy/.env.
name: stopproject

services:
  app:
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [serve, --host, 0.0.0.0, --workers, "2"]
    init: true
    # This passes on any variable, such as a proxy's, a CA's or one that a tool reads.
    env_file: [{ path: .env, required: false }]
    environment:
      DATABASE_URL: postgresql://stopproject:${POSTGRES_PASSWORD:?}@postgres/stopproject
      REDIS_URL: redis://valkey
      STOPPROJECT_DATA_DIR: /data
      STOPPROJECT_DRAIN: ${STOPPROJECT_DRAIN:-30}
      # Under Docker's defaults no sandbox starts. compose.sandbox.yaml allows one.
      STOPPROJECT_SANDBOX: ${STOPPROJECT_SANDBOX:-/opt/sandbox/bin/python}
      # Each of these comes from the shell or from .env, and is otherwise left unset.
      STOPPROJECT_URL:
      STOPPROJECT_PROXIES:
      STOPPROJECT_SECRET_KEY:
      STOPPROJECT_METRICS_TOKEN:
      STOPPROJECT_DEBUG:
      STOPPROJECT_LOG_FORMAT:
      STOPPROJECT_TITLES:
      STOPPROJECT_EMBEDDINGS:
      STOPPROJECT_FILE_QUOTA_MB:
      STOPPROJECT_ABANDON_AFTER:
      STOPPROJECT_RATE_LIMIT:
      STOPPROJECT_MAX_RUNS:
      STOPPROJECT_LEASE:
      STOPPROJECT_DB_CONNECTIONS:
      STOPPROJECT_TOOLS:
      STOPPROJECT_FETCH_ALLOW:
      OPENAI_BASE_URL:
      OPENAI_API_KEY:
      OPENAI_MODEL:
      OPENAI_ORG_ID:
      OPENAI_PROJECT_ID:
      OPENAI_CUSTOM_HEADERS:
      HF_ENDPOINT:
      STOPPROJECT_EMAIL_URL:
      STOPPROJECT_EMAIL_FROM:
      STOPPROJECT_OIDC_ISSUER:
      STOPPROJECT_OIDC_CLIENT_ID:
      STOPPROJECT_OIDC_CLIENT_SECRET:
      STOPPROJECT_OIDC_NAME:
      STOPPROJECT_OIDC_SIGN_UP:
    stop_grace_period: 120s  # STOPPROJECT_DRAIN, and 90 s to hand answers over and save.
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
