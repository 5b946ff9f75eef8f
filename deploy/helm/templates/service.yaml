apiVersion: v1
kind: Service
metadata:
  # The label "job" becomes the job of the scrape, which CronJobExporterDown looks for.
  {{- include "cronjob-exporter.metadata" (list . (dict "job" "cronjob-exporter")) | nindent 2 }}
  {{- if not (include "cronjob-exporter.enabled" (list . .Values.serviceMonitor)) }}
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "9753"
    prometheus.io/scheme: {{ include "cronjob-exporter.scheme" . }}
  {{- end }}
spec:
  selector:
    {{- include "cronjob-exporter.selector" . | nindent 4 }}
  ports:
    - name: http
      port: 9753
      targetPort: http
      appProtocol: {{ include "cronjob-exporter.scheme" . }}
