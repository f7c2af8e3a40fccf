{{- /* A rule that lets another of the release's pods through. Takes (list $ "from"|"to" COMPONENT PORT). */}}
{{- define "rowcall.rule" -}}
- {{ index . 1 }}:
    - podSelector:
        matchLabels: {{- include "rowcall.selector" (list (first .) (index . 2)) | nindent 10 }}
  ports: [{ port: {{ last . }} }]
{{- end }}

{{- $policy := .Values.networkPolicy }}
{{- $links := list (list "worker" "coordinator" 7070) }}
{{- $components := list "coordinator" "worker" }}
{{- if not .Values.postgres.urlSecret }}
{{- $links = append $links (list "coordinator" "postgres" 5432) }}
{{- $components = append $components "postgres" }}
{{- end }}
{{- if not .Values.redis.urlSecret }}
{{- $links = concat $links (list (list "coordinator" "redis" 6379) (list "worker" "redis" 6379)) }}
{{- $components = append $components "redis" }}
{{- end }}

{{- range $component := ternary $components list $policy.enabled }}
{{- $isRowcall := has $component (list "coordinator" "worker") }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "rowcall.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "rowcall.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- range $links }}
    {{- if eq (index . 1) $component }}{{ include "rowcall.rule" (list $ "from" (first .) (last .)) | nindent 4 }}{{ end }}
    {{- end }}
    {{- if eq $component "coordinator" }}
    - ports: [{ port: 7070 }]
      {{- with $policy.apiFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
    {{- /* An empty `from` would let everyone in. */}}
    {{- if and $isRowcall $policy.metricsFrom }}
    - ports: [{ port: 9464 }]
      from: {{- toYaml $policy.metricsFrom | nindent 8 }}
    {{- end }}
  {{- if $isRowcall }}
  egress:
    {{- /* To any address, since a node's own DNS cache is no pod. */}}
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- range $links }}
    {{- if eq (first .) $component }}{{ include "rowcall.rule" (list $ "to" (index . 1) (last .)) | nindent 4 }}{{ end }}
    {{- end }}
    {{- with get $policy (print $component "Egress") }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- end }}
{{- end }}
