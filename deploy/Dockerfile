# Untested: this image has never been built.
# docker build -f deploy/Dockerfile -t stopproject .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/stopproject scripts/uv sync --frozen --no-dev --no-editable
# An agent's code sees these libraries, and not the app.
RUN UV_PROJECT_ENVIRONMENT=/opt/sandbox scripts/uv sync --frozen --only-group sandbox

FROM python:3.11-slim-bookworm
# libgomp is for the local model. Docker keeps bubblewrap from working: see compose.sandbox.yaml.
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home stopproject \
    && install -d -o stopproject -m 700 /data
COPY --from=build /opt/stopproject /opt/stopproject
COPY --from=build /opt/sandbox /opt/sandbox
ENV PATH=/opt/stopproject/bin:$PATH STOPPROJECT_DATA_DIR=/data \
    STOPPROJECT_SANDBOX=/opt/sandbox/bin/python
USER stopproject
VOLUME /data
EXPOSE 8000
# The empty ProxyHandler keeps HTTP_PROXY out of it.
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["stopproject"]
CMD ["serve", "--host", "0.0.0.0"]
