{{- if not .Values.postgres.urlSecret }}
{{- $self := list . "postgres" }}
{{- $postgres := .Values.postgres }}
apiVersion: v1
kind: Service
metadata: {{- include "rowcall.metadata" $self | nindent 2 }}
spec:
  selector: {{- include "rowcall.selector" $self | nindent 4 }}
  ports:
    - { name: postgres, port: 5432, targetPort: postgres }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "rowcall.metadata" $self | nindent 2 }}
spec:
  serviceName: {{ include "rowcall.name" . }}-postgres
  selector:
    matchLabels: {{- include "rowcall.selector" $self | nindent 6 }}
  template:
    metadata:
      {{- /* With no version among them, so that an upgrade of Rowcall does not restart it. */}}
      labels: {{- include "rowcall.selector" $self | nindent 8 }}
    spec:
      {{- include "rowcall.restrictedPod" 999 | nindent 6 }}
      {{- include "rowcall.pullSecrets" . | nindent 6 }}
      containers:
        - name: postgres
          image: {{ quote $postgres.image }}
          {{- include "rowcall.restrictedContainer" . | nindent 10 }}
          resources: {{- toYaml $postgres.resources | nindent 12 }}
          env:
            - { name: POSTGRES_USER, value: rowcall }
            - { name: PGUSER, value: rowcall }
            {{- /* Postgres must own its folder, and root owns the volume's top. */}}
            - { name: PGDATA, value: /var/lib/postgresql/data/pgdata }
            {{- include "rowcall.secretVariable" (list "POSTGRES_PASSWORD" (include "rowcall.secret" .) "postgres-password") | nindent 12 }}
          ports:
            - { name: postgres, containerPort: 5432 }
          {{- /* Over TCP, since the server that the image starts to make the database listens only on its socket. */}}
          readinessProbe:
            exec: { command: [pg_isready, --host, 127.0.0.1] }
            periodSeconds: 5
            timeoutSeconds: 3
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
            - { name: socket, mountPath: /var/run/postgresql }
            - { name: tmp, mountPath: /tmp }
            - { name: shm, mountPath: /dev/shm }
      volumes:
        - { name: socket, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - { name: shm, emptyDir: { medium: Memory } }
        - name: data
          persistentVolumeClaim: { claimName: {{ include "rowcall.name" . }}-postgres }
---
{{- /* Not among the StatefulSet's claim templates, whose size an upgrade cannot change. */}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "rowcall.metadata" $self | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with $postgres.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ $postgres.size }} }
{{- end }}
