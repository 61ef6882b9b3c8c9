# A coordinator and workers, with Temporal on PostgreSQL and checkpoints in S3. See docs/cluster.md.
#
#   deploy/passwords.sh            # once; writes .env
#   docker compose up -d --build --scale worker=2
#   docker compose exec coordinator ablate run quickstart
name: ablate

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ablate
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?run deploy/passwords.sh first}

x-temporal-client: &temporal-client
  TEMPORAL_ADDRESS: temporal:7233
  TEMPORAL_NAMESPACE: ablate

x-work: &work ${ABLATE_WORK:-./examples}:/work:ro # sweep files, data and code

x-ablate: &ablate
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 1m # to checkpoint
  environment:
    <<: [*s3-keys, *temporal-client]
  volumes: [*work]

x-deploy: &deploy ./deploy:/deploy:ro

x-often: &often {interval: 5s, timeout: 5s, retries: 30}

services:
  postgres:
    image: postgres:18.6
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &postgres-password ${POSTGRES_PASSWORD:?run deploy/passwords.sh first}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *often
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal] # by TCP, which opens only after the first set-up

  temporal-schema:
    image: temporalio/admin-tools:1.32.1
    entrypoint: [sh, /deploy/temporal-schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: 5432
      SQL_USER: temporal
      SQL_PASSWORD: *postgres-password
    volumes: [*deploy]
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.32.1
    restart: unless-stopped
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *postgres-password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/temporal.yaml
      LOG_LEVEL: warn
    volumes: [*deploy]
    ports: ["127.0.0.1:7233:7233"]
    healthcheck:
      <<: *often
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      temporal-schema: {condition: service_completed_successfully}

  temporal-namespace:
    image: temporalio/admin-tools:1.32.1
    entrypoint: [sh, /deploy/temporal-namespace.sh]
    environment: *temporal-client
    volumes: [*deploy]
    depends_on:
      temporal: {condition: service_healthy}

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: ablate
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal: {condition: service_healthy}

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    entrypoint: [sh, /deploy/s3.sh, /data, 0.0.0.0]
    environment: *s3-keys
    volumes: [*deploy, "s3:/data"]
    ports: ["127.0.0.1:8333:8333"]
    healthcheck:
      <<: *often
      test: [CMD-SHELL, "echo s3.bucket.list | weed shell -master=127.0.0.1:9333 | grep -q checkpoints"]

  coordinator:
    <<: *ablate
    hostname: coordinator # the home's lock names its host
    environment:
      <<: [*s3-keys, *temporal-client]
      ABLATE_DASHBOARD_TOKEN: ${ABLATE_DASHBOARD_TOKEN:-}
    command:
      - serve
      - --listen=0.0.0.0:7070
      - --checkpoints=s3://checkpoints?endpoint=http://s3:8333&use_path_style=true&region=us-east-1
    volumes: [*work, "home:/state"]
    ports: ["127.0.0.1:7070:7070"]
    healthcheck:
      <<: *often
      test: [CMD, ablate, status, --check]
    depends_on:
      temporal-namespace: {condition: service_completed_successfully}
      s3: {condition: service_healthy}

  worker:
    <<: *ablate
    # Workers on one machine do not know of each other, so each takes one slot and its share of the cores.
    command: [worker, --slots=1]
    cpus: ${ABLATE_WORKER_CPUS:-2}
    depends_on:
      coordinator: {condition: service_healthy}

  gpu-worker:
    <<: *ablate
    profiles: [gpu]
    command: [worker]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]
    depends_on:
      coordinator: {condition: service_healthy}

volumes:
  postgres:
  s3:
  home:
