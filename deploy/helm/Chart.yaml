apiVersion: v2
name: cronjob-exporter
description: Prometheus exporter that accounts for every scheduled run of a Kubernetes CronJob
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.29.0-0"
keywords: [prometheus, cronjob, exporter, monitoring]
