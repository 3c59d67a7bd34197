# Alerts on the metrics of "gsoctl doctor", "check" and "trace". Name this file under rule_files.
groups:
  - name: gsoctl
    rules:
      - alert: GsoctlPacketsLost
        expr: gsoctl_doctor_finding_senders{severity="error"}
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} refuses or loses large packets; run gsoctl doctor"
      - alert: GsoctlOffloadProblem
        expr: gsoctl_doctor_finding_senders{severity="warning"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.code }} at {{ $labels.device }}; run gsoctl doctor"
      - alert: GsoctlPolicyDrift
        expr: gsoctl_check_drift
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.setting }} of {{ $labels.device }} departs from the policy"
      - alert: GsoctlSplitting
        expr: rate(gsoctl_trace_split_packets_total{intended!="true"}[5m]) > 100
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} splits packets in software: {{ $labels.cause }}"
      # A kernel that gives no reasons cannot tell a full queue from a fault.
      - alert: GsoctlDropping
        expr: rate(gsoctl_trace_dropped_packets_total{routine!="true",reason!=""}[5m]) > 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} drops large packets: {{ $labels.reason }}"
      - alert: GsoctlMetricsStale
        expr: >-
          time() - gsoctl_doctor_timestamp_seconds > 1800
          or time() - gsoctl_check_timestamp_seconds > 1800
          or time() - gsoctl_trace_timestamp_seconds > 1800
        labels:
          severity: warning
        annotations:
          summary: "gsoctl has not renewed some metrics for half an hour; see its units"
