{{- $self := list . "worker" }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "rowcall.metadata" $self | nindent 2 }}
spec:
  {{- if eq .Values.autoscaling.kind "none" }}
  replicas: {{ .Values.worker.replicas }}
  {{- end }}
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 }
  selector:
    matchLabels: {{- include "rowcall.selector" $self | nindent 6 }}
  template:
    metadata: {{- include "rowcall.podMetadata" $self | nindent 6 }}
    spec:
      terminationGracePeriodSeconds: {{ .Values.worker.graceSeconds | default (include "rowcall.drainSeconds" .) }}
      {{- include "rowcall.pod" $self | nindent 6 }}
      containers:
        {{- $coordinator := printf "http://%s:%v" (include "rowcall.name" .) .Values.service.port }}
        {{- $variables := dict "ROWCALL_COORDINATOR" $coordinator "ROWCALL_SLOTS" .Values.worker.slots }}
        - {{- include "rowcall.container" (append $self $variables) | nindent 10 }}
