# CronJobControllerStalled. One sample is one minute.
rule_files: [../../alerts/rules.yaml]
evaluation_interval: 1m
tests:
  - name: case 21, where the page comes before the alerts that it inhibits and outlasts them
    interval: 1m
    input_series:
      - {series: 'cronjob_info{namespace="shop", cronjob="a"}', values: 1x100}
      - &a {series: 'cronjob_problem{instance="one", namespace="shop", cronjob="a", problem="missed", reason="not_attempted"}', values: _x2 1x57 stale}
      - &b {series: 'cronjob_problem{instance="one", namespace="shop", cronjob="b", problem="late", reason="not_attempted"}', values: _x2 1x57 stale}
      - &c {series: 'cronjob_problem{instance="one", namespace="mail", cronjob="a", problem="missed", reason="unobserved"}', values: _x2 1x57 stale}
      - &lateness {series: 'cronjob_lateness_seconds{instance="one", namespace="shop", cronjob="a"}', values: 0 0+60x58 0x40}
      - {series: 'cronjob_last_schedule_timestamp_seconds{namespace="shop", cronjob="a"}', values: 0x59 3600+60x40}
      # The catch-up run takes ten minutes to succeed.
      - {series: 'cronjob_problem{namespace="shop", cronjob="a", problem="stale", reason="no_recent_success"}', values: _x17 1x52 stale}
      - {series: 'cronjob_last_schedule_timestamp_seconds{cluster="us", namespace="shop", cronjob="a"}', values: 0+60x100}
      - {series: cronjob_exporter_build_info, values: 1x100}
    alert_rule_test:
      - {eval_time: 4m, alertname: CronJobControllerStalled}
      - eval_time: 5m
        alertname: CronJobControllerStalled
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The CronJob controller is not starting Jobs.
              description: >-
                3 CronJobs are overdue with nothing in their way, and no scheduled Job has been created for 5 minutes.
                The last tick to start was 1970-01-01 00:00:00 +0000 UTC. Check kube-controller-manager.
              runbook_url: alerts/runbooks/CronJobControllerStalled.md
      - {eval_time: 80m, alertname: CronJobControllerStalled}
    promql_expr_test:
      - eval_time: 90m
        expr: sum by (alertname) (count_over_time(ALERTS{alertstate="firing"}[2h]))
        exp_samples:
          - {labels: '{alertname="CronJobControllerStalled"}', value: 75} # minutes 5 to 79
          - {labels: '{alertname="CronJobMissedSchedule"}', value: 58} # 7 to 64
          - {labels: '{alertname="CronJobStaleSuccess"}', value: 56} # 19 to 74

  - name: two CronJobs are too few, whatever a second replica, another reason or another cluster adds
    interval: 1m
    input_series:
      - *a
      - *b
      - {series: 'cronjob_problem{instance="two", namespace="shop", cronjob="a", problem="missed", reason="unobserved"}', values: 1x60}
      - {series: 'cronjob_problem{namespace="shop", cronjob="c", problem="late", reason="create_failed"}', values: 1x60}
      - {series: 'cronjob_problem{cluster="us", namespace="shop", cronjob="d", problem="late", reason="not_attempted"}', values: 1x60}
    promql_expr_test:
      - &never {eval_time: 60m, expr: &minutes 'sum(count_over_time(ALERTS{alertname="CronJobControllerStalled", alertstate="firing"}[2h]))'}

  - name: a controller that is far behind but creates Jobs has not stalled
    interval: 1m
    input_series:
      - *a
      - *b
      - *c
      - {series: 'cronjob_last_schedule_timestamp_seconds{namespace="shop", cronjob="c"}', values: -9000+60x60}
    promql_expr_test: [*never]

  - name: old misses do not page in a quiet spell once a later tick has started
    interval: 1m
    input_series:
      - *a
      - *b
      - *c
      - *lateness
      - {series: 'cronjob_last_schedule_timestamp_seconds{namespace="shop", cronjob="c"}', values: 0x2 180x60}
    promql_expr_test: [*never]

  - name: a blind exporter sees no Jobs created, which proves nothing
    interval: 1m
    input_series:
      - *a
      - *b
      - *c
      - {series: 'cronjob_exporter_view_fresh{instance="one", resource="jobs"}', values: 1x2 0x60}
    promql_expr_test: [*never]

  - name: nor does going blind end the page
    interval: 1m
    input_series:
      - *a
      - *b
      - *c
      - {series: 'cronjob_exporter_view_fresh{instance="one", resource="jobs"}', values: 1x9 0x60}
    promql_expr_test:
      - {eval_time: 59m, expr: *minutes, exp_samples: [{labels: '{}', value: 56}]}
