{{- $monitoring := .Values.monitoring }}
{{- $metadata := include "rowcall.metadata" (list . "monitoring") | fromYaml }}
{{- $selected := merge (dict "labels" (deepCopy $monitoring.labels)) $metadata }}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- toYaml $selected | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "rowcall.release" . | nindent 6 }}
  endpoints:
    - { port: metrics, path: /metrics, interval: 15s }
{{- end }}
{{- if $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- toYaml $selected | nindent 2 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- merge (dict "labels" (dict "grafana_dashboard" "1")) $metadata | toYaml | nindent 2 }}
data:
  rowcall.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
