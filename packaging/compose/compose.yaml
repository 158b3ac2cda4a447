# Assay on PostgreSQL. docs/guides/deploy.md says how to start it, and what goes into .env.
name: assay

services:
  assay:
    build: ../..
    image: assay
    restart: unless-stopped
    depends_on:
      db:
        condition: service_healthy
    ports:
      - 127.0.0.1:8080:8080
    env_file: .env
    environment:
      ASSAY_DB: postgres://assay:${POSTGRES_PASSWORD:?set it in .env}@db/assay
    volumes:
      # A folder, since a mounted file would not follow an editor that replaces it.
      - ./settings:/etc/assay:ro
      - data:/var/lib/assay
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

  db:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: assay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - db:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that makes the database at the first start listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=assay]
      interval: 2s
      retries: 30

volumes:
  data:
  db:
