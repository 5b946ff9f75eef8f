# A week in steps of 30 minutes: 336 samples.
rule_files: [../../alerts/rules.yaml]
evaluation_interval: 30m
tests:
  - name: a week of suspension runs on through a gap, and a resume ends it
    interval: 30m
    input_series:
      - {series: 'cronjob_info{instance="old", namespace="shop", cronjob="a"}', values: 1x99}
      - {series: 'cronjob_suspended{instance="old", namespace="shop", cronjob="a"}', values: 1x99}
      - {series: 'cronjob_info{instance="new", namespace="shop", cronjob="a"}', values: _x101 1x250}
      - {series: 'cronjob_suspended{instance="new", namespace="shop", cronjob="a"}', values: _x101 1x238 0x10}
      - {series: 'cronjob_last_success_timestamp_seconds{instance="new", namespace="shop", cronjob="a"}', values: _x101 0x250}
      - {series: 'cronjob_info{namespace="shop", cronjob="resumed-midweek"}', values: 1x350}
      - {series: 'cronjob_suspended{namespace="shop", cronjob="resumed-midweek"}', values: 1x99 0 1x250}
    alert_rule_test:
      - {eval_time: 6d23h30m, alertname: CronJobSuspended}
      - eval_time: 7d
        alertname: CronJobSuspended
        exp_alerts:
          - exp_labels: {namespace: shop, cronjob: a, severity: info}
            exp_annotations:
              summary: CronJob shop/a has been suspended for a week.
              description: >-
                It starts no runs and cannot turn stale. Resume it or delete it.
                The last success was at 1970-01-01 00:00:00 +0000 UTC.
              runbook_url: alerts/runbooks/CronJobSuspended.md
      - {eval_time: 7d2h, alertname: CronJobSuspended}
