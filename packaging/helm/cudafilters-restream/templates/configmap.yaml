{{- range $name, $group := .Values.groups }}
{{- if include "restream.hasCameras" $group }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "restream.groupMetadata" (list $ $name) | nindent 2 }}
{{- if not $group.secretSettings }}
data:
  cameras.conf: |
    {{- include "restream.keyFile" (list $.Values $group) | trim | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
