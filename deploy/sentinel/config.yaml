redis:
  # The password is the Sentinels' and Redis's. In a URL it must need no escaping: use hex.
  url: redis+sentinel://:${REDIS_PASSWORD}@redis-1.internal:26379?master_name=solocron&addr=redis-2.internal:26379&addr=redis-3.internal:26379
  namespace: example
  wait_replicas: 1 # so that a master that is cut off grants nothing

jobs:
  hello:
    schedule: "@every 10s"
    command: echo "hello from $SOLOCRON_REPLICA"
