# A cluster on one machine. docs/containers.md says how to make .env and keys.env.
name: rowcall

x-rowcall: &rowcall
  image: ${ROWCALL_IMAGE:-rowcall:0.1.0}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Every call in flight is a socket.
  ulimits:
    nofile: 65536
  healthcheck:
    # Not urllib, which would go through the proxy that Docker may name in every container's variables.
    test:
      - CMD
      - python3
      - -c
      - >-
        import http.client as h; c = h.HTTPConnection('127.0.0.1:9464'); c.request('GET', '/readyz');
        assert c.getresponse().status == 200
    interval: 10s
    start_period: 1m

x-environment: &environment
  ROWCALL_CONFIG: /etc/rowcall/rowcall.toml
  ROWCALL_METRICS_LISTEN: 0.0.0.0:9464
  ROWCALL_REDIS: redis://:${REDIS_PASSWORD:?put one in .env}@redis:6379

services:
  coordinator:
    <<: *rowcall
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [coordinator]
    environment:
      <<: *environment
      ROWCALL_DATABASE: postgres://rowcall:${POSTGRES_PASSWORD:?put one in .env}@postgres:5432/rowcall
      ROWCALL_FILE_STORE: /data/files
      ROWCALL_TOKEN: ${ROWCALL_TOKEN:?put one in .env}
    env_file:
      - { path: shared.env, required: false }
    ports: ["${ROWCALL_PUBLISH:-127.0.0.1:7070}:7070"]
    networks: [default, store]
    volumes: ["./rowcall.toml:/etc/rowcall/rowcall.toml:ro", "files:/data", /tmp]
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_started }

  worker:
    <<: *rowcall
    # The coordinator's build makes it.
    pull_policy: never
    command: [worker]
    scale: ${WORKERS:-2}
    environment:
      <<: *environment
      ROWCALL_COORDINATOR: http://coordinator:7070
    env_file:
      - { path: shared.env, required: false }
      - { path: keys.env, required: false }
    volumes: ["./rowcall.toml:/etc/rowcall/rowcall.toml:ro", "home:/home/rowcall", /tmp]
    # A drain takes up to the longest call, which is 900 s by default, and 20 s more.
    stop_grace_period: 930s
    # Also so that they stop first, while their last calls can be recorded.
    depends_on: [coordinator]

  postgres:
    image: pgvector/pgvector:0.8.1-pg17
    restart: unless-stopped
    environment:
      POSTGRES_USER: rowcall
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put one in .env}
      PGUSER: rowcall
      PGDATA: /var/lib/postgresql/data
    networks: [store]
    shm_size: 256m
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that the image starts to make the database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      start_period: 1m

  redis:
    image: redis:8.2-alpine
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?put one in .env}"]

networks:
  store: { internal: true }

volumes:
  files:
  home:
  postgres:
