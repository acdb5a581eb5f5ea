{{/*
One section of the key file, from (list HEADING KEYS FILE). FILE is the name of its password in the
group's Secret. toJson writes a million in full, where Helm would write 1e+06.
*/}}
{{- define "restream.section" -}}
{{- $file := index . 2 -}}
[{{ index . 0 }}]
{{- range $key, $value := index . 1 }}
{{- if kindIs "invalid" $value }}
{{- else if eq $key "password" }}
password-file=/config/{{ $file }}
{{- else }}
{{ $key }}={{ kindIs "string" $value | ternary $value (toJson $value) }}
{{- end }}
{{- end }}
{{- end }}

{{/* The key file, from (list VALUES GROUP). */}}
{{- define "restream.keyFile" -}}
{{- $values := index . 0 -}}
{{ include "restream.section" (list "server" $values.server "server.password") }}

{{ include "restream.section" (list "defaults" $values.defaults "defaults.password") }}
{{ range $name, $keys := (index . 1).cameras }}
{{- if $keys }}
{{ include "restream.section" (list (print "camera " $name) $keys (print "camera." $name ".password")) }}
{{ end }}
{{- end }}
{{- end }}

{{/* Whether a group has a camera. A camera that is set to null has been removed. */}}
{{- define "restream.hasCameras" -}}
{{- if . }}{{ if .cameras }}{{ if values .cameras | compact }}true{{ end }}{{ end }}{{ end }}
{{- end }}
