# Start with "solocron run", then open http://127.0.0.1:7676 or ask "solocron status".
# Changes to jobs take effect when this file is saved. See docs/config.md.

redis:
  # This serves one machine, and keeps its data in a folder beside this file. For
  # replicas that share these jobs, name a Redis: redis://localhost:6379
  url: embedded:solocron-data

jobs:
  hello:
    description: Says where each tick runs.
    schedule: "@every 3s"
    command: echo "hello from $SOLOCRON_REPLICA, for the tick at $SOLOCRON_SCHEDULED"

  slow:
    description: Works for 40 seconds under a 30-second lock, which is renewed meanwhile.
    schedule: "* * * * *"
    lock_ttl: 30s
    command: |
      echo "holding the lock, with fence $SOLOCRON_FENCE"
      for seconds in 10 20 30 40; do
        sleep 10
        echo "$seconds seconds in"
      done
