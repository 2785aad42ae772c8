# Three replicas and their Redis. Set REDIS_PASSWORD and SOLOCRON_TOKEN, here in .env or in the shell.
name: solocron

x-replica: &replica
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  environment:
    REDIS_PASSWORD: ${REDIS_PASSWORD:?choose a password for Redis}
    SOLOCRON_TOKEN: ${SOLOCRON_TOKEN:?choose a token for the dashboard and the API}
  # A directory, since a mounted file goes stale when an editor replaces it.
  volumes: ["./config:/etc/solocron:ro"]
  depends_on: [redis]
  restart: unless-stopped
  stop_grace_period: 30s # over drain (15s) plus stop_grace (10s)

services:
  replica-1: {<<: *replica, hostname: replica-1, ports: ["127.0.0.1:7676:7676"]}
  replica-2: {<<: *replica, hostname: replica-2, ports: ["127.0.0.1:7677:7676"]}
  replica-3: {<<: *replica, hostname: replica-3, ports: ["127.0.0.1:7678:7676"]}

  redis:
    image: redis:8-alpine
    command:
      [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction,
       --requirepass, "${REDIS_PASSWORD:?choose a password for Redis}"]
    volumes: ["redis:/data"]
    restart: unless-stopped

volumes:
  redis:
