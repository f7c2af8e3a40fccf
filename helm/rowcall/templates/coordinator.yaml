{{- $name := include "rowcall.name" . }}
{{- $self := list . "coordinator" }}
{{- $files := .Values.files }}
{{- $isShared := or $files.s3 (eq $files.accessMode "ReadWriteMany") }}
{{- if and (gt (int .Values.coordinator.replicas) 1) (not $isShared) }}
{{- fail "several coordinators need the same files: set files.s3, or files.accessMode=ReadWriteMany with a storage class or a claim that has it" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "rowcall.metadata" $self | nindent 2 }}
  annotations: {{- toYaml .Values.coordinator.serviceAccountAnnotations | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "rowcall.metadata" $self | nindent 2 }}
spec:
  replicas: {{ .Values.coordinator.replicas }}
  strategy:
    type: RollingUpdate
    {{- if $isShared }}
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
    {{- else }}
    {{- /* A new pod on another node cannot have the volume until the old one has gone. */}}
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
    {{- end }}
  selector:
    matchLabels: {{- include "rowcall.selector" $self | nindent 6 }}
  template:
    metadata: {{- include "rowcall.podMetadata" $self | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}-coordinator
      {{- include "rowcall.pod" $self | nindent 6 }}
        {{- if not $files.s3 }}
        - name: files
          persistentVolumeClaim: { claimName: {{ $files.existingClaim | default (print $name "-files") | quote }} }
        {{- end }}
      {{- if not .Values.postgres.urlSecret }}
      {{- /* A coordinator exits if Postgres is not up, and its restarts would come ever more slowly. */}}
      initContainers:
        - name: wait-for-postgres
          image: {{ quote .Values.postgres.image }}
          command: [sh, -c, "until pg_isready --dbname postgres://rowcall@{{ $name }}-postgres:5432; do sleep 1; done"]
          {{- include "rowcall.restrictedContainer" . | nindent 10 }}
          resources: {{- toYaml .Values.coordinator.resources | nindent 12 }}
      {{- end }}
      containers:
        - lifecycle:
            {{- /* Until the Service has stopped sending it new connections. */}}
            preStop:
              sleep: { seconds: 5 }
          {{- $variables := dict "ROWCALL_FILE_STORE" ($files.s3 | default "/data/files") }}
          {{- include "rowcall.container" (append $self $variables) | nindent 10 }}
            {{- include "rowcall.serverUrl" (list . "postgres" "ROWCALL_DATABASE" "postgres://rowcall:%s@%s:5432/rowcall") | nindent 12 }}
            {{- include "rowcall.secretVariable" (list "ROWCALL_TOKEN" (include "rowcall.secret" .) "token") | nindent 12 }}
