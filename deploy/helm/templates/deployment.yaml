{{- $web := .Values.webConfig -}}
{{- if and $web.tlsSecretName (not $web.secretName) -}}
{{- fail "webConfig.tlsSecretName needs webConfig.secretName, a Secret whose web-config.yaml turns TLS on" -}}
{{- end -}}
{{- $labels := include "cronjob-exporter.selector" . -}}
{{- $scheme := include "cronjob-exporter.scheme" . | upper -}}
{{- $several := gt (int .Values.replicas) 1 -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "cronjob-exporter.metadata" (list .) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    # An old Pod goes only when a new one has its first lists, so a rollout leaves no gap.
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "cronjob-exporter.labels" (list . .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "cronjob-exporter.name" . }}
      # Service links would put CRONJOB_EXPORTER_* variables among the exporter's settings.
      enableServiceLinks: false
      securityContext:
        {{- merge (deepCopy (default dict .Values.podSecurityContext)) (dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault")) | toYaml | nindent 8 }}
      containers:
        - name: cronjob-exporter
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          env:
            - name: CRONJOB_EXPORTER_WEB_LISTEN_ADDRESS
              value: ":9753"
          {{- $args := list }}
          {{- if include "cronjob-exporter.savesState" . }}{{ $args = append $args (printf "--state=configmap:%s/%s-state" .Release.Namespace (include "cronjob-exporter.name" .)) }}{{ end }}
          {{- with .Values.namespaces }}{{ $args = append $args (print "--namespaces=" (join "," (uniq .))) }}{{ end }}
          {{- with .Values.namespacesDenylist }}{{ $args = append $args (print "--namespaces-denylist=" (join "," .)) }}{{ end }}
          {{- with .Values.selector }}{{ $args = append $args (print "--selector=" .) }}{{ end }}
          {{- with .Values.labelsAllowlist }}{{ $args = append $args (print "--labels-allowlist=" (join "," .)) }}{{ end }}
          {{- if not .Values.watchPods }}{{ $args = append $args "--no-pods" }}{{ end }}
          {{- if $web.secretName }}{{ $args = append $args "--web.config.file=/etc/cronjob-exporter/web-config.yaml" }}{{ end }}
          {{- with concat $args (default list .Values.extraArgs) }}
          args:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: http
              containerPort: 9753
          livenessProbe:
            httpGet: {path: /livez, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # The exporter's last words name what stopped it.
          terminationMessagePolicy: FallbackToLogsOnError
      {{- if $web.secretName }}
          volumeMounts:
            - name: web-config
              mountPath: /etc/cronjob-exporter
              readOnly: true
      volumes:
        - name: web-config
          projected:
            sources:
              {{- range list $web.secretName $web.tlsSecretName | compact | uniq }}
              - secret:
                  name: {{ quote . }}
              {{- end }}
      {{- end }}
      {{- $overNodes := dict "topologyKey" "kubernetes.io/hostname" "maxSkew" 1 "whenUnsatisfiable" "ScheduleAnyway" }}
      {{- with .Values.topologySpreadConstraints | default (and $several (list $overNodes)) }}
      topologySpreadConstraints:
        {{- range . }}
        {{- $own := dict "labelSelector" (default (dict "matchLabels" (fromYaml $labels)) .labelSelector) }}
        {{- list (merge $own .) | toYaml | nindent 8 }}
        {{- end }}
      {{- end }}
      {{- range $key, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- if $several }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "cronjob-exporter.metadata" (list .) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
{{- end }}
