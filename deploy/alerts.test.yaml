# promtool test rules deploy/alerts.test.yaml
# Each case lists every alert that fires. The namespace `b` comes close to the same alerts, and must get none.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: Prometheus has never seen a coordinator
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: &firing count by (alertname, namespace) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="RowcallDown"}', value: 1 }

  - name: the coordinators go, or one is replaced
    interval: 1m
    input_series:
      - { series: 'rowcall_leader{namespace="a"}', values: 1 1 stale }
      - { series: 'rowcall_leader{namespace="b", pod="old"}', values: 1 1 stale }
      - { series: 'rowcall_leader{namespace="b", pod="new"}', values: _ _ _ _ 1x10 }
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="RowcallDown", namespace="a"}', value: 1 }

  - name: Postgres is away, for good or for a minute
    interval: 1m
    input_series:
      - { series: 'rowcall_leader{namespace="a"}', values: 0x5 }
      - { series: 'rowcall_store_up{namespace="a"}', values: 0x5 }
      - { series: 'rowcall_leader{namespace="b", pod="1"}', values: 1x5 }
      - { series: 'rowcall_leader{namespace="b", pod="2"}', values: 0x5 }
      - { series: 'rowcall_store_up{namespace="b"}', values: 1 1 1 1 0 0 }
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="RowcallNoLeader", namespace="a"}', value: 1 }
          - { labels: '{alertname="RowcallStoreDown", namespace="a"}', value: 1 }

  - name: Redis is away for all coordinators, or for the last leader only
    interval: 15s
    input_series:
      - { series: rowcall_leader, values: 1x20 }
      - { series: 'rowcall_queue_up{namespace="a", pod="1"}', values: 0 stale 0 0 stale 0 0 0 stale 0 0 0 stale }
      - { series: 'rowcall_queue_up{namespace="b", pod="1"}', values: 0 0 stale }
      - { series: 'rowcall_queue_up{namespace="b", pod="2"}', values: _ _ 1x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="RowcallQueueDown", namespace="a"}', value: 1 }

  - name: there are no workers, with and without runs
    interval: 1m
    input_series:
      - &leader { series: rowcall_leader, values: 1x60 }
      - { series: 'rowcall_runs_running{namespace="a"}', values: 2x60 }
      - { series: 'rowcall_workers_wanted{namespace="a"}', values: 1x60 }
      - { series: 'rowcall_workers{namespace="a"}', values: 0x60 }
      - { series: 'rowcall_runs_running{namespace="b"}', values: 0x60 }
      - { series: 'rowcall_workers{namespace="b"}', values: 0x60 }
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="RowcallNoWorkers", namespace="a"}', value: 1 }

  - name: the workers and the leader are full, or just not
    interval: 1m
    input_series:
      - *leader
      - { series: 'rowcall_workers_wanted{namespace="a"}', values: 21x60 }
      - { series: 'rowcall_workers{namespace="a"}', values: 20x60 }
      - { series: 'rowcall_dispatch_duration_seconds_sum{namespace="a"}', values: 0+57x60 }
      - { series: 'rowcall_dispatch_duration_seconds_count{namespace="a"}', values: 0+200x60 }
      - { series: 'rowcall_workers_wanted{namespace="b"}', values: 20x60 }
      - { series: 'rowcall_workers{namespace="b"}', values: 20x60 }
      - { series: 'rowcall_dispatch_duration_seconds_sum{namespace="b"}', values: 0+57x60 }
      - { series: 'rowcall_dispatch_duration_seconds_count{namespace="b"}', values: 0+250x60 }
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="RowcallTooFewWorkers", namespace="a"}', value: 1 }
          - { labels: '{alertname="RowcallLeaderSlow", namespace="a"}', value: 1 }

  - name: no row ends, in a stalled run and in a long agent
    interval: 1m
    input_series:
      - *leader
      - { series: 'rowcall_rows_pending{namespace="a"}', values: 5x60 }
      - { series: 'rowcall_rows_total{namespace="a", status="ok"}', values: 7x60 }
      - { series: 'rowcall_credits_charged_total{namespace="a"}', values: 7x60 }
      - { series: 'rowcall_rows_pending{namespace="b"}', values: 1x60 }
      - { series: 'rowcall_rows_total{namespace="b", status="ok"}', values: 7x60 }
      - { series: 'rowcall_credits_charged_total{namespace="b"}', values: 7+1x60 }
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="RowcallStalled", namespace="a"}', value: 1 }

  - name: many rows fail, or a small share, or a few in a small run
    interval: 1m
    input_series:
      - *leader
      - { series: 'rowcall_rows_total{namespace="a", status="ok"}', values: 0+90x60 }
      - { series: 'rowcall_rows_total{namespace="a", status="failed"}', values: 0+10x60 }
      - { series: 'rowcall_rows_total{namespace="b", status="ok"}', values: 0+960x60 }
      - { series: 'rowcall_rows_total{namespace="b", status="failed"}', values: 0+40x60 }
      - { series: 'rowcall_rows_total{namespace="c", status="failed"}', values: 0+1x60 }
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="RowcallRowsFailing", namespace="a"}', value: 1 }

  - name: a model and the API fail, or only refuse
    interval: 1m
    input_series:
      - *leader
      - series: gen_ai_client_operation_duration_seconds_count{namespace="a", gen_ai_request_model="m"}
        values: 0+70x60
      - series: gen_ai_client_operation_duration_seconds_count{namespace="a", gen_ai_request_model="m", error_type="timeout"}
        values: 0+30x60
      - series: gen_ai_client_operation_duration_seconds_count{namespace="b", error_type="rate_limited"}
        values: 0+30x60
      - { series: 'rowcall_api_duration_seconds_count{namespace="a", code="OK"}', values: 0+90x60 }
      - { series: 'rowcall_api_duration_seconds_count{namespace="a", code="UNAVAILABLE"}', values: 0+10x60 }
      - { series: 'rowcall_api_duration_seconds_count{namespace="b", code="NOT_FOUND"}', values: 0+10x60 }
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="RowcallModelFailing", namespace="a"}', value: 1 }
          - { labels: '{alertname="RowcallApiErrors", namespace="a"}', value: 1 }
    alert_rule_test:
      - alertname: RowcallModelFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { namespace: a, gen_ai_request_model: m, severity: warning }
            exp_annotations: { summary: More than 20% of the calls to m fail. }

  - name: workers crash until a run pauses, or two do and a run meets its budget
    interval: 1m
    input_series:
      - *leader
      - { series: 'rowcall_workers_lost_total{namespace="a"}', values: 0x30 1 2 3x10 }
      - { series: 'rowcall_calls_unconfirmed_total{namespace="a"}', values: 0x30 50 100 150x10 }
      - { series: 'rowcall_run_pauses_total{namespace="a", cause="unconfirmed"}', values: 0x32 1x10 }
      - { series: 'rowcall_workers_lost_total{namespace="b"}', values: 0x30 1 2x10 }
      - { series: 'rowcall_calls_unconfirmed_total{namespace="b"}', values: 0x30 40 80x10 }
      - { series: 'rowcall_run_pauses_total{namespace="b", cause="budget"}', values: 0x32 1x10 }
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="RowcallWorkersLost", namespace="a"}', value: 1 }
          - { labels: '{alertname="RowcallUnconfirmedCalls", namespace="a"}', value: 1 }
          - { labels: '{alertname="RowcallRunPaused", namespace="a"}', value: 1 }

  - name: an upgrade is stuck, or has ended
    interval: 1m
    input_series:
      - *leader
      - { series: 'rowcall_not_understood_total{namespace="a"}', values: 0+5x60 }
      - { series: 'rowcall_not_understood_total{namespace="b"}', values: 0+5x15 75x45 }
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="RowcallVersionsDiffer", namespace="a"}', value: 1 }
