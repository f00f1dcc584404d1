# Untested: these services have never been started.
# This lets run_code work, by loosening Docker's confinement of the app. Read docs/sandbox.md first.
# docker compose -f deploy/compose.yaml -f deploy/compose.sandbox.yaml up -d
services:
  app:
    security_opt:
      - seccomp=unconfined  # The default profile refuses new namespaces.
      - apparmor=unconfined  # The default profile refuses mounts.
      - systempaths=unconfined  # The kernel mounts no new /proc while parts of this one are masked.
      - no-new-privileges=true
    cap_drop: [ALL]  # Bubblewrap needs none.
