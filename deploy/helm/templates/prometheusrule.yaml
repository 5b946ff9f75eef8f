{{- $values := .Values.prometheusRule -}}
{{- if include "cronjob-exporter.enabled" (list . $values) -}}
{{- $page := trimSuffix "/" (default "" .Values.externalUrl) -}}
{{- $grafana := trimSuffix "/" (default "" .Values.grafanaUrl) -}}
{{- $runbooks := $values.runbookBaseUrl | default (and $page (print $page "/alerts/runbooks")) | default "alerts/runbooks" | trimSuffix "/" -}}
{{- /* What follows in backticks is for Prometheus to fill in. */ -}}
{{- $namespace := `{{ or $labels.exported_namespace $labels.namespace }}` -}}
{{- $cluster := `{{ with or $labels.cluster $externalLabels.cluster }}&var-cluster={{ urlquery . }}{{ end }}` -}}
{{- $ownLinks := list (print "/?namespace=" $namespace `&cronjob={{ $labels.cronjob }}`) (print "/d/cronjob-exporter-cronjob?var-namespace=" $namespace `&var-cronjob={{ $labels.cronjob }}` $cluster) -}}
{{- $fleet := print `/d/cronjob-exporter-fleet?var-namespace={{ or $labels.namespace "$__all" }}` $cluster -}}
{{- $links := dict
  "CronJobSharedCause" (list `/?incident={{ $labels.reason }}&namespace={{ $labels.namespace }}` $fleet)
  "CronJobControllerStalled" (list "/?incident=not_attempted" $fleet)
  "CronJobExporterBlind" (list "/" $fleet)
  "CronJobExporterDown" (list "/" $fleet) -}}
{{- $spec := .Files.Get "files/rules.yaml" | fromYaml -}}
{{- $group := first $spec.groups -}}
{{- $rules := list -}}
{{- $unknown := default list $values.disabled -}}
{{- range $rule := $group.rules -}}
  {{- with $rule.alert -}}
    {{- $unknown = without $unknown . -}}
    {{- $link := get $links . | default $ownLinks -}}
    {{- $_ := set $rule.annotations "runbook_url" (printf "%s/%s.md" $runbooks .) -}}
    {{- if $page }}{{ $_ = set $rule.annotations "page_url" (print $page (first $link)) }}{{ end -}}
    {{- if $grafana }}{{ $_ = set $rule.annotations "dashboard_url" (print $grafana (last $link)) }}{{ end -}}
    {{- range $key, $value := $values.additionalRuleLabels }}{{ $_ = set $rule.labels $key $value }}{{ end -}}
  {{- end -}}
  {{- if not (has $rule.alert (default list $values.disabled)) }}{{ $rules = append $rules $rule }}{{ end -}}
{{- end -}}
{{- with $unknown }}{{ fail (printf "prometheusRule.disabled: there is no alert %s; docs/alerts.md lists them" (join ", " .)) }}{{ end -}}
{{- $_ := set $group "rules" $rules -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "cronjob-exporter.metadata" (list . $values.labels (include "cronjob-exporter.releaseLabel" . | fromYaml)) | nindent 2 }}
spec:
  {{- toYaml $spec | nindent 2 }}
{{- end }}
