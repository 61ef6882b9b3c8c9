# A coordinator, and workers that join it. See docs/cluster.md.
#
#   docker compose up -d --build --scale worker=2
#   docker compose exec coordinator ablate run quickstart
name: ablate

x-ablate: &ablate
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 1m # to checkpoint

x-work: &work ${ABLATE_WORK:-./examples}:/work:ro # sweep files, data and code

x-worker: &worker
  <<: *ablate
  environment: {ABLATE_JOIN: "@/join/code"}
  volumes: [*work, "join:/join:ro"]
  depends_on:
    coordinator: {condition: service_healthy}

services:
  coordinator:
    <<: *ablate
    hostname: coordinator # the home's lock names its host
    environment:
      ABLATE_DASHBOARD_TOKEN: ${ABLATE_DASHBOARD_TOKEN:-}
    entrypoint:
      - sh
      - -ec
      - |
        [ -s /join/code ] || ablate invite --address coordinator:7100 >/join/code
        exec ablate "$$@"
      - ablate
    command: [serve, "--open=0.0.0.0:7100", "--listen=0.0.0.0:7070"]
    volumes: [*work, "home:/state", "join:/join"]
    ports: ["127.0.0.1:7070:7070", "${ABLATE_OPEN:-127.0.0.1}:7100:7100"]
    healthcheck: {test: [CMD, ablate, status, --check], interval: 5s, timeout: 5s, retries: 30}

  worker:
    <<: *worker
    # Containers do not know of each other, so each takes one slot and its share of the cores.
    command: [worker, --slots=1]
    cpus: ${ABLATE_WORKER_CPUS:-2}

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    command: [worker]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

volumes:
  home:
  join:
