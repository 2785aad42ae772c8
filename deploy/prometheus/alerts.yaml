# Alert rules for solocron. They take each scrape job for one cluster: if one
# scrapes several namespaces, add the label that tells those apart to each "by".
groups:
  - name: solocron-jobs
    rules:
      - alert: SolocronJobFailing
        expr: max by (job, job_name) (solocron_job_failing) == 1
        labels: {severity: warning}
        annotations:
          summary: "The latest run of {{ $labels.job_name }} failed."
          description: "See: solocron logs {{ $labels.job_name }}"

      - alert: SolocronJobSilent
        # A job that has never succeeded has no timestamp: it is silent once it
        # has been known for as long as its limit, looking back eight days. The last
        # line allows for calendars, and for a service that is running.
        expr: |
          (
            time() - (
              max by (job, job_name) (solocron_job_last_success_timestamp_seconds)
              or min_over_time(timestamp(max by (job, job_name) (solocron_job_expect_success_every_seconds))[8d:5m])
            )
            > max by (job, job_name) (solocron_job_expect_success_every_seconds)
          )
          unless on (job, job_name) solocron_job_state{state=~"paused|disabled"}
          unless on (job, job_name) solocron_job_success_due_timestamp_seconds > time()
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job_name }} has not succeeded for {{ $value | humanizeDuration }}."
          description: "See: solocron history {{ $labels.job_name }}"

      - alert: SolocronTicksMissed
        # increase() is blind to a counter's first value, so the second half looks for new ones.
        expr: |
          count by (job, job_name) (
            increase(solocron_runs_total{status=~"missed|unknown"}[15m]) > 0
            or (solocron_runs_total{status=~"missed|unknown"} unless last_over_time(solocron_runs_total{status=~"missed|unknown"}[1h] offset 15m))
          )
        labels: {severity: warning}
        annotations:
          summary: "Ticks of {{ $labels.job_name }} did not run, or may not have."
          description: "See: solocron history {{ $labels.job_name }}"

      - alert: SolocronJobWaiting
        expr: max by (job, job_name) (solocron_job_state{state="waiting"})
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} has waited two hours to start."
          description: "See: solocron status {{ $labels.job_name }}"

  - name: solocron-cluster
    rules:
      - alert: SolocronAbsent
        # absent() is silent while any cluster is scraped, so the first half looks for
        # those that were seen in the past week. Silence it for one that you retire.
        expr: |
          (group by (job) (last_over_time(solocron_ready[7d])) unless on (job) solocron_ready)
          or on () absent(solocron_ready)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ or $labels.job \"solocron\" }} is scraped."

      - alert: SolocronNoReplicaReady
        expr: max by (job) (solocron_ready) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No replica can take runs, so nothing starts."

      - alert: SolocronWorkHeldUp
        expr: max by (job, kind) (solocron_blocked_jobs)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Work has been held up for ten minutes ({{ $labels.kind }}); solocron status gives the way out."

      - alert: SolocronRedisUnreachable
        expr: solocron_redis_up == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis."

      - alert: SolocronLeaseLost
        expr: increase(solocron_leases_lost_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} stopped a run because it could not keep its lock."

      - alert: SolocronNotifierFailing
        expr: |
          sum by (job, notifier) (increase(solocron_alert_attempts_total{result="failed"}[10m])) > 0
          unless sum by (job, notifier) (increase(solocron_alert_attempts_total{result="succeeded"}[10m])) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Alerts do not reach the notifier {{ $labels.notifier }}; solocron status says why."

      - alert: SolocronAlertsDropped
        expr: sum by (job, reason) (increase(solocron_alerts_dropped_total{reason!="ping"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Alerts were given up ({{ $labels.reason }}); the log names them."

      - alert: SolocronRunsLate
        expr: histogram_quantile(0.9, sum by (job, le) (rate(solocron_run_lateness_seconds_bucket[10m]))) > 10
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A tenth of runs start over ten seconds late."

      - alert: SolocronConfigRefused
        expr: solocron_last_reload_ok == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps its old config, and would not start with the new one."

      - alert: SolocronConfigDrift
        expr: max by (job) (solocron_config_drift) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The replicas have had different jobs for half an hour."

      - alert: SolocronPaused
        expr: max by (job) (solocron_paused) == 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: "All jobs have been paused for six hours."

      - alert: SolocronRedisUnsafe
        expr: max by (job) (solocron_redis_warnings) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Redis or a clock is not as it should be; solocron status says how."
