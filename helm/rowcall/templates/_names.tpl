{{/* Short enough for the longest suffix, and for the labels of a StatefulSet's pods. */}}
{{- define "rowcall.name" -}}
{{ contains "rowcall" .Release.Name | ternary .Release.Name (print .Release.Name "-rowcall") | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "rowcall.secret" -}}
{{ .Values.existingSecret | default (include "rowcall.name" .) }}
{{- end }}

{{- define "rowcall.release" -}}
app.kubernetes.io/name: rowcall
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes (list $ COMPONENT), as do the two below. */}}
{{- define "rowcall.selector" -}}
{{ include "rowcall.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "rowcall.labels" -}}
{{ include "rowcall.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "rowcall.metadata" -}}
name: {{ include "rowcall.name" (first .) }}-{{ last . }}
labels: {{- include "rowcall.labels" . | nindent 2 }}
{{- end }}
