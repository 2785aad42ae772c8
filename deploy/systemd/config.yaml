# /etc/solocron/config.yaml, the same on each of three hosts.
redis:
  url: redis://redis.internal:6379
  password: ${REDIS_PASSWORD}
  namespace: example

replica:
  drain: 15s # raise TimeoutStopSec with it

jobs:
  hello:
    schedule: "@every 10s"
    command: echo "hello from $SOLOCRON_REPLICA"
