{{- $scaling := .Values.autoscaling }}
{{- $name := include "rowcall.name" . }}
{{- if gt (int $scaling.minWorkers) (int $scaling.maxWorkers) }}
{{- fail "autoscaling.minWorkers is above autoscaling.maxWorkers" }}
{{- end }}
{{- if eq $scaling.kind "keda" }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "rowcall.metadata" (list . "worker") | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ $name }}-worker }
  minReplicaCount: {{ $scaling.minWorkers }}
  maxReplicaCount: {{ $scaling.maxWorkers }}
  pollingInterval: 5
  cooldownPeriod: {{ $scaling.cooldownSeconds }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: { stabilizationWindowSeconds: {{ $scaling.cooldownSeconds }} }
  triggers:
    - type: metrics-api
      metricType: AverageValue
      metadata:
        url: http://{{ $name }}-coordinator.{{ .Release.Namespace }}.svc:9464/demand
        valueLocation: workers
        targetValue: "1"
{{- else if eq $scaling.kind "hpa" }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "rowcall.metadata" (list . "worker") | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $name }}-worker }
  minReplicas: {{ max 1 $scaling.minWorkers }}
  maxReplicas: {{ $scaling.maxWorkers }}
  behavior:
    scaleDown: { stabilizationWindowSeconds: {{ $scaling.cooldownSeconds }} }
  metrics:
    - type: External
      external:
        metric:
          name: rowcall_workers_wanted
          selector:
            matchLabels: { service: {{ $name }}-coordinator }
        target: { type: AverageValue, averageValue: "1" }
{{- end }}
