# No flapping and no false alarm. One sample is one minute, so counting the samples of a firing
# alert gives the minutes that it fired, and shows any second set of labels.
rule_files: [../../alerts/rules.yaml]
evaluation_interval: 1m
tests:
  - name: one alert through a change of reason, a schedule edit and a rollout with a gap
    interval: 1m
    input_series:
      - &up {series: cronjob_exporter_build_info, values: 1x120}
      - {series: 'cronjob_info{instance="old", pod="old", node="n1", pod_template_hash="1", namespace="shop", cronjob="a", schedule="@daily", label_team="pay"}', values: 1x9}
      - {series: 'cronjob_info{instance="old", pod="old", node="n1", pod_template_hash="1", namespace="shop", cronjob="a", schedule="@hourly", label_team="pay"}', values: _x10 1x9 stale}
      - {series: 'cronjob_problem{instance="old", namespace="shop", cronjob="a", problem="failing", reason="evicted"}', values: 1x2 stale}
      - {series: 'cronjob_problem{instance="old", namespace="shop", cronjob="a", problem="failing", reason="oom_killed"}', values: _x3 1x16 stale}
      - {series: 'cronjob_info{instance="new", pod="new", node="n2", pod_template_hash="2", namespace="shop", cronjob="a", schedule="@hourly", label_team="pay"}', values: _x23 1x20}
      - {series: 'cronjob_problem{instance="new", namespace="shop", cronjob="a", problem="failing", reason="unknown"}', values: _x23 1x20}
    promql_expr_test:
      - eval_time: 40m
        expr: &minutes_firing sum without (alertname, alertstate, severity, namespace) (count_over_time(ALERTS{alertstate="firing"}[3h]))
        exp_samples: [{labels: '{cronjob="a", problem="failing", label_team="pay"}', value: 36}]

  - name: a gap does not turn a blip into an alert
    interval: 1m
    input_series:
      - {series: cronjob_exporter_build_info, values: 1x1 stale _ 1x30}
      - {series: 'cronjob_info{namespace="shop", cronjob="a"}', values: 1x1 stale _ 1x30}
      - {series: 'cronjob_problem{namespace="shop", cronjob="a", problem="stale", reason="no_recent_success"}', values: 1x1 stale}
      - {series: 'cronjob_problem{namespace="shop", cronjob="a", problem="stuck", reason="pending"}', values: 1x1 stale _x8 1x1 stale}
      - {series: 'cronjob_problem{namespace="shop", cronjob="a", problem="late", reason="not_attempted"}', values: _x10 1x4 stale}
    promql_expr_test:
      - {eval_time: 30m, expr: *minutes_firing}

  - name: two replicas that briefly disagree on the reason, the problem and a label make one alert
    interval: 1m
    input_series:
      - *up
      - {series: 'cronjob_info{instance="one", namespace="shop", cronjob="a", label_team="pay"}', values: 1x30}
      - {series: 'cronjob_info{instance="two", namespace="shop", cronjob="a", label_team="old"}', values: 1 stale}
      - {series: 'cronjob_info{instance="two", namespace="shop", cronjob="a", label_team="pay"}', values: _ 1x30}
      - {series: 'cronjob_problem{instance="one", namespace="shop", cronjob="a", problem="stuck", reason="pending"}', values: 1x9 stale 1x20}
      - {series: 'cronjob_problem{instance="two", namespace="shop", cronjob="a", problem="stuck", reason="image_pull"}', values: _ 1x30}
    promql_expr_test:
      - {eval_time: 30m, expr: *minutes_firing, exp_samples: [{labels: '{cronjob="a", problem="stuck", label_team="pay"}', value: 29}]}

  - name: a miss whose reason changes both ways stays one alert
    interval: 1m
    input_series:
      - *up
      - &info {series: 'cronjob_info{instance="one", namespace="shop", cronjob="a"}', values: 1x120}
      - {series: 'cronjob_problem{namespace="shop", cronjob="a", problem="missed", reason="create_failed"}', values: 1x6 stale _x32 1x20}
      - {series: 'cronjob_problem{namespace="shop", cronjob="a", problem="missed", reason="job_already_active"}', values: _x7 1x32 stale}
    promql_expr_test:
      - {eval_time: 60m, expr: *minutes_firing, exp_samples: [{labels: '{cronjob="a", problem="missed"}', value: 56}]}

  - name: case 31, slower than its schedule, fires nothing even where the scrapes miss every gap
    interval: 1m
    input_series:
      - *up
      - *info
      - {series: 'cronjob_problem{namespace="shop", cronjob="a", problem="blocked", reason="job_already_active"}', values: 1x70}
      - {series: 'cronjob_problem{namespace="shop", cronjob="a", problem="missed", reason="job_already_active"}', values: 1x70}
      - series: cronjob_last_schedule_timestamp_seconds{namespace="shop", cronjob="a"}
        values: 0x6 300x6 600x6 1200x6 1500x6 2100x6 2400x6 2700x6 3300x6 3600x6
      - series: cronjob_lateness_seconds{namespace="shop", cronjob="a"}
        values: 0+60x6 0+60x6 0+60x6 0+60x6 0+60x6 0+60x6 0+60x6 0+60x6 0+60x6 0+60x6
    promql_expr_test:
      - {eval_time: 69m, expr: *minutes_firing}

  - name: case 13, a bad image under Forbid, where stuck starts first and ends last
    interval: 1m
    input_series:
      - *up
      - *info
      - {series: 'cronjob_problem{namespace="shop", cronjob="a", problem="stuck", reason="image_pull"}', values: _x5 1x54 stale}
      - {series: 'cronjob_problem{namespace="shop", cronjob="a", problem="blocked", reason="job_already_active"}', values: _x11 1x49 stale}
      - {series: 'cronjob_problem{namespace="shop", cronjob="a", problem="missed", reason="job_already_active"}', values: _x20 1x41 stale}
    promql_expr_test:
      - eval_time: 80m
        expr: *minutes_firing
        exp_samples:
          - {labels: '{cronjob="a", problem="stuck"}', value: 63} # minutes 7 to 69
          - {labels: '{cronjob="a", problem="blocked"}', value: 27} # 41 to 67
          - {labels: '{cronjob="a", problem="missed"}', value: 17} # 50 to 66

  - name: case 16, a quota, where the late alert outlasts the miss that it inhibits
    interval: 1m
    input_series:
      - *up
      - *info
      - {series: 'cronjob_problem{namespace="shop", cronjob="a", problem="late", reason="create_failed"}', values: _ 1x58 stale}
      - {series: 'cronjob_problem{namespace="shop", cronjob="a", problem="missed", reason="create_failed"}', values: _x60 1x29 stale}
    promql_expr_test:
      - eval_time: 110m
        expr: *minutes_firing
        exp_samples:
          - {labels: '{cronjob="a", problem="late"}', value: 90} # minutes 6 to 95
          - {labels: '{cronjob="a", problem="missed"}', value: 30} # 65 to 94

  - name: a blind exporter keeps an alert and starts a lasting one, but a frozen blip stays quiet
    interval: 1m
    input_series:
      - *up
      - *info
      - &blind {series: 'cronjob_exporter_view_fresh{instance="one", resource="jobs"}', values: 1x9 0x60}
      - &frozen {series: 'cronjob_problem{instance="one", namespace="shop", cronjob="a", problem="stuck", reason="pending"}', values: 1x60}
      - &failing {series: 'cronjob_problem{instance="one", namespace="shop", cronjob="a", problem="failing", reason="evicted"}', values: _x9 1x60}
      - {series: 'cronjob_problem{instance="one", namespace="shop", cronjob="a", problem="late", reason="not_attempted"}', values: _x9 1x60}
    promql_expr_test:
      - eval_time: 40m
        expr: *minutes_firing
        exp_samples:
          - {labels: '{cronjob="a", problem="stuck"}', value: 39}
          - {labels: '{cronjob="a", problem="failing"}', value: 27}
          - {labels: '{}', value: 26} # CronJobExporterBlind

  - name: a replica that sees overrules a blind one
    interval: 1m
    input_series:
      - *up
      - *info
      - *blind
      - *frozen
      - *failing
      - {series: 'cronjob_exporter_view_fresh{instance="two", resource="jobs"}', values: 1x60}
      - {series: 'cronjob_healthy{instance="two", namespace="shop", cronjob="a"}', values: 0x9 1x50}
    promql_expr_test:
      - {eval_time: 40m, expr: *minutes_firing, exp_samples: [{labels: '{cronjob="a", problem="stuck"}', value: 18}]}

  - name: and so does its view of a label
    interval: 1m
    input_series:
      - *up
      - {series: 'cronjob_exporter_view_fresh{instance="one", resource="cronjobs"}', values: 0x30}
      - {series: 'cronjob_info{instance="one", namespace="shop", cronjob="a", label_team="old"}', values: 1x30}
      - {series: 'cronjob_exporter_view_fresh{instance="two", resource="cronjobs"}', values: 1x30}
      - {series: 'cronjob_info{instance="two", namespace="shop", cronjob="a", label_team="pay"}', values: 1x30}
      - {series: 'cronjob_problem{instance="two", namespace="shop", cronjob="a", problem="stuck", reason="pending"}', values: 1x30}
    promql_expr_test:
      - {eval_time: 30m, expr: *minutes_firing, exp_samples: [{labels: '{cronjob="a", problem="stuck", label_team="pay"}', value: 29}]}
