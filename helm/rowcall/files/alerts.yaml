# docs/operations.md says what each alert means. The label `namespace` tells clusters apart, and one cluster needs none.
groups:
  - name: rowcall
    rules:
      - alert: RowcallDown
        expr: |
          group by (namespace) (last_over_time(rowcall_leader[6h])) unless on (namespace) rowcall_leader
          or absent(last_over_time(rowcall_leader[6h]))
        for: 5m
        labels: { severity: critical }
        annotations: { summary: No coordinator answers Prometheus. }

      - alert: RowcallNoLeader
        expr: max by (namespace) (rowcall_leader) == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "No coordinator leads, so no row starts." }

      - alert: RowcallStoreDown
        expr: min by (namespace) (rowcall_store_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: A coordinator cannot use Postgres. }

      # Coordinators that cannot use Redis take turns to lead, so the gauge comes and goes.
      - alert: RowcallQueueDown
        expr: max by (namespace) (max_over_time(rowcall_queue_up[1m])) == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: The leader cannot use Redis. }

      - alert: RowcallNoWorkers
        expr: max by (namespace) (rowcall_runs_running) > 0 and max by (namespace) (rowcall_workers) == 0
        for: 10m
        labels: { severity: critical }
        annotations: { summary: "Runs are waiting, and there is no worker." }

      - alert: RowcallTooFewWorkers
        expr: max by (namespace) (rowcall_workers_wanted) > (max by (namespace) (rowcall_workers) > 0)
        for: 30m
        labels: { severity: warning }
        annotations: { summary: "The workers are full, and the providers would take more." }

      - alert: RowcallStalled
        expr: |
          max by (namespace) (rowcall_rows_pending) > 0
          unless sum by (namespace) (increase(rowcall_rows_total[5m])) > 0
          unless sum by (namespace) (increase(rowcall_credits_charged_total[5m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations: { summary: "Runs are running, and no row ends and no call is charged." }

      - alert: RowcallRowsFailing
        expr: |
          sum by (namespace) (increase(rowcall_rows_total{status="failed"}[15m])) > 20
          and
          sum by (namespace) (rate(rowcall_rows_total{status="failed"}[15m]))
            > 0.05 * sum by (namespace) (rate(rowcall_rows_total[15m]))
        for: 5m
        labels: { severity: warning }
        annotations: { summary: More than 5% of rows fail. }

      - alert: RowcallModelFailing
        expr: |
          sum by (namespace, gen_ai_request_model)
            (rate(gen_ai_client_operation_duration_seconds_count{error_type=~"timeout|unavailable|forbidden|blocked"}[5m]))
          > 0.2 * sum by (namespace, gen_ai_request_model) (rate(gen_ai_client_operation_duration_seconds_count[5m]))
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "More than 20% of the calls to {{ $labels.gen_ai_request_model }} fail." }

      - alert: RowcallRunPaused
        expr: sum by (namespace, cause) (increase(rowcall_run_pauses_total{cause!~"budget|balance"}[15m])) > 0
        labels: { severity: warning }
        annotations: { summary: "A run has paused by itself, for the cause `{{ $labels.cause }}`." }

      - alert: RowcallUnconfirmedCalls
        expr: sum by (namespace) (increase(rowcall_calls_unconfirmed_total[1h])) > 100
        labels: { severity: warning }
        annotations: { summary: "Over 100 calls in an hour were lost or timed out, and may be on a provider's bill." }

      - alert: RowcallWorkersLost
        expr: sum by (namespace) (increase(rowcall_workers_lost_total[30m])) > 2.5
        labels: { severity: warning }
        annotations: { summary: Workers keep ending without a drain. }

      # Not the share of time that it is busy: a pass takes whatever has come, so that is high at a light load too.
      - alert: RowcallLeaderSlow
        expr: |
          sum by (namespace) (rate(rowcall_dispatch_duration_seconds_sum[5m]))
          > 0.25 * sum by (namespace) (rate(rowcall_dispatch_duration_seconds_count[5m]))
        for: 15m
        labels: { severity: warning }
        annotations: { summary: A pass of the leader takes more than 0.25 s on average. }

      - alert: RowcallApiErrors
        expr: |
          sum by (namespace) (rate(rowcall_api_duration_seconds_count{code=~"INTERNAL|UNAVAILABLE|UNKNOWN"}[5m]))
          > 0.05 * sum by (namespace) (rate(rowcall_api_duration_seconds_count[5m]))
        for: 10m
        labels: { severity: warning }
        annotations: { summary: More than 5% of API calls fail on the server's side. }

      - alert: RowcallVersionsDiffer
        expr: sum by (namespace) (increase(rowcall_not_understood_total[5m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations: { summary: Processes keep getting work from a release that they do not understand. }
