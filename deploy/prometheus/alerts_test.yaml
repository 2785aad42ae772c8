# Run with: promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a failing job is one alert, however many replicas report it
    interval: 1m
    input_series:
      - {series: 'solocron_job_failing{job="cron", instance="a", job_name="backup"}', values: '0 1 0'}
      - {series: 'solocron_job_failing{job="cron", instance="b", job_name="backup"}', values: '0 1 0'}
    alert_rule_test:
      - {eval_time: 0m, alertname: SolocronJobFailing}
      - eval_time: 1m
        alertname: SolocronJobFailing
        exp_alerts:
          - exp_labels: {job: cron, job_name: backup, severity: warning}
            exp_annotations: {summary: "The latest run of backup failed.", description: "See: solocron logs backup"}
      - {eval_time: 2m, alertname: SolocronJobFailing}

  - name: silence counts from the last success, or from a job's arrival, and not while paused or resting
    interval: 1m
    input_series:
      - {series: 'solocron_job_expect_success_every_seconds{job="cron", instance="a", job_name="old"}', values: '600x30'}
      - {series: 'solocron_job_expect_success_every_seconds{job="cron", instance="a", job_name="new"}', values: '600x30'}
      - {series: 'solocron_job_expect_success_every_seconds{job="cron", instance="a", job_name="held"}', values: '600x30'}
      - {series: 'solocron_job_last_success_timestamp_seconds{job="cron", instance="a", job_name="old"}', values: '300x30'}
      - {series: 'solocron_job_expect_success_every_seconds{job="cron", instance="a", job_name="resting"}', values: '600x30'}
      - {series: 'solocron_job_success_due_timestamp_seconds{job="cron", instance="a", job_name="resting"}', values: '9000x30'}
      - {series: 'solocron_job_success_due_timestamp_seconds{job="cron", instance="a", job_name="old"}', values: '900x30'}
      - {series: 'solocron_job_state{job="cron", instance="a", job_name="held", state="paused"}', values: '1x30'}
    alert_rule_test:
      - {eval_time: 9m, alertname: SolocronJobSilent}
      - eval_time: 20m
        alertname: SolocronJobSilent
        exp_alerts:
          - exp_labels: {job: cron, job_name: old, severity: critical}
            exp_annotations: {summary: "old has not succeeded for 15m 0s.", description: "See: solocron history old"}
          - exp_labels: {job: cron, job_name: new, severity: critical}
            exp_annotations: {summary: "new has not succeeded for 20m 0s.", description: "See: solocron history new"}

  - name: the first missed tick counts, and so does a later one
    interval: 1m
    input_series:
      - {series: 'solocron_runs_total{job="cron", instance="a", job_name="backup", status="missed"}', values: '_x5 1x40 2x5'}
    alert_rule_test:
      - {eval_time: 4m, alertname: SolocronTicksMissed}
      - eval_time: 6m
        alertname: SolocronTicksMissed
        exp_alerts:
          - exp_labels: {job: cron, job_name: backup, severity: warning}
            exp_annotations: {summary: "Ticks of backup did not run, or may not have.", description: "See: solocron history backup"}
      - {eval_time: 30m, alertname: SolocronTicksMissed}
      - eval_time: 48m
        alertname: SolocronTicksMissed
        exp_alerts:
          - exp_labels: {job: cron, job_name: backup, severity: warning}
            exp_annotations: {summary: "Ticks of backup did not run, or may not have.", description: "See: solocron history backup"}

  - name: one ready replica is enough
    interval: 1m
    input_series:
      - {series: 'solocron_ready{job="cron", instance="a"}', values: '0x20'}
      - {series: 'solocron_ready{job="cron", instance="b"}', values: '1x5 0x15'}
      - {series: 'solocron_redis_up{job="cron", instance="a"}', values: '0x20'}
    alert_rule_test:
      - {eval_time: 5m, alertname: SolocronNoReplicaReady}
      - eval_time: 5m
        alertname: SolocronRedisUnreachable
        exp_alerts:
          - exp_labels: {job: cron, instance: a, severity: warning}
            exp_annotations: {summary: "a cannot reach Redis."}
      - eval_time: 8m
        alertname: SolocronNoReplicaReady
        exp_alerts:
          - exp_labels: {job: cron, severity: critical}
            exp_annotations: {summary: "No replica can take runs, so nothing starts."}
      - {eval_time: 20m, alertname: SolocronAbsent}
      - eval_time: 30m
        alertname: SolocronAbsent
        exp_alerts:
          - exp_labels: {job: cron, severity: critical}
            exp_annotations: {summary: "No replica of cron is scraped."}

  - name: a cluster is missed while another lives, and one replica is not
    interval: 1m
    input_series:
      - {series: 'solocron_ready{job="east", instance="a"}', values: '1x5 stale'}
      - {series: 'solocron_ready{job="west", instance="b"}', values: '1x5 stale'}
      - {series: 'solocron_ready{job="west", instance="c"}', values: '1x120'}
    alert_rule_test:
      - {eval_time: 7m, alertname: SolocronAbsent}
      - eval_time: 120m
        alertname: SolocronAbsent
        exp_alerts:
          - exp_labels: {job: east, severity: critical}
            exp_annotations: {summary: "No replica of east is scraped."}

  - name: nothing was ever scraped
    alert_rule_test:
      - eval_time: 3m
        alertname: SolocronAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No replica of solocron is scraped."}

  - name: a notifier that takes nothing, and alerts that are given up
    interval: 1m
    input_series:
      - {series: 'solocron_alert_attempts_total{job="cron", instance="a", notifier="pager", result="failed"}', values: '1+1x30'}
      - {series: 'solocron_alert_attempts_total{job="cron", instance="a", notifier="chat", result="failed"}', values: '1+1x30'}
      - {series: 'solocron_alert_attempts_total{job="cron", instance="b", notifier="chat", result="succeeded"}', values: '1+1x30'}
      - {series: 'solocron_alerts_dropped_total{job="cron", instance="a", reason="failed"}', values: '0x20 1x10'}
      - {series: 'solocron_alerts_dropped_total{job="cron", instance="a", reason="ping"}', values: '0+1x30'}
    alert_rule_test:
      - {eval_time: 10m, alertname: SolocronNotifierFailing}
      - {eval_time: 10m, alertname: SolocronAlertsDropped}
      - eval_time: 25m
        alertname: SolocronNotifierFailing
        exp_alerts:
          - exp_labels: {job: cron, notifier: pager, severity: critical}
            exp_annotations: {summary: "Alerts do not reach the notifier pager; solocron status says why."}
      - eval_time: 25m
        alertname: SolocronAlertsDropped
        exp_alerts:
          - exp_labels: {job: cron, reason: failed, severity: warning}
            exp_annotations: {summary: "Alerts were given up (failed); the log names them."}

  - name: troubles of one replica
    interval: 1m
    input_series:
      - {series: 'solocron_leases_lost_total{job="cron", instance="a"}', values: '0x5 1x30'}
      - {series: 'solocron_last_reload_ok{job="cron", instance="a"}', values: '1x5 0x30'}
    alert_rule_test:
      - {eval_time: 5m, alertname: SolocronLeaseLost}
      - eval_time: 7m
        alertname: SolocronLeaseLost
        exp_alerts:
          - exp_labels: {job: cron, instance: a, severity: warning}
            exp_annotations: {summary: "a stopped a run because it could not keep its lock."}
      - {eval_time: 7m, alertname: SolocronConfigRefused}
      - eval_time: 12m
        alertname: SolocronConfigRefused
        exp_alerts:
          - exp_labels: {job: cron, instance: a, severity: warning}
            exp_annotations: {summary: "a keeps its old config, and would not start with the new one."}

  - name: states that matter only when they last
    interval: 1m
    input_series:
      - {series: 'solocron_config_drift{job="cron", instance="a"}', values: '1x400'}
      - {series: 'solocron_paused{job="cron", instance="a"}', values: '1x400'}
      - {series: 'solocron_redis_warnings{job="cron", instance="a"}', values: '1x400'}
      - {series: 'solocron_job_state{job="cron", instance="a", job_name="backup", state="waiting"}', values: '1x400'}
      - {series: 'solocron_run_lateness_seconds_bucket{job="cron", instance="a", le="10"}', values: '0+1x400'}
      - {series: 'solocron_run_lateness_seconds_bucket{job="cron", instance="a", le="60"}', values: '0+2x400'}
      - {series: 'solocron_run_lateness_seconds_bucket{job="cron", instance="a", le="+Inf"}', values: '0+2x400'}
    alert_rule_test:
      - {eval_time: 20m, alertname: SolocronConfigDrift}
      - {eval_time: 20m, alertname: SolocronPaused}
      - {eval_time: 20m, alertname: SolocronRedisUnsafe}
      - {eval_time: 20m, alertname: SolocronJobWaiting}
      - {eval_time: 20m, alertname: SolocronRunsLate}
      - eval_time: 361m
        alertname: SolocronConfigDrift
        exp_alerts:
          - exp_labels: {job: cron, severity: warning}
            exp_annotations: {summary: "The replicas have had different jobs for half an hour."}
      - eval_time: 361m
        alertname: SolocronPaused
        exp_alerts:
          - exp_labels: {job: cron, severity: warning}
            exp_annotations: {summary: "All jobs have been paused for six hours."}
      - eval_time: 361m
        alertname: SolocronRedisUnsafe
        exp_alerts:
          - exp_labels: {job: cron, severity: info}
            exp_annotations: {summary: "Redis or a clock is not as it should be; solocron status says how."}
      - eval_time: 361m
        alertname: SolocronRunsLate
        exp_alerts:
          - exp_labels: {job: cron, severity: warning}
            exp_annotations: {summary: "A tenth of runs start over ten seconds late."}
      - eval_time: 361m
        alertname: SolocronJobWaiting
        exp_alerts:
          - exp_labels: {job: cron, job_name: backup, severity: warning}
            exp_annotations: {summary: "backup has waited two hours to start.", description: "See: solocron status backup"}

  - name: work is held up
    interval: 1m
    input_series:
      - {series: 'solocron_blocked_jobs{job="cron", instance="a", kind="silent_replica"}', values: 3x20}
      - {series: 'solocron_blocked_jobs{job="cron", instance="b", kind="silent_replica"}', values: 3x20}
      - {series: 'solocron_blocked_jobs{job="cron", instance="a", kind="roll_call"}', values: 9 stale}
    alert_rule_test:
      - {eval_time: 5m, alertname: SolocronWorkHeldUp}
      - eval_time: 15m
        alertname: SolocronWorkHeldUp
        exp_alerts:
          - exp_labels: {job: cron, kind: silent_replica, severity: warning}
            exp_annotations: {summary: "Work has been held up for ten minutes (silent_replica); solocron status gives the way out."}
