{{- define "cronjob-exporter.name" -}}
{{- $name := ternary .Release.Name (printf "%s-cronjob-exporter" .Release.Name) (contains "cronjob-exporter" .Release.Name) -}}
{{- $name | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{/* No version among them: scrape configs copy labels onto series, and an upgrade must not change those. */}}
{{- define "cronjob-exporter.selector" -}}
app.kubernetes.io/name: cronjob-exporter
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Of an object. Takes the root, then any maps of more labels; the first to set a label wins. */}}
{{- define "cronjob-exporter.labels" -}}
{{- $labels := include "cronjob-exporter.selector" (first .) | fromYaml -}}
{{- range append (rest .) (first .).Values.commonLabels }}{{ $labels = merge $labels (default dict .) }}{{ end -}}
{{- toYaml $labels -}}
{{- end }}

{{/* The name, namespace and labels of an object. Takes the same. */}}
{{- define "cronjob-exporter.metadata" -}}
{{- $root := first . -}}
name: {{ include "cronjob-exporter.name" $root }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "cronjob-exporter.labels" . | nindent 2 }}
{{- end }}

{{/* Not empty if a section is on. Takes the root and the section. */}}
{{- define "cronjob-exporter.enabled" -}}
{{- $switch := (last .).enabled -}}
{{- if ternary $switch (first .).Values.kubePrometheusStack.release (kindIs "bool" $switch) }}true{{ end -}}
{{- end }}

{{- define "cronjob-exporter.releaseLabel" -}}
{{- with .Values.kubePrometheusStack.release }}release: {{ quote . }}{{ end -}}
{{- end }}

{{- define "cronjob-exporter.scheme" -}}
{{- if .Values.webConfig.tlsSecretName }}https{{ else }}http{{ end -}}
{{- end }}

{{/* Not empty if the state is saved. An upgrade with --reuse-values may lack the section. */}}
{{- define "cronjob-exporter.savesState" -}}
{{- if dig "enabled" true (default dict .Values.state) }}true{{ end -}}
{{- end }}
