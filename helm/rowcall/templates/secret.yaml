{{- if not .Values.existingSecret }}
{{- $name := include "rowcall.name" . }}
{{- $earlier := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "rowcall.labels" (list . "secret") | nindent 4 }}
  annotations:
    {{- /* Postgres's volume outlasts the release, and opens only with the password that it was made with. */}}
    helm.sh/resource-policy: keep
data:
  {{- range list "token" "postgres-password" "redis-password" }}
  {{ . }}: {{ get $earlier . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
