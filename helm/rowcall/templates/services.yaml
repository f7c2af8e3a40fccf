apiVersion: v1
kind: Service
metadata:
  name: {{ include "rowcall.name" . }}
  labels: {{- include "rowcall.labels" (list . "api") | nindent 4 }}
  annotations: {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "rowcall.selector" (list . "coordinator") | nindent 4 }}
  ports:
    - { name: api, port: {{ .Values.service.port }}, targetPort: api, appProtocol: kubernetes.io/h2c }
{{- /* Apart from the API's, so that a load balancer does not publish the metrics. */}}
{{- range list "coordinator" "worker" }}
---
apiVersion: v1
kind: Service
metadata: {{- include "rowcall.metadata" (list $ .) | nindent 2 }}
spec:
  {{- if eq . "worker" }}
  clusterIP: None
  {{- /* A worker that drains is not ready, and still makes calls. */}}
  publishNotReadyAddresses: true
  {{- end }}
  selector: {{- include "rowcall.selector" (list $ .) | nindent 4 }}
  ports:
    - { name: metrics, port: 9464, targetPort: metrics }
{{- end }}
