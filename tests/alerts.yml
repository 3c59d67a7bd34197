# For "promtool test rules".
rule_files: [../contrib/prometheus/gsoctl.rules.yml]
tests:
  - interval: 1m
    input_series:
      - series: gsoctl_doctor_finding_senders{code="fails",severity="error",device="eth0"}
        values: 3x40
      - series: gsoctl_doctor_finding_senders{code="ineffective",severity="warning",device="eth1"}
        values: 0x20 stale
      - series: gsoctl_check_drift{device="eth1",setting="rx-gro"}
        values: 1x40
      - series: gsoctl_trace_split_packets_total{device="eth1",cause="qdisc"}
        values: 0+60000x40
      - series: gsoctl_trace_split_packets_total{device="eth2",cause="qdisc"}
        values: 900000+60x40
      - series: gsoctl_trace_split_packets_total{device="eth3",cause="feature-off",intended="true"}
        values: 0+60000x40
      - series: gsoctl_trace_dropped_packets_total{device="eth1",reason="NETFILTER_DROP"}
        values: 0+600x40
      - series: gsoctl_trace_dropped_packets_total{device="eth2",reason="QDISC_DROP",routine="true"}
        values: 0+600x40
      - series: gsoctl_trace_dropped_packets_total{device="eth3"}
        values: 0+600x40
      - series: gsoctl_doctor_timestamp_seconds{instance="stuck"}
        values: 0x40
      - series: gsoctl_check_timestamp_seconds{instance="stuck"}
        values: 0x40
      - series: gsoctl_check_timestamp_seconds{instance="unchecked"}
        values: 0x40
      - series: gsoctl_trace_timestamp_seconds{instance="untraced"}
        values: 0x40
      - series: gsoctl_doctor_timestamp_seconds{instance="fresh"}
        values: 0+60x40
    alert_rule_test:
      - {eval_time: 5m, alertname: GsoctlPacketsLost}
      - eval_time: 11m
        alertname: GsoctlPacketsLost
        exp_alerts:
          - exp_labels: {code: fails, severity: critical, device: eth0}
            exp_annotations: {summary: "eth0 refuses or loses large packets; run gsoctl doctor"}
      - eval_time: 16m
        alertname: GsoctlOffloadProblem
        exp_alerts:
          - exp_labels: {code: ineffective, severity: warning, device: eth1}
            exp_annotations: {summary: "ineffective at eth1; run gsoctl doctor"}
      - {eval_time: 23m, alertname: GsoctlOffloadProblem}
      - eval_time: 16m
        alertname: GsoctlPolicyDrift
        exp_alerts:
          - exp_labels: {severity: warning, device: eth1, setting: rx-gro}
            exp_annotations: {summary: "rx-gro of eth1 departs from the policy"}
      - eval_time: 25m
        alertname: GsoctlSplitting
        exp_alerts:
          - exp_labels: {severity: warning, device: eth1, cause: qdisc}
            exp_annotations: {summary: "eth1 splits packets in software: qdisc"}
      - eval_time: 25m
        alertname: GsoctlDropping
        exp_alerts:
          - exp_labels: {severity: warning, device: eth1, reason: NETFILTER_DROP}
            exp_annotations: {summary: "eth1 drops large packets: NETFILTER_DROP"}
      - {eval_time: 29m, alertname: GsoctlMetricsStale}
      - eval_time: 35m
        alertname: GsoctlMetricsStale
        exp_alerts:
          - exp_labels: {severity: warning, instance: stuck}
            exp_annotations: &stale
              summary: "gsoctl has not renewed some metrics for half an hour; see its units"
          - {exp_labels: {severity: warning, instance: unchecked}, exp_annotations: *stale}
          - {exp_labels: {severity: warning, instance: untraced}, exp_annotations: *stale}
