# Prometheus rules for cronjob-exporter. They need Prometheus 2.42 or later.
#
# The exporter decides who must hear of what, and when: each series of cronjob_attention is an alert,
# with its severity. These rules choose among replicas, and hold the alerts while there is none.
#
# Each runbook_url is a path in the project's source tree, which the exporter serves too. To make
# them links, put the exporter's URL or that of your copy before it. The Helm chart does that.
groups:
  # One group, so that each rule reads what the rules above it recorded in the same evaluation.
  - name: cronjob-exporter
    # Prometheus then sends every alert each time, valid for 5 minutes, which outlasts a restart.
    interval: 75s
    rules:
      # In turn: a cluster has lost its exporter; every replica of one installation fails its scrape
      # (the only use of the job name); no exporter was ever scraped.
      - record: cluster:cronjob_exporter_fault:present
        expr: |
          (
            group by (cluster) (last_over_time(cronjob_exporter_build_info[1d]))
            unless
            group by (cluster) (cronjob_exporter_build_info)
          )
          or
          group by (cluster) (max by (cluster, service) (up{job="cronjob-exporter"}) == 0)
          or on ()
          absent(cronjob_exporter_build_info)
        labels:
          alertname: CronJobExporterDown

      # In turn: an installation sees nothing; the replica that is heard sees some of its --namespaces, but not this one.
      - record: cluster:cronjob_exporter_fault:present
        expr: |
          group by (cluster) (cronjob_exporter_build_info unless on (cluster, job, service) cronjob_exporter_precedence > 0)
          or
          group by (cluster, namespace) (
            label_replace(cronjob_exporter_namespace_fresh == 0, "namespace", "$1", "exported_namespace", "(.+)")
            and on (cluster, instance) topk by (cluster, job, service, selection) (1, cronjob_exporter_precedence > 0)
          )
        labels:
          alertname: CronJobExporterBlind

      # In place of "for", which a restart of Prometheus begins anew.
      - record: cluster:cronjob_exporter_fault:since
        expr: |
          cluster:cronjob_exporter_fault:since and cluster:cronjob_exporter_fault:present
          or
          cluster:cronjob_exporter_fault:present * time()

      # The alerts of one replica of each installation. While an installation has none that is ready,
      # its last alerts stay: for a day if that is known as a fault, and else for an hour.
      # A scrape config may put the exporter's own namespace on a series, which is undone here.
      # Both lists name the labels that differ between replicas or releases. Add any that your scrape config adds.
      - record: cronjob:attention:heard
        expr: |
          topk without (job, service, summary, description) (1,
            max without (
              scope, instance, endpoint, container, pod, node, prometheus_replica,
              kubernetes_pod_name, kubernetes_node, pod_template_hash, app_kubernetes_io_version, helm_sh_chart
            ) (
              label_replace(
                label_replace(cronjob_attention, "namespace", "$1", "exported_namespace", "(.+)"),
                "namespace", "", "scope", "cluster"
              )
              and on (cluster, instance)
              topk without (
                instance, endpoint, container, pod, node, prometheus_replica,
                kubernetes_pod_name, kubernetes_node, pod_template_hash, app_kubernetes_io_version, helm_sh_chart
              ) (1, cronjob_exporter_precedence)
            )
            or
            cronjob:attention:heard and on (cluster, job, service) (
              (
                last_over_time(cronjob_exporter_precedence[1h])
                or
                last_over_time(cronjob_exporter_precedence[1d]) and on (cluster) cluster:cronjob_exporter_fault:present
              )
              unless on (cluster, job, service) cronjob_exporter_precedence
            )
          )

      - alert: CronJobExporterDown
        expr: time() - cluster:cronjob_exporter_fault:since{alertname="CronJobExporterDown"} >= 300
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: cronjob-exporter is down{{ with or $labels.cluster $externalLabels.cluster }} in cluster {{ . }}{{ end }}.
          description: >-
            Prometheus gets no metrics from it, so new problems of its CronJobs go unnoticed.
            The alerts that were firing are held for up to a day, whether or not they are mended.
          runbook_url: alerts/runbooks/CronJobExporterDown.md

      - alert: CronJobExporterBlind
        expr: time() - cluster:cronjob_exporter_fault:since{alertname="CronJobExporterBlind"} >= 300
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            cronjob-exporter cannot see {{ with $labels.namespace }}namespace {{ . }}{{ else }}the CronJobs{{ end }}
            {{- with or $labels.cluster $externalLabels.cluster }} in cluster {{ . }}{{ end }}.
          description: >-
            It has no current view of CronJobs and Jobs{{ if $labels.namespace }} there{{ end }}, so new problems go unnoticed.
            The alerts that were firing are held, whether or not they are mended.
          runbook_url: alerts/runbooks/CronJobExporterBlind.md

      # An empty value takes a label off the alert, and the annotations can still read it. So the text
      # follows the cause, and a new text is no new alert.
      - alert: CronJobSharedCause
        expr: max without (job, service) (cronjob:attention:heard{alertname="CronJobSharedCause"})
        labels: &labels
          severity: "{{ $labels.severity }}"
          summary: ""
          description: ""
        annotations:
          summary: &summary "{{ $labels.summary }}{{ with or $labels.cluster $externalLabels.cluster }} in cluster {{ . }}{{ end }}."
          description: &description "{{ $labels.description }}"
          runbook_url: alerts/runbooks/CronJobSharedCause.md

      - alert: CronJobControllerStalled
        expr: max without (job, service) (cronjob:attention:heard{alertname="CronJobControllerStalled"})
        labels: *labels
        annotations:
          summary: *summary
          description: *description
          runbook_url: alerts/runbooks/CronJobControllerStalled.md

      - alert: CronJobStaleSuccess
        expr: max without (job, service) (cronjob:attention:heard{alertname="CronJobStaleSuccess"})
        labels: *labels
        annotations:
          summary: *summary
          description: *description
          runbook_url: alerts/runbooks/CronJobStaleSuccess.md

      - alert: CronJobDeleted
        expr: max without (job, service) (cronjob:attention:heard{alertname="CronJobDeleted"})
        labels: *labels
        annotations:
          summary: *summary
          description: *description
          runbook_url: alerts/runbooks/CronJobDeleted.md

      - alert: CronJobFailing
        expr: max without (job, service) (cronjob:attention:heard{alertname="CronJobFailing"})
        labels: *labels
        annotations:
          summary: *summary
          description: *description
          runbook_url: alerts/runbooks/CronJobFailing.md

      - alert: CronJobStuck
        expr: max without (job, service) (cronjob:attention:heard{alertname="CronJobStuck"})
        labels: *labels
        annotations:
          summary: *summary
          description: *description
          runbook_url: alerts/runbooks/CronJobStuck.md

      - alert: CronJobBlocked
        expr: max without (job, service) (cronjob:attention:heard{alertname="CronJobBlocked"})
        labels: *labels
        annotations:
          summary: *summary
          description: *description
          runbook_url: alerts/runbooks/CronJobBlocked.md

      - alert: CronJobMissedSchedule
        expr: max without (job, service) (cronjob:attention:heard{alertname="CronJobMissedSchedule"})
        labels: *labels
        annotations:
          summary: *summary
          description: *description
          runbook_url: alerts/runbooks/CronJobMissedSchedule.md

      - alert: CronJobLate
        expr: max without (job, service) (cronjob:attention:heard{alertname="CronJobLate"})
        labels: *labels
        annotations:
          summary: *summary
          description: *description
          runbook_url: alerts/runbooks/CronJobLate.md

      - alert: CronJobInvalid
        expr: max without (job, service) (cronjob:attention:heard{alertname="CronJobInvalid"})
        labels: *labels
        annotations:
          summary: *summary
          description: *description
          runbook_url: alerts/runbooks/CronJobInvalid.md

      - alert: CronJobAtRisk
        expr: max without (job, service) (cronjob:attention:heard{alertname="CronJobAtRisk"})
        labels: *labels
        annotations:
          summary: *summary
          description: *description
          runbook_url: alerts/runbooks/CronJobAtRisk.md

      - alert: CronJobSuspended
        expr: max without (job, service) (cronjob:attention:heard{alertname="CronJobSuspended"})
        labels: *labels
        annotations:
          summary: *summary
          description: *description
          runbook_url: alerts/runbooks/CronJobSuspended.md
