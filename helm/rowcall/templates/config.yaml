{{- with (fromToml .Values.config).Error }}
{{- fail (print "config is not TOML: " .) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "rowcall.metadata" (list . "config") | nindent 2 }}
data:
  rowcall.toml: {{ toJson .Values.config }}
