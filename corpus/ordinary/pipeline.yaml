%YAML 1.2
---
defaults: &defaults {retries: 0x10, mode: 0o644, ratio: .5, country: no}
job:
  <<: [*defaults, {extra: ~}]
  retries: !!int "3"
  script: |
    one
    two
  limit: -.inf
...
--- >
  a second
  document
