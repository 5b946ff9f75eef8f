{{- $dashboards := .Values.dashboards -}}
{{- if include "cronjob-exporter.enabled" (list . $dashboards) -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "cronjob-exporter.metadata" (list . $dashboards.labels) | nindent 2 }}
  {{- with $dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- range list "fleet.json" "cronjob.json" }}
  {{- /* The sidecar writes every chart's keys into one folder. */}}
  cronjob-exporter-{{ . }}: {{ $.Files.Get (print "files/" .) | toJson }}
  {{- end }}
{{- end }}
