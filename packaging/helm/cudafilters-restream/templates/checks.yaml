{{- /* This renders nothing. It refuses values that would break a pod, a name or a key file. */}}
{{- if not (regexMatch "^[a-z][a-z0-9-]*$" .Release.Name) }}
  {{- fail "The release's name starts each camera's DNS name. Choose one that starts with a letter and has no dot." }}
{{- end }}

{{- $server := .Values.server | default dict }}
{{- include "restream.checkKeys" (list $ "server" $server false) }}
{{- if ne (empty $server.user) (empty (or $server.password (get $server "password-file"))) }}
  {{- fail "server has half of a login. Give it both a user and a password, or neither." }}
{{- end }}

{{- $groupOf := dict }}
{{- range $groupName, $group := .Values.groups }}
{{- if include "restream.hasCameras" $group }}
  {{- include "restream.checkName" (list $ "group" $groupName) }}
  {{- include "restream.checkKeys" (list $ "defaults" $.Values.defaults $group.secretSettings) }}
  {{- if gt (values $group.cameras | compact | len) 256 }}
    {{- fail (printf "The group %s has over 256 cameras, which is the most for one pod. Split it." $groupName) }}
  {{- end }}
  {{- range $name, $keys := $group.cameras }}
  {{- if $keys }}
    {{- $place := printf "groups.%s.cameras.%s" $groupName $name }}
    {{- include "restream.checkName" (list $ "camera" $name) }}
    {{- include "restream.checkKeys" (list $ $place $keys $group.secretSettings) }}
    {{- if not $keys.source }}
      {{- fail (printf "%s has no source. Give it the camera's URL." $place) }}
    {{- end }}
    {{- if hasKey $groupOf $name }}
      {{- fail (printf "The camera %s is in the groups %s and %s, but it has one address. Remove or rename one." $name (get $groupOf $name) $groupName) }}
    {{- end }}
    {{- $_ := set $groupOf $name $groupName }}
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}
