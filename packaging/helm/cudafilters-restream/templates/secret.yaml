{{- /* A group has a Secret even with no password, so that its first password restarts no pod. */}}
{{- range $name, $group := .Values.groups }}
{{- if include "restream.hasCameras" $group }}
{{- $sections := dict "server" $.Values.server "defaults" $.Values.defaults }}
{{- range $camera, $keys := $group.cameras }}
  {{- $_ := set $sections (print "camera." $camera) $keys }}
{{- end }}
{{- $files := dict }}
{{- range $section, $keys := $sections }}
  {{- if kindIs "string" ($keys | default dict).password }}
    {{- $_ := set $files (print $section ".password") (print $keys.password "\n" | b64enc) }}
  {{- end }}
{{- end }}
{{- if $group.secretSettings }}
  {{- $_ := set $files "cameras.conf" (include "restream.keyFile" (list $.Values $group) | b64enc) }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "restream.groupMetadata" (list $ $name) | nindent 2 }}
type: Opaque
data:
  {{- toYaml $files | nindent 2 }}
{{- end }}
{{- end }}
