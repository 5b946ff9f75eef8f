{{- $monitor := .Values.serviceMonitor -}}
{{- if include "cronjob-exporter.enabled" (list . $monitor) -}}
{{- if and .Values.webConfig.tlsSecretName (not $monitor.tlsConfig) -}}
{{- fail "with TLS, Prometheus needs serviceMonitor.tlsConfig: set its ca and serverName as docs/deploy.md shows" -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "cronjob-exporter.metadata" (list . $monitor.labels (include "cronjob-exporter.releaseLabel" . | fromYaml)) | nindent 2 }}
spec:
  jobLabel: job
  selector:
    matchLabels:
      {{- include "cronjob-exporter.selector" . | nindent 6 }}
  endpoints:
    - port: http
      scheme: {{ include "cronjob-exporter.scheme" . }}
      # Else "namespace" would be the exporter's and not the CronJob's.
      honorLabels: true
      {{- range $key, $value := pick $monitor "interval" "tlsConfig" "basicAuth" "relabelings" "metricRelabelings" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- end }}
