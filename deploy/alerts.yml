# The first two rules need the job's name to hold "stridewise". The rest take any job.
groups:
  - name: stridewise
    rules:
      - alert: StridewiseReplicaDown
        expr: up{job=~".*stridewise.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: StridewiseNotServing
        expr: |
          max by (job) (stridewise_serving) == 0
          or max by (job) (up{job=~".*stridewise.*"}) == 0
          or absent(up{job=~".*stridewise.*"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica is serving.

      # Codes such as INVALID_ARGUMENT are the client's fault, and do not count.
      - alert: StridewiseServerErrors
        expr: |
          sum by (job) (rate(stridewise_requests_total{code=~"INTERNAL|UNKNOWN|DATA_LOSS|UNAVAILABLE"}[5m]))
            / sum by (job) (rate(stridewise_requests_total[5m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls fail through the server's fault."

      # A program that fails on a stream does not fail the call.
      - alert: StridewiseProgramErrors
        expr: |
          sum by (job) (rate(stridewise_programs_total{code=~"INTERNAL|UNKNOWN|DATA_LOSS|UNAVAILABLE"}[5m]))
            / sum by (job) (rate(stridewise_programs_total[5m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of programs fail through the server's fault."

      - alert: StridewiseRefusingWork
        expr: |
          sum by (job) (rate(stridewise_requests_total{code="RESOURCE_EXHAUSTED"}[5m]))
            / sum by (job) (rate(stridewise_requests_total[5m])) > 0.05
          or sum by (job) (rate(stridewise_programs_total{code="RESOURCE_EXHAUSTED"}[5m]))
            / sum by (job) (rate(stridewise_programs_total[5m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the work meets a limit. The errors name it."

      - alert: StridewiseQueueSlow
        expr: |
          histogram_quantile(0.9, sum by (job, le) (rate(stridewise_queue_duration_seconds_bucket[5m]))) > 2.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One program in ten waits more than 2.5 s for a worker. Add replicas.

      - alert: StridewiseQueueStalled
        expr: |
          stridewise_queue_depth > 0
          unless rate(stridewise_queue_duration_seconds_count[10m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Programs wait on {{ $labels.instance }}, and none has got a worker for 10 minutes."

      - alert: StridewiseMemoryNearBudget
        expr: |
          (stridewise_memory_used_bytes + stridewise_memory_overhead_bytes) / stridewise_memory_budget_bytes > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of its memory budget in use."

      # The default budget is 3/4 of the container's limit, so this is 15/16 of that limit.
      - alert: StridewiseMemoryBeyondBudget
        expr: |
          process_resident_memory_bytes / stridewise_memory_budget_bytes > 1.25
          and process_resident_memory_bytes - stridewise_memory_budget_bytes > 512 * 2^20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes {{ $value | humanizePercentage }} of its budget, and may be killed."

      - alert: StridewiseGpuLost
        expr: stridewise_device_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has lost {{ $labels.device }} card {{ $labels.card }}. Restart it."
