apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# For another namespace, change it in the --state flag in exporter.yaml too.
namespace: cronjob-exporter
resources:
  - namespace.yaml
  # The chart with its default values. scripts/update-deploy writes it.
  - exporter.yaml
images:
  - name: cronjob-exporter
    newName: cronjob-exporter # where you pushed it
