{{- $name := include "cronjob-exporter.name" . -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .Values.namespaces) -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "cronjob-exporter.metadata" (list .) | nindent 2 }}
{{- range $namespace := .Values.namespaces | default (list "") | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "cronjob-exporter.labels" (list $) | nindent 4 }}
rules:
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events{{ if $.Values.watchPods }}, pods{{ end }}]
    verbs: [list, watch]
  {{- /* In a Role this reaches only its own Namespace. */}}
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [{{ if $namespace }}get{{ else }}list, watch{{ end }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "cronjob-exporter.labels" (list $) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
