{{- /* Nothing in the pod template may depend on the cameras, or adding one would restart the rest. */}}
{{- range $name, $group := .Values.groups }}
{{- if include "restream.hasCameras" $group }}
{{- $pod := deepCopy $.Values.pod }}
{{- range $key, $value := $group.pod }}
  {{- $_ := set $pod $key $value }}
{{- end }}

{{- $resources := $pod.resources | default dict | deepCopy }}
{{- $tolerations := $pod.tolerations | default list }}
{{- if $pod.gpus }}
  {{- $_ := set $resources "limits" (set ($resources.limits | default dict) $pod.gpuResource $pod.gpus) }}
  {{- $tolerations = append $tolerations (dict "key" $pod.gpuResource "operator" "Exists" "effect" "NoSchedule") }}
{{- end }}
{{- range list "node.kubernetes.io/not-ready" "node.kubernetes.io/unreachable" }}
  {{- $tolerations = append $tolerations (dict "key" . "operator" "Exists" "effect" "NoExecute" "tolerationSeconds" $pod.failoverSeconds) }}
{{- end }}

{{- $annotations := $pod.annotations | default dict | deepCopy }}
{{- if $.Values.metrics.annotations }}
  {{- $_ := merge $annotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" "8080" "prometheus.io/path" "/metrics") }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "restream.groupMetadata" (list $ $name) | nindent 2 }}
spec:
  replicas: 1
  # A rolling update would wait for ever for the GPU that the old pod holds.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "restream.groupLabels" (list $ $name) | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "restream.groupLabels" (list $ $name) | nindent 8 }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      # Each camera's Service would add variables to the environment.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      {{- range $key, $value := pick $pod "runtimeClassName" "priorityClassName" "nodeSelector" "affinity" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with $.Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      tolerations:
        {{- toYaml $tolerations | nindent 8 }}
      securityContext:
        runAsNonRoot: true
        {{- with $pod.runAsUser }}
        runAsUser: {{ int64 . }}
        {{- end }}
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: restream
          image: {{ toJson $.Values.image }}
          command: [cudafilters-restream]
          # These cannot change by a reload, so they are flags, and a change restarts the pod.
          args:
            - --config=/config/cameras.conf
            - {{ print "--address=" $pod.address | toJson }}
            - --port=8554
            - --http-port=8080
          ports:
            - {name: rtsp, containerPort: 8554}
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml $resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # The kubelet updates whole folders only, so no mount has a subPath.
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if $.Values.existingSecret }}
            - {name: passwords, mountPath: /passwords, readOnly: true}
            {{- end }}
            {{- with $pod.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          projected:
            sources:
              - configMap:
                  name: {{ print $.Release.Name "-" $name | quote }}
              - secret:
                  name: {{ print $.Release.Name "-" $name | quote }}
        - name: tmp
          emptyDir: {}
        {{- with $.Values.existingSecret }}
        - name: passwords
          secret:
            secretName: {{ toJson . }}
        {{- end }}
        {{- with $pod.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
{{- end }}
