{{- /* It scrapes pods, because through the Services each pod would be scraped once a camera. */}}
{{- if .Values.metrics.podMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name | quote }}
  labels:
    {{- merge (include "restream.releaseLabels" . | fromYaml) (.Values.metrics.podMonitorLabels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "restream.releaseLabels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      path: /metrics
{{- end }}
