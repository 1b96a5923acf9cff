# For `promtool test rules`.
rule_files:
  - ../../deploy/alerts.yml

tests:
  - name: one replica that is down is a warning, and another job's is none of ours
    interval: 1m
    input_series:
      - {series: 'up{job="stridewise", instance="a"}', values: 0x20}
      - {series: 'up{job="stridewise", instance="b"}', values: 1x20}
      - {series: 'up{job="other", instance="c"}', values: 0x20}
      - {series: 'stridewise_serving{job="stridewise", instance="b"}', values: 1x20}
    alert_rule_test:
      - eval_time: 4m
        alertname: StridewiseReplicaDown
        exp_alerts: []
      - eval_time: 6m
        alertname: StridewiseReplicaDown
        exp_alerts:
          - exp_labels: {severity: warning, job: stridewise, instance: a}
            exp_annotations: {summary: "a cannot be scraped."}
      - eval_time: 10m
        alertname: StridewiseNotServing
        exp_alerts: []

  - name: every replica drains
    interval: 1m
    input_series:
      - {series: 'up{job="stridewise", instance="a"}', values: 1x10}
      - {series: 'stridewise_serving{job="stridewise", instance="a"}', values: 1 1 0x8}
    alert_rule_test:
      - eval_time: 3m
        alertname: StridewiseNotServing
        exp_alerts: []
      - eval_time: 5m
        alertname: StridewiseNotServing
        exp_alerts:
          - exp_labels: {severity: critical, job: stridewise}
            exp_annotations: {summary: "No replica is serving."}

  - name: every replica is down
    interval: 1m
    input_series:
      - {series: 'up{job="stridewise", instance="a"}', values: 0x10}
    alert_rule_test:
      - eval_time: 5m
        alertname: StridewiseNotServing
        exp_alerts:
          - exp_labels: {severity: critical, job: stridewise}
            exp_annotations: {summary: "No replica is serving."}

  - name: there is no replica
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x10}
    alert_rule_test:
      - eval_time: 5m
        alertname: StridewiseNotServing
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No replica is serving."}

  - name: only the server's faults count among calls
    interval: 1m
    input_series:
      - {series: 'stridewise_requests_total{job="a", code="OK"}', values: 0+90x30}
      - {series: 'stridewise_requests_total{job="a", code="INTERNAL"}', values: 0+10x30}
      - {series: 'stridewise_requests_total{job="b", code="OK"}', values: 0+50x30}
      - {series: 'stridewise_requests_total{job="b", code="INVALID_ARGUMENT"}', values: 0+50x30}
    alert_rule_test:
      - eval_time: 5m
        alertname: StridewiseServerErrors
        exp_alerts: []
      - eval_time: 20m
        alertname: StridewiseServerErrors
        exp_alerts:
          - exp_labels: {severity: critical, job: a}
            exp_annotations: {summary: "10% of calls fail through the server's fault."}

  - name: only the server's faults count among programs
    interval: 1m
    input_series:
      - {series: 'stridewise_programs_total{job="a", code="OK"}', values: 0+90x30}
      - {series: 'stridewise_programs_total{job="a", code="INTERNAL"}', values: 0+10x30}
      - {series: 'stridewise_programs_total{job="b", code="OK"}', values: 0+50x30}
      - {series: 'stridewise_programs_total{job="b", code="INVALID_ARGUMENT"}', values: 0+50x30}
    alert_rule_test:
      - eval_time: 5m
        alertname: StridewiseProgramErrors
        exp_alerts: []
      - eval_time: 20m
        alertname: StridewiseProgramErrors
        exp_alerts:
          - exp_labels: {severity: critical, job: a}
            exp_annotations: {summary: "10% of programs fail through the server's fault."}

  - name: calls or programs are refused, often or seldom
    interval: 1m
    input_series:
      - {series: 'stridewise_requests_total{job="a", code="OK"}', values: 0+80x30}
      - {series: 'stridewise_requests_total{job="a", code="RESOURCE_EXHAUSTED"}', values: 0+20x30}
      - {series: 'stridewise_programs_total{job="b", code="OK"}', values: 0+90x30}
      - {series: 'stridewise_programs_total{job="b", code="RESOURCE_EXHAUSTED"}', values: 0+10x30}
      - {series: 'stridewise_requests_total{job="c", code="OK"}', values: 0+99x30}
      - {series: 'stridewise_requests_total{job="c", code="RESOURCE_EXHAUSTED"}', values: 0+1x30}
    alert_rule_test:
      - eval_time: 10m
        alertname: StridewiseRefusingWork
        exp_alerts: []
      - eval_time: 20m
        alertname: StridewiseRefusingWork
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations: {summary: "20% of the work meets a limit. The errors name it."}
          - exp_labels: {severity: warning, job: b}
            exp_annotations: {summary: "10% of the work meets a limit. The errors name it."}

  - name: a fifth of the programs wait long, or a twentieth
    interval: 1m
    input_series:
      - {series: 'stridewise_queue_duration_seconds_bucket{job="a", le="2.5"}', values: 0+80x30}
      - {series: 'stridewise_queue_duration_seconds_bucket{job="a", le="10"}', values: 0+100x30}
      - {series: 'stridewise_queue_duration_seconds_bucket{job="a", le="+Inf"}', values: 0+100x30}
      - {series: 'stridewise_queue_duration_seconds_bucket{job="b", le="2.5"}', values: 0+95x30}
      - {series: 'stridewise_queue_duration_seconds_bucket{job="b", le="10"}', values: 0+100x30}
      - {series: 'stridewise_queue_duration_seconds_bucket{job="b", le="+Inf"}', values: 0+100x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: StridewiseQueueSlow
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations: {summary: "One program in ten waits more than 2.5 s for a worker. Add replicas."}

  - name: a queue stands still, moves, or is empty
    interval: 1m
    input_series:
      - {series: 'stridewise_queue_depth{instance="a"}', values: 3x30}
      - {series: 'stridewise_queue_duration_seconds_count{instance="a"}', values: 7x30}
      - {series: 'stridewise_queue_depth{instance="b"}', values: 3x30}
      - {series: 'stridewise_queue_duration_seconds_count{instance="b"}', values: 0+1x30}
      - {series: 'stridewise_queue_depth{instance="c"}', values: 0x30}
      - {series: 'stridewise_queue_duration_seconds_count{instance="c"}', values: 7x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: StridewiseQueueStalled
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "Programs wait on a, and none has got a worker for 10 minutes."}

  - name: the budget stays full, or is full for a while
    interval: 1m
    input_series:
      - {series: 'stridewise_memory_used_bytes{instance="a"}', values: 75x30}
      - {series: 'stridewise_memory_overhead_bytes{instance="a"}', values: 20x30}
      - {series: 'stridewise_memory_budget_bytes{instance="a"}', values: 100x30}
      - {series: 'stridewise_memory_used_bytes{instance="b"}', values: 75x10 10x20}
      - {series: 'stridewise_memory_overhead_bytes{instance="b"}', values: 20x30}
      - {series: 'stridewise_memory_budget_bytes{instance="b"}', values: 100x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: StridewiseMemoryNearBudget
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a has 95% of its memory budget in use."}

  - name: the process outgrows its budget, by more than its own code
    interval: 1m
    input_series:
      - {series: 'process_resident_memory_bytes{instance="a"}', values: 6000000000x30}
      - {series: 'stridewise_memory_budget_bytes{instance="a"}', values: 4000000000x30}
      - {series: 'process_resident_memory_bytes{instance="b"}', values: 4800000000x30}
      - {series: 'stridewise_memory_budget_bytes{instance="b"}', values: 4000000000x30}
      - {series: 'process_resident_memory_bytes{instance="c"}', values: 200000000x30}
      - {series: 'stridewise_memory_budget_bytes{instance="c"}', values: 100000000x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: StridewiseMemoryBeyondBudget
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a takes 150% of its budget, and may be killed."}

  - name: one of two cards is lost
    interval: 1m
    input_series:
      - {series: 'stridewise_device_up{instance="a", device="cuda", card="0"}', values: 1x10}
      - {series: 'stridewise_device_up{instance="a", device="cuda", card="1"}', values: 1x4 0x6}
    alert_rule_test:
      - eval_time: 4m
        alertname: StridewiseGpuLost
        exp_alerts: []
      - eval_time: 8m
        alertname: StridewiseGpuLost
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: cuda, card: "1"}
            exp_annotations: {summary: "a has lost cuda card 1. Restart it."}
