{{- range .Values.extraObjects }}
---
{{- /* Only a string is a template, so that the double braces of a rule of your own stay as they are. */}}
{{ if kindIs "string" . }}{{ tpl . $ }}{{ else }}{{ toYaml . }}{{ end }}
{{- end }}
