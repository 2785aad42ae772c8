redis:
  url: redis://solocron-redis:6379
  password: ${REDIS_PASSWORD}
  namespace: example

replica:
  drain: 15s # raise terminationGracePeriodSeconds with it

jobs:
  hello:
    schedule: "@every 10s"
    command: echo "hello from $SOLOCRON_REPLICA"
