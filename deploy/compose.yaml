# Copy .env.example to .env beside this file, fill it in, and run: docker compose up -d
name: signoff
services:
  signoff:
    build: { context: .., dockerfile: deploy/Dockerfile }
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    depends_on:
      postgres: { condition: service_healthy }
    # Signoff speaks plain HTTP, so it is published to this machine alone, for a proxy.
    ports: ["127.0.0.1:5100:5100"]
    env_file: .env
    environment:
      MCP_API_KEY: ${MCP_API_KEY:?Set it in .env}
      DATABASE_URL: postgres://signoff@postgres/signoff
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - data:/data
      - ${CONFIG_DIR:-../config}:/data/config:ro
    healthcheck:
      test:
        [
          CMD,
          node,
          -e,
          "fetch('http://127.0.0.1:5100/health').then((answer) => process.exit(answer.ok ? 0 : 1))",
        ]
      interval: 10s
      timeout: 5s
      start_period: 30s
  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: signoff
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, signoff]
      interval: 5s
      retries: 12
volumes:
  data:
  postgres:
