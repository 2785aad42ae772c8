redis:
  url: ${DEMO_REDIS}
  namespace: demo
replica:
  labels: {role: "${DEMO_ROLE}"}
  drain: 0s
log: {level: warn, format: text}
defaults: {lock_ttl: 3s, stop_grace: 1s}

jobs:
  backup:
    description: Takes 8 s under a lock of 3 s. Trigger it, and kill its holder.
    run_on: {role: worker}
    retries: 2
    backoff: 100ms
    command: |
      for table in users orders items payments refunds events sessions audit; do
        echo "copying $table on $SOLOCRON_REPLICA"
        sleep 1
      done
      while [ -e "$DEMO_HOLD" ]; do sleep 1; done

  pulse:
    description: Runs once a second, on one replica, whatever happens to the others.
    schedule: "@every 1s"
    catch_up: all
    command: echo "tick $SOLOCRON_SCHEDULED, fence $SOLOCRON_FENCE"

  report:
    description: Fails each first attempt, and then starts the job named publish.
    schedule: "*/20 * * * * *"
    retries: 1
    backoff: 2s
    then: [publish]
    command: |
      sleep 2
      [ "$SOLOCRON_ATTEMPT" -gt 1 ] || { echo "the database is busy" >&2; exit 1; }
      echo "report for $SOLOCRON_SCHEDULED written"

  publish:
    description: Has no schedule of its own.
    command: sleep 1; echo published

  sync:
    description: Outlasts its own interval, so each second tick is skipped.
    schedule: "@every 10s"
    command: for part in 1 2 3 4 5 6; do echo "part $part of 6"; sleep 2; done
