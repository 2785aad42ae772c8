redis:
  url: redis://redis:6379
  password: ${REDIS_PASSWORD}
  namespace: example

jobs:
  hello:
    schedule: "@every 10s"
    command: echo "hello from $SOLOCRON_REPLICA"
