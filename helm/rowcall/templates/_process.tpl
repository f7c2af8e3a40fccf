{{/* What coordinators and workers share. Each takes (list $ ROLE), and `container` a dict of variables after those. */}}

{{- define "rowcall.podMetadata" -}}
{{- $ := first . -}}
labels: {{- include "rowcall.labels" . | nindent 2 }}
{{- /* A process reads its configuration only when it starts. */}}
{{- $checksum := dict "checksum/config" (sha256sum $.Values.config) }}
annotations: {{- merge $checksum (get $.Values (last .)).podAnnotations | toYaml | nindent 2 }}
{{- end }}

{{/* Ends within `volumes`. */}}
{{- define "rowcall.pod" -}}
{{- $ := first . }}
{{- $role := get $.Values (last .) -}}
{{ include "rowcall.restrictedPod" 10001 }}
{{ include "rowcall.pullSecrets" $ }}
{{ pick $role "nodeSelector" "tolerations" "affinity" | toYaml }}
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "rowcall.selector" . | nindent 8 }}
volumes:
  - name: config
    configMap: { name: {{ include "rowcall.name" $ }}-config }
  - name: tmp
    emptyDir: { sizeLimit: {{ $role.scratchSize }} }
  - name: home
    emptyDir: { sizeLimit: {{ $role.scratchSize }} }
  {{- with $role.volumes }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{/* Ends within `env`. */}}
{{- define "rowcall.container" -}}
{{- $ := first . }}
{{- $name := index . 1 }}
{{- $role := get $.Values $name -}}
name: {{ $name }}
image: "{{ $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
imagePullPolicy: {{ $.Values.image.pullPolicy }}
args: [{{ $name }}]
{{ include "rowcall.restrictedContainer" $ }}
resources: {{- toYaml $role.resources | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
ports:
  - { name: metrics, containerPort: 9464 }
  {{- if eq $name "coordinator" }}
  - { name: api, containerPort: 7070 }
  {{- end }}
{{- /* Ten minutes, for a coordinator that updates the schema. */}}
startupProbe:
  httpGet: { path: /healthz, port: metrics }
  periodSeconds: 2
  failureThreshold: 300
{{- /* A minute, since a worker that is killed has its calls bought again. */}}
livenessProbe:
  httpGet: { path: /healthz, port: metrics }
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: { path: /readyz, port: metrics }
  periodSeconds: 5
  timeoutSeconds: 3
volumeMounts:
  - { name: config, mountPath: /etc/rowcall, readOnly: true }
  - { name: tmp, mountPath: /tmp }
  - { name: home, mountPath: /home/rowcall }
  {{- if and (eq $name "coordinator") (not $.Values.files.s3) }}
  - { name: files, mountPath: /data }
  {{- end }}
  {{- with $role.volumeMounts }}{{ toYaml . | nindent 2 }}{{ end }}
envFrom:
  {{- range $role.envSecrets }}
  - secretRef: { name: {{ quote . }} }
  {{- end }}
env:
  {{- $own := dict "ROWCALL_CONFIG" "/etc/rowcall/rowcall.toml" "ROWCALL_METRICS_LISTEN" "0.0.0.0:9464" "ROWCALL_LOG_FORMAT" "json" }}
  {{- range $variable, $value := mergeOverwrite $own (last .) $.Values.env $role.env }}
  - name: {{ quote $variable }}
    value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
  {{- end }}
  {{- include "rowcall.serverUrl" (list $ "redis" "ROWCALL_REDIS" "redis://:%s@%s:6379") | nindent 2 }}
{{- end }}
