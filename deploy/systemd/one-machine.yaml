# /etc/solocron/config.yaml for one machine, with no Redis. Never give it to a
# second machine: each would run every job.
redis:
  url: embedded:/var/lib/solocron/store

replica:
  drain: 15s # raise TimeoutStopSec with it

jobs:
  hello:
    schedule: "@every 10s"
    command: echo "hello from $SOLOCRON_REPLICA"
