{{/* What every pod has, for the `restricted` Pod Security level. Takes the user's id. */}}
{{- define "rowcall.restrictedPod" -}}
automountServiceAccountToken: false
{{- /* A Service named rowcall would set variables such as ROWCALL_PORT. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ . }}
  runAsGroup: {{ . }}
  fsGroup: {{ . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "rowcall.restrictedContainer" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{- define "rowcall.pullSecrets" -}}
imagePullSecrets:
  {{- range .Values.image.pullSecrets }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}

{{/* Takes (list VARIABLE SECRET KEY). */}}
{{- define "rowcall.secretVariable" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: { name: {{ index . 1 | quote }}, key: {{ index . 2 }} }
{{- end }}

{{/* The variable with the URL of postgres or redis. Takes (list $ SERVER VARIABLE BUNDLED_URL_FORMAT). */}}
{{- define "rowcall.serverUrl" -}}
{{- $ := first . }}
{{- $server := index . 1 }}
{{- $secret := (get $.Values $server).urlSecret }}
{{- if $secret -}}
{{ include "rowcall.secretVariable" (list (index . 2) $secret "url") }}
{{- else }}
{{- $password := print (upper $server) "_PASSWORD" -}}
{{ include "rowcall.secretVariable" (list $password (include "rowcall.secret" $) (print $server "-password")) }}
- name: {{ index . 2 }}
  value: {{ printf (last .) (print "$(" $password ")") (print (include "rowcall.name" $) "-" $server) | quote }}
{{- end }}
{{- end }}

{{/* The seconds that a worker needs to drain: its longest call, and 20 s for the last reports. */}}
{{- define "rowcall.drainSeconds" -}}
{{- $longest := 900 }}
{{- $config := fromToml .Values.config }}
{{- range $kind := list "models" "tools" "mcp" }}
{{- range get $config $kind | default dict }}
{{- $longest = max $longest (.timeout_seconds | default 0) }}
{{- end }}
{{- end }}
{{- add $longest 30 }}
{{- end }}
