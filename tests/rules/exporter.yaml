# The alerts about the exporter itself. One sample is one minute.
rule_files: [../../alerts/rules.yaml]
evaluation_interval: 1m
tests:
  - name: never scraped, then found
    interval: 1m
    input_series:
      - {series: 'cronjob_exporter_build_info{job="any", instance="one"}', values: _x10 1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: CronJobExporterDown}
      - eval_time: 5m
        alertname: CronJobExporterDown
        exp_alerts: &down
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: cronjob-exporter is down.
              description: >-
                Prometheus gets no metrics from it, so new problems of its CronJobs go unnoticed.
                The alerts that were firing are held for up to a day, whether or not they are mended.
              runbook_url: alerts/runbooks/CronJobExporterDown.md
      - {eval_time: 14m, alertname: CronJobExporterDown, exp_alerts: *down}
      - {eval_time: 15m, alertname: CronJobExporterDown}

  - name: a rollout with a gap is quiet, and so is one lost replica, under any job name
    interval: 1m
    input_series:
      - {series: 'cronjob_exporter_build_info{job="any", instance="old", version="1"}', values: 1x4 stale}
      - {series: 'cronjob_exporter_build_info{job="any", instance="one", version="2"}', values: _x8 1x4 stale}
      - {series: 'cronjob_exporter_build_info{job="any", instance="two", version="2"}', values: _x8 1x21 stale}
    promql_expr_test:
      - {eval_time: 34m, expr: 'count_over_time(ALERTS{alertname="CronJobExporterDown"}[1h])'}
    alert_rule_test:
      - {eval_time: 35m, alertname: CronJobExporterDown, exp_alerts: *down}

  - name: one of two installations fails its scrapes, first on one replica and then on both
    interval: 1m
    input_series:
      - {series: 'cronjob_exporter_build_info{service="east", instance="one"}', values: 1x30}
      - {series: 'up{job="cronjob-exporter", service="east", instance="one"}', values: 1x30}
      - {series: 'up{job="cronjob-exporter", service="west", instance="two"}', values: 0x30}
      - {series: 'up{job="cronjob-exporter", service="west", instance="three"}', values: 1x9 0x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: CronJobExporterDown}
      - {eval_time: 15m, alertname: CronJobExporterDown, exp_alerts: *down}

  - name: each cluster that loses its exporter has one alert
    interval: 1m
    input_series:
      - {series: 'cronjob_exporter_build_info{cluster="eu"}', values: 1 stale}
      - {series: 'cronjob_exporter_build_info{cluster="us"}', values: 1x9 stale}
    promql_expr_test:
      - eval_time: 14m
        expr: count by (cluster) (ALERTS{alertname="CronJobExporterDown"})
        exp_samples: [{labels: '{cluster="eu"}', value: 1}]
      - eval_time: 20m
        expr: count by (cluster) (ALERTS{alertname="CronJobExporterDown"})
        exp_samples: [{labels: '{cluster="eu"}', value: 1}, {labels: '{cluster="us"}', value: 1}]

  - name: blind only when no replica sees, or is ready
    interval: 1m
    input_series:
      - {series: 'cronjob_exporter_build_info{cluster="eu", instance="one"}', values: 1x40}
      - {series: 'cronjob_exporter_build_info{cluster="eu", instance="two"}', values: 1x40}
      - {series: 'cronjob_exporter_precedence{cluster="eu", instance="two"}', values: 8x9 -2x9 8x20}
      - {series: 'cronjob_exporter_build_info{cluster="us", instance="one"}', values: 1x40}
      - {series: 'cronjob_exporter_precedence{cluster="us", instance="one"}', values: 8x40}
    alert_rule_test:
      - {eval_time: 14m, alertname: CronJobExporterBlind}
      - eval_time: 15m
        alertname: CronJobExporterBlind
        exp_alerts: &blind
          - exp_labels: {cluster: eu, severity: critical}
            exp_annotations:
              summary: cronjob-exporter cannot see the CronJobs in cluster eu.
              description: >-
                It has no current view of CronJobs and Jobs, so new problems go unnoticed.
                The alerts that were firing are held, whether or not they are mended.
              runbook_url: alerts/runbooks/CronJobExporterBlind.md
      - {eval_time: 24m, alertname: CronJobExporterBlind, exp_alerts: *blind}
      - {eval_time: 25m, alertname: CronJobExporterBlind}

  - name: a namespace that the heard replica cannot see is named, also without honor_labels
    interval: 1m
    input_series:
      - {series: 'cronjob_exporter_build_info{instance="one"}', values: 1x40}
      - {series: 'cronjob_exporter_precedence{instance="one"}', values: 18x19 -2x20}
      - {series: 'cronjob_exporter_namespace_fresh{instance="one", namespace="own", exported_namespace="gone"}', values: 0x40}
      - {series: 'cronjob_exporter_namespace_fresh{instance="one", namespace="own", exported_namespace="web"}', values: 1x19 0x20}
      - {series: 'cronjob_exporter_precedence{instance="two"}', values: 8x19 -2x20}
      - {series: 'cronjob_exporter_namespace_fresh{instance="two", namespace="own", exported_namespace="web"}', values: 0x40}
    promql_expr_test:
      - eval_time: 10m
        expr: count by (alertname, namespace) (ALERTS)
        exp_samples: [{labels: '{alertname="CronJobExporterBlind", namespace="gone"}', value: 1}]
      # Once it sees nothing, that is one alert.
      - eval_time: 30m
        expr: count by (namespace) (ALERTS)
        exp_samples: [{labels: '{}', value: 1}]
