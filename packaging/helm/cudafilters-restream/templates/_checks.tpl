{{/* Checks the name of a group or camera, from (list ROOT KIND NAME). */}}
{{- define "restream.checkName" -}}
{{- $kind := index . 1 }}
{{- $name := index . 2 }}
{{- if not (regexMatch "^[a-z0-9]([a-z0-9-]*[a-z0-9])?$" $name) }}
  {{- fail (printf "The %s name %q cannot be part of a DNS name. Use lower-case letters, digits and inner hyphens, as in front-door." $kind $name) }}
{{- end }}
{{- $whole := print (index . 0).Release.Name "-" $name }}
{{- if gt (len $whole) 63 }}
  {{- fail (printf "%s is longer than the 63 characters of a DNS name. Shorten the name of the %s or of the release." $whole $kind) }}
{{- end }}
{{- end }}

{{/* Checks one section's keys, from (list ROOT PLACE KEYS IS-SECRET). No message shows a value. */}}
{{- define "restream.checkKeys" -}}
{{- $root := index . 0 }}
{{- $place := index . 1 }}
{{- $keys := index . 2 | default dict }}
{{- $isSecret := index . 3 }}
{{- range $key, $value := $keys }}
  {{- $text := toString $value }}
  {{- if not (regexMatch "^[a-z][a-z0-9.-]*$" $key) }}
    {{- fail (printf "%s has the key %q. Write keys in lower-case letters, digits, dots and hyphens." $place $key) }}
  {{- else if kindIs "invalid" $value }}
  {{- else if regexMatch "[\\p{Cc}\\p{Zl}\\p{Zp}]" $text }}
    {{- fail (printf "%s.%s has a line break or a control character, which the key file cannot hold. Write it on one line, or as a >- block." $place $key) }}
  {{- else if and (has $key (list "user" "password")) (not (kindIs "string" $value)) }}
    {{- fail (printf "%s.%s is not text, and YAML changes such values as 0123 and no. Put it in quotes, or use --set-string." $place $key) }}
  {{- else if and (eq $key "password") (not (trim $text)) }}
    {{- fail (printf "%s.password is empty. Leave the key out, or set it to null." $place) }}
  {{- else if and (eq $key "password") (get $keys "password-file") }}
    {{- fail (printf "%s has both password and password-file. Remove one." $place) }}
  {{- else if and (eq $key "password-file") (hasPrefix "/passwords/" $text) (not $root.Values.existingSecret) }}
    {{- fail (printf "%s.password-file is in /passwords, where no Secret is mounted. Set existingSecret." $place) }}
  {{- else if and (has $key (list "source" "publish")) (not $isSecret) (regexMatch "(?i)@|(pass|pwd|token|secret|key)\\w*=" $text) }}
    {{- fail (printf "%s.%s seems to hold a login, which must not go into a ConfigMap. Use the keys user and password, or set the group's secretSettings to true." $place $key) }}
  {{- end }}
{{- end }}
{{- end }}
