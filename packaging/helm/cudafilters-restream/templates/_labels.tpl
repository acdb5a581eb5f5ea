{{/* The labels that select a release's pods. None has a version, which would restart them. */}}
{{- define "restream.releaseLabels" -}}
app.kubernetes.io/name: cudafilters-restream
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The labels of one group, from (list ROOT NAME). */}}
{{- define "restream.groupLabels" -}}
{{ include "restream.releaseLabels" (index . 0) }}
app.kubernetes.io/component: {{ index . 1 | quote }}
{{- end }}

{{/* The name and labels of a group's Deployment, ConfigMap and Secret, from (list ROOT NAME). */}}
{{- define "restream.groupMetadata" -}}
name: {{ print (index . 0).Release.Name "-" (index . 1) | quote }}
labels:
  {{- include "restream.groupLabels" . | nindent 2 }}
{{- end }}
