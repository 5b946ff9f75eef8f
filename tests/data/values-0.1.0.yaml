image:
  repository: cronjob-exporter
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
replicas: 1
namespaces: []
namespacesDenylist: []
selector: ""
labelsAllowlist: []
watchPods: true
extraArgs: []
kubePrometheusStack:
  release: ""
serviceMonitor:
  enabled: null
  labels: {}
  interval: 30s
  tlsConfig: {}
  basicAuth: {}
  relabelings: []
prometheusRule:
  enabled: null
  labels: {}
  runbookBaseUrl: ""
dashboards:
  enabled: null
  labels:
    grafana_dashboard: "1"
  annotations: {}
webConfig:
  secretName: ""
  tlsSecretName: ""
networkPolicy:
  enabled: false
  from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          app.kubernetes.io/name: prometheus
resources:
  requests:
    cpu: 20m
    memory: 64Mi
  limits:
    memory: 192Mi
podSecurityContext:
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
