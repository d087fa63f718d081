# See docs/hosting.md. Needs OSCE_DB_PASSWORD, in the environment or in .env.
x-osce: &osce
  build: .
  init: true
  user: osce
  restart: unless-stopped
  environment: &environment
    OSCE_DATABASE_URL: postgresql+psycopg://osce@postgres/osce
    OSCE_BROKER_URL: redis://redis
    # Where people reach it, if that is through a proxy, and that proxy's address as the container sees it.
    OSCE_PUBLIC_URL: ${OSCE_PUBLIC_URL:-}
    OSCE_TRUSTED_PROXIES: ${OSCE_TRUSTED_PROXIES:-}
    # Single sign-on, if there is any. See docs/single-sign-on.md.
    OSCE_OIDC_ISSUER: ${OSCE_OIDC_ISSUER:-}
    OSCE_OIDC_CLIENT_ID: ${OSCE_OIDC_CLIENT_ID:-}
    OSCE_OIDC_CLIENT_SECRET: ${OSCE_OIDC_CLIENT_SECRET:-}
    OSCE_PASSWORDS: ${OSCE_PASSWORDS:-}
    # Apart from the URL, so that any character may be in it.
    PGPASSWORD: ${OSCE_DB_PASSWORD:?Set OSCE_DB_PASSWORD to a long random password}
  volumes: ["cache:/cache"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  healthcheck:
    test: [CMD, osce, alive]
    interval: 30s
    start_period: 30s
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  web:
    <<: *osce
    command: [osce, serve, --host, 0.0.0.0, --no-workers]
    environment:
      <<: *environment
      # The office's own mail server. Only this service sends mail, so only it has that server's password.
      OSCE_SMTP_URL: ${OSCE_SMTP_URL:-}
      OSCE_MAIL_FROM: ${OSCE_MAIL_FROM:-}
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s

  standard-worker:
    <<: *osce
    command: [osce, worker, standard]

  fit-worker:
    <<: *osce
    command: [osce, worker, fit]

  migrate:
    <<: *osce
    command: [osce, migrate]
    restart: "no"
    healthcheck: { disable: true }
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: osce
      POSTGRES_PASSWORD: ${OSCE_DB_PASSWORD:?Set OSCE_DB_PASSWORD to a long random password}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, osce]
      interval: 5s
      retries: 20

  redis:
    image: redis:8
    restart: unless-stopped
    # The database knows every job, so Redis need keep nothing.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  cache:
  database:
