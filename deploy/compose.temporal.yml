# Adds Temporal on PostgreSQL, and checkpoints in S3, to docker-compose.yml. See docs/cluster.md.
#
#   deploy/passwords.sh            # once; writes .env
#   docker compose -f docker-compose.yml -f deploy/compose.temporal.yml up -d --build
#
# Temporal, and all of SeaweedFS's ports but one, take no key. So these servers share the coordinator's network, and listen
# only on its loopback, where neither a worker nor a user of the machine can reach them.

x-beside: &beside {network_mode: "service:network"}

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ablate
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?run deploy/passwords.sh first}

x-temporal-client: &temporal-client
  TEMPORAL_ADDRESS: 127.0.0.1:7233
  TEMPORAL_NAMESPACE: ablate

x-deploy: &deploy ./deploy:/deploy:ro

x-often: &often {interval: 5s, timeout: 5s, retries: 30}

services:
  network: # holds it while the others are restarted
    image: debian:12.12-slim
    init: true
    restart: unless-stopped
    command: [sleep, infinity]
    hostname: coordinator
    networks: {default: {aliases: [coordinator]}}
    ports: ["127.0.0.1:7070:7070", "${ABLATE_OPEN:-127.0.0.1}:7100:7100"]

  postgres:
    <<: *beside
    image: postgres:18.6
    restart: unless-stopped
    command: [postgres, -c, listen_addresses=127.0.0.1]
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &postgres-password ${POSTGRES_PASSWORD:?run deploy/passwords.sh first}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *often
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal] # by TCP, which opens only after the first set-up

  temporal-schema:
    <<: *beside
    image: temporalio/admin-tools:1.32.1
    entrypoint: [sh, /deploy/temporal-schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: 127.0.0.1
      SQL_PORT: 5432
      SQL_USER: temporal
      SQL_PASSWORD: *postgres-password
    volumes: [*deploy]
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    <<: *beside
    image: temporalio/server:1.32.1
    restart: unless-stopped
    environment:
      DB: postgres12
      POSTGRES_SEEDS: 127.0.0.1
      POSTGRES_USER: temporal
      POSTGRES_PWD: *postgres-password
      BIND_ON_IP: 127.0.0.1
      DYNAMIC_CONFIG_FILE_PATH: /deploy/temporal.yaml
      LOG_LEVEL: warn
    volumes: [*deploy]
    healthcheck:
      <<: *often
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      temporal-schema: {condition: service_completed_successfully}

  temporal-namespace:
    <<: *beside
    image: temporalio/admin-tools:1.32.1
    entrypoint: [sh, /deploy/temporal-namespace.sh]
    environment: *temporal-client
    volumes: [*deploy]
    depends_on:
      temporal: {condition: service_healthy}

  s3:
    <<: *beside
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    entrypoint: [sh, /deploy/s3.sh, /data]
    environment: *s3-keys
    volumes: [*deploy, "s3:/data"]
    healthcheck:
      <<: *often
      test: [CMD-SHELL, "echo s3.bucket.list | weed shell -master=127.0.0.1:9333 | grep -q checkpoints"]

  coordinator:
    <<: *beside
    hostname: !reset null
    ports: !reset []
    environment:
      <<: [*s3-keys, *temporal-client]
      ABLATE_CHECKPOINTS: s3://checkpoints?endpoint=http://127.0.0.1:8333&use_path_style=true&region=us-east-1
    depends_on:
      temporal-namespace: {condition: service_completed_successfully}
      s3: {condition: service_healthy}

volumes:
  postgres:
  s3:
