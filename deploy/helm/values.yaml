image:
  # No image is published: build and push one as docs/deploy.md shows.
  repository: cronjob-exporter
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Each replica watches everything. With 2, the alerts outlast the loss of a node.
replicas: 1

# Watch only these namespaces, with a Role in each and no ClusterRole. They must exist.
namespaces: []
# Names, or patterns such as dev-*.
namespacesDenylist: []
# A label selector for CronJobs, such as team=data.
selector: ""
# Labels of the CronJob, or else of its Namespace, to carry on cronjob_info and on alerts.
labelsAllowlist: []
# false withholds the permission to read Pods. Reasons get coarser.
watchPods: true
# The record is saved in nine ConfigMaps, and the exporter may write only those. false makes it read-only.
state:
  enabled: true
# More flags, such as --grace=2m or --log.format=json.
extraArgs: []

# Where people reach the exporter's page and Grafana. With these, each alert links to its CronJob
# there (page_url, dashboard_url), and to its runbook on the exporter.
externalUrl: ""
grafanaUrl: ""

# The name of your kube-prometheus-stack release. It turns on the three sections below, unless
# their "enabled" is false, and adds the "release" label without which that stack ignores them.
kubePrometheusStack:
  release: ""

# While this is off, the Service carries prometheus.io/ annotations instead.
serviceMonitor:
  enabled: null
  labels: {}
  interval: 30s
  # These four go into the ServiceMonitor's endpoint as they are.
  tlsConfig: {}
  basicAuth: {}
  relabelings: []
  metricRelabelings: []

prometheusRule:
  enabled: null
  labels: {}
  # Names of alerts to leave out. No other alert takes the place of one.
  disabled: []
  # Labels for every alert.
  additionalRuleLabels: {}
  # The URL of your own copy of alerts/runbooks. Without it and externalUrl, runbook_url is a path,
  # both on the exporter and in the source tree.
  runbookBaseUrl: ""

# A ConfigMap with the dashboards, for Grafana's sidecar.
dashboards:
  enabled: null
  labels:
    grafana_dashboard: "1"
  annotations: {}

webConfig:
  # A Secret with the key web-config.yaml, for --web.config.file.
  secretName: ""
  # Set this when that file turns TLS on, so that probes and scrapes use HTTPS. It names the Secret
  # with the certificates, which may be the same one. Its keys appear as files beside web-config.yaml.
  tlsSecretName: ""

# Limits who may connect to the exporter.
networkPolicy:
  enabled: false
  from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          app.kubernetes.io/name: prometheus

# Enough for 10,000 CronJobs; see docs/performance.md. A CPU limit would slow the start and each scrape.
resources:
  requests:
    cpu: 20m
    memory: 80Mi
  limits:
    memory: 192Mi

# On OpenShift, set all three to null.
podSecurityContext:
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
# For every object of the chart, Pods included.
commonLabels: {}
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# One without a labelSelector selects these Pods. If empty, several replicas are spread over nodes.
topologySpreadConstraints: []
# More objects, such as an Ingress. One that is given as a string is a template.
extraObjects: []
