{{- if include "cronjob-exporter.savesState" . }}
{{- $name := include "cronjob-exporter.name" . }}
{{- $state := print $name "-state" }}
{{- $names := list $state }}
{{- range untilStep 1 9 1 }}{{ $names = append $names (printf "%s-%d" $state .) }}{{ end }}
{{- /* RBAC cannot limit "create" to names, so they exist beforehand. With no data here, an upgrade leaves theirs alone. */}}
{{- range $names }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ . }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "cronjob-exporter.labels" (list $ (dict "app.kubernetes.io/component" "state")) | nindent 4 }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $state }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "cronjob-exporter.labels" (list .) | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, patch]
    resourceNames:
      {{- toYaml $names | nindent 6 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $state }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "cronjob-exporter.labels" (list .) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $state }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
