{{- if not (or .Values.files.s3 .Values.files.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "rowcall.metadata" (list . "files") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [{{ .Values.files.accessMode }}]
  {{- with .Values.files.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ .Values.files.size }} }
{{- end }}
