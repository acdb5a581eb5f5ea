{{- /* A Service is named after its camera alone, so it keeps its address when the camera moves. */}}
{{- range $groupName, $group := .Values.groups }}
{{- range $name, $keys := ($group | default dict).cameras }}
{{- if $keys }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ print $.Release.Name "-" $name | quote }}
  labels:
    {{- include "restream.groupLabels" (list $ $groupName) | nindent 4 }}
  {{- with $.Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $.Values.service.type | quote }}
  selector:
    {{- include "restream.groupLabels" (list $ $groupName) | nindent 4 }}
  # RTSP over UDP takes new ports for each session, which a Service cannot forward.
  ports:
    - name: rtsp
      port: 8554
      targetPort: rtsp
      protocol: TCP
{{- end }}
{{- end }}
{{- end }}
