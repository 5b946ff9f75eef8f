# For a Prometheus that runs in the cluster, with neither the operator nor annotation-based scraping.
# Merge it into prometheus.yml. Prometheus must be allowed to list and watch Pods.
rule_files:
  - rules.yaml # alerts/rules.yaml

scrape_configs:
  # CronJobExporterDown looks for this job name.
  - job_name: cronjob-exporter
    # "namespace" must stay the CronJob's, even if you add the target's.
    honor_labels: true
    kubernetes_sd_configs:
      - role: pod
        selectors:
          - role: pod
            label: app.kubernetes.io/name=cronjob-exporter
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: http
        action: keep
      - source_labels: [__meta_kubernetes_pod_phase]
        regex: Succeeded|Failed
        action: drop
      # The rules tell installations apart by "service".
      - source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_instance]
        target_label: service
      - source_labels: [__meta_kubernetes_pod_name]
        target_label: pod
