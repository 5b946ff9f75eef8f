{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "cronjob-exporter.metadata" (list .) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "cronjob-exporter.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 9753
      from:
        {{- toYaml .Values.networkPolicy.from | nindent 8 }}
{{- end }}
