# From the exporter's decisions to alerts. One sample is one minute.
rule_files: [../../alerts/rules.yaml]
evaluation_interval: 1m
tests:
  - name: the text follows the cause, and the alert stays the same
    interval: 1m
    external_labels: {cluster: eu}
    input_series:
      - {series: 'cronjob_exporter_precedence{job="a", service="b", instance="one", pod="p"}', values: 8x20}
      # Across a restart of Prometheus the old series gets no end.
      - {series: 'cronjob_attention{job="a", service="b", instance="one", pod="p", alertname="CronJobFailing", severity="warning", problem="failing", cronjob="backup", namespace="shop", label_team="pay", summary="First", description="Then."}', values: 1x2}
      - {series: 'cronjob_attention{job="a", service="b", instance="one", pod="p", alertname="CronJobFailing", severity="warning", problem="failing", cronjob="backup", namespace="shop", label_team="pay", summary="{{ Second }}", description="Now."}', values: _x3 1x6 stale}
    promql_expr_test:
      - {eval_time: 20m, expr: 'sum(count_over_time(ALERTS{alertname="CronJobFailing"}[1h]))', exp_samples: [{value: 10}]}
    alert_rule_test:
      - eval_time: 9m
        alertname: CronJobFailing
        exp_alerts:
          - exp_labels: {severity: warning, problem: failing, namespace: shop, cronjob: backup, label_team: pay}
            exp_annotations:
              summary: "{{ Second }} in cluster eu."
              description: Now.
              runbook_url: alerts/runbooks/CronJobFailing.md
      - {eval_time: 10m, alertname: CronJobFailing}

  - name: replicas that disagree make one alert, which follows the one that sees
    interval: 1m
    input_series:
      - {series: 'cronjob_exporter_precedence{instance="old"}', values: 9x9 -1x10}
      - {series: 'cronjob_exporter_precedence{instance="young"}', values: 8x20}
      - {series: 'cronjob_attention{instance="old", alertname="CronJobStuck", severity="warning"}', values: 1x20}
      - {series: 'cronjob_attention{instance="young", alertname="CronJobFailing"}', values: 1x20}
    promql_expr_test:
      - {eval_time: 9m, expr: &heard 'count by (alertname) (ALERTS{alertname!~"CronJobExporter.+"})', exp_samples: &stuck [{labels: '{alertname="CronJobStuck"}', value: 1}]}
      - {eval_time: 10m, expr: *heard, exp_samples: [{labels: '{alertname="CronJobFailing"}', value: 1}]}

  - name: installations are all heard, whatever tells them apart
    interval: 1m
    input_series:
      - {series: 'cronjob_exporter_precedence{instance="one", selection="a"}', values: 9x5}
      - {series: 'cronjob_exporter_precedence{instance="two", selection="b"}', values: 8x5}
      - {series: 'cronjob_exporter_precedence{instance="three", selection="a", k8s_cluster="us"}', values: 7x5}
      - {series: 'cronjob_attention{instance="one", alertname="CronJobStuck", cronjob="a"}', values: 1x5}
      - {series: 'cronjob_attention{instance="two", alertname="CronJobStuck", cronjob="b"}', values: 1x5}
      - {series: 'cronjob_attention{instance="three", alertname="CronJobStuck", cronjob="a", k8s_cluster="us"}', values: 1x5}
    promql_expr_test:
      - {eval_time: 1m, expr: *heard, exp_samples: [{labels: '{alertname="CronJobStuck"}', value: 3}]}

  - name: two installations that see one stall make one page, with no namespace
    interval: 1m
    input_series:
      - {series: 'cronjob_exporter_precedence{service="a", instance="one"}', values: 9x5}
      - {series: 'cronjob_exporter_precedence{service="b", instance="two"}', values: 8x5}
      - {series: 'cronjob_attention{service="a", instance="one", namespace="a", scope="cluster", alertname="CronJobControllerStalled", severity="critical", summary="Three"}', values: 3x5}
      - {series: 'cronjob_attention{service="b", instance="two", namespace="b", scope="cluster", alertname="CronJobControllerStalled", severity="critical", summary="Nine"}', values: 9x5}
    alert_rule_test:
      - eval_time: 1m
        alertname: CronJobControllerStalled
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Nine., description: "", runbook_url: alerts/runbooks/CronJobControllerStalled.md}

  - name: without honor_labels the alert has the CronJob's own namespace
    interval: 1m
    input_series:
      - {series: 'cronjob_exporter_precedence{instance="one", namespace="own"}', values: 9x5}
      - {series: 'cronjob_attention{instance="one", alertname="CronJobFailing", severity="warning", problem="failing", cronjob="backup", namespace="own", exported_namespace="dev"}', values: 1x5}
    promql_expr_test:
      - {eval_time: 1m, expr: count by (namespace) (ALERTS), exp_samples: [{labels: '{namespace="dev"}', value: 1}]}

  - name: alerts are held while the exporter is away, and until its successor is ready
    interval: 1m
    input_series:
      - {series: 'cronjob_exporter_build_info{instance="old"}', values: 1x4 stale}
      - {series: 'cronjob_exporter_precedence{instance="old"}', values: 9x4 stale}
      - {series: 'cronjob_attention{instance="old", alertname="CronJobStuck", severity="warning"}', values: 1x4 stale}
      - {series: 'cronjob_attention{instance="old", alertname="CronJobFailing", severity="warning"}', values: 1x4 stale}
      - {series: 'cronjob_exporter_build_info{instance="new"}', values: _x100 1x20}
      - {series: 'cronjob_exporter_precedence{instance="new"}', values: _x103 8x17}
      - {series: 'cronjob_attention{instance="new", alertname="CronJobStuck", severity="warning"}', values: _x103 1x17}
    promql_expr_test:
      - eval_time: 119m
        expr: count_over_time(ALERTS[3h])
        exp_samples:
          - {labels: '{alertname="CronJobStuck", alertstate="firing", severity="warning"}', value: 120}
          - {labels: '{alertname="CronJobFailing", alertstate="firing", severity="warning"}', value: 103}
          - {labels: '{alertname="CronJobExporterDown", alertstate="firing", severity="critical"}', value: 95}

  - name: those of an installation that was removed go within an hour
    interval: 1m
    input_series:
      - {series: 'cronjob_exporter_build_info{service="stays", instance="two"}', values: 1x70}
      - {series: 'cronjob_exporter_precedence{service="stays", instance="two"}', values: 8x70}
      - {series: 'cronjob_exporter_precedence{service="goes", instance="one"}', values: 9x4 stale}
      - {series: 'cronjob_attention{service="goes", instance="one", alertname="CronJobStuck"}', values: 1x4 stale}
    promql_expr_test:
      - {eval_time: 60m, expr: *heard, exp_samples: *stuck}
      - {eval_time: 66m, expr: *heard}
