---
# Source: cronjob-exporter/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cronjob-exporter
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
---
# Source: cronjob-exporter/templates/state.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: cronjob-exporter-state
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/component: state
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
---
# Source: cronjob-exporter/templates/state.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: cronjob-exporter-state-1
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/component: state
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
---
# Source: cronjob-exporter/templates/state.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: cronjob-exporter-state-2
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/component: state
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
---
# Source: cronjob-exporter/templates/state.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: cronjob-exporter-state-3
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/component: state
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
---
# Source: cronjob-exporter/templates/state.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: cronjob-exporter-state-4
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/component: state
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
---
# Source: cronjob-exporter/templates/state.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: cronjob-exporter-state-5
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/component: state
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
---
# Source: cronjob-exporter/templates/state.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: cronjob-exporter-state-6
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/component: state
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
---
# Source: cronjob-exporter/templates/state.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: cronjob-exporter-state-7
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/component: state
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
---
# Source: cronjob-exporter/templates/state.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: cronjob-exporter-state-8
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/component: state
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
---
# Source: cronjob-exporter/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cronjob-exporter
  labels:
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
rules:
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events, pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
---
# Source: cronjob-exporter/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cronjob-exporter
  labels:
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cronjob-exporter
subjects:
  - kind: ServiceAccount
    name: cronjob-exporter
    namespace: "cronjob-exporter"

---
# Source: cronjob-exporter/templates/state.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cronjob-exporter-state
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, patch]
    resourceNames:
      - cronjob-exporter-state
      - cronjob-exporter-state-1
      - cronjob-exporter-state-2
      - cronjob-exporter-state-3
      - cronjob-exporter-state-4
      - cronjob-exporter-state-5
      - cronjob-exporter-state-6
      - cronjob-exporter-state-7
      - cronjob-exporter-state-8
---
# Source: cronjob-exporter/templates/state.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cronjob-exporter-state
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cronjob-exporter-state
subjects:
  - kind: ServiceAccount
    name: cronjob-exporter
    namespace: "cronjob-exporter"

---
# Source: cronjob-exporter/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  # The label "job" becomes the job of the scrape, which CronJobExporterDown looks for.
  name: cronjob-exporter
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
    job: cronjob-exporter
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "9753"
    prometheus.io/scheme: http
spec:
  selector:
    app.kubernetes.io/name: cronjob-exporter
    app.kubernetes.io/instance: "cronjob-exporter"
  ports:
    - name: http
      port: 9753
      targetPort: http
      appProtocol: http

---
# Source: cronjob-exporter/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cronjob-exporter
  namespace: "cronjob-exporter"
  labels:
    app.kubernetes.io/instance: cronjob-exporter
    app.kubernetes.io/name: cronjob-exporter
spec:
  replicas: 1
  strategy:
    # An old Pod goes only when a new one has its first lists, so a rollout leaves no gap.
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: cronjob-exporter
      app.kubernetes.io/instance: "cronjob-exporter"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: cronjob-exporter
        app.kubernetes.io/name: cronjob-exporter
    spec:
      serviceAccountName: cronjob-exporter
      # Service links would put CRONJOB_EXPORTER_* variables among the exporter's settings.
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: cronjob-exporter
          image: "cronjob-exporter:0.1.0"
          imagePullPolicy: IfNotPresent
          env:
            - name: CRONJOB_EXPORTER_WEB_LISTEN_ADDRESS
              value: ":9753"
          args:
            - --state=configmap:cronjob-exporter/cronjob-exporter-state
          ports:
            - name: http
              containerPort: 9753
          livenessProbe:
            httpGet: {path: /livez, port: http, scheme: HTTP}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: HTTP}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 192Mi
            requests:
              cpu: 20m
              memory: 80Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # The exporter's last words name what stopped it.
          terminationMessagePolicy: FallbackToLogsOnError
      nodeSelector:
        kubernetes.io/os: linux
