{{- $rule := .Values.prometheusRule -}}
{{- if include "cronjob-exporter.enabled" (list . $rule) -}}
{{- $text := include "cronjob-exporter.file" (list . "rules.yaml") -}}
{{- with $rule.runbookBaseUrl -}}
{{- $text = replace "alerts/runbooks/" (print (trimSuffix "/" .) "/") $text -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "cronjob-exporter.metadata" (list . $rule.labels (include "cronjob-exporter.releaseLabel" . | fromYaml)) | nindent 2 }}
spec:
  {{- $text | nindent 2 }}
{{- end }}
