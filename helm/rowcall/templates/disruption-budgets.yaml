{{- range $role, $most := dict "coordinator" 1 "worker" "25%" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "rowcall.metadata" (list $ $role) | nindent 2 }}
spec:
  maxUnavailable: {{ $most }}
  {{- /* No worker is ready while no coordinator leads, and that must not stop a node's drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "rowcall.selector" (list $ $role) | nindent 6 }}
{{- end }}
