# promtool test rules alerts_test.yaml
# Each case lists every alert that fires, so a rule that fires where it should not fails too.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a healthy mesh, a quiet dependency that fails, and a replica that restarts
    interval: 1m
    input_series:
      - { series: 'retrymesh_ready{instance="a"}', values: 1x20 }
      - { series: 'retrymesh_ready{instance="b"}', values: 0x20 }
      - { series: 'retrymesh_policy_info{instance="a",version="1"}', values: 1x20 }
      - { series: 'retrymesh_policy_info{instance="b",version="1"}', values: 1x20 }
      - { series: 'retrymesh_policy_refused{instance="a"}', values: 0x16 1x3 }
      - { series: 'retrymesh_refused_reports_total{instance="a"}', values: 4x20 }
      - { series: 'retrymesh_first_attempts_total{caller="web",callee="api"}', values: 0+6000x15 0+6000x4 }
      - { series: 'retrymesh_retries_total{caller="web",callee="api"}', values: 0+600x15 0+600x4 }
      - { series: 'retrymesh_timeouts_total{caller="web",callee="api"}', values: 0+60x15 0+60x4 }
      - { series: 'retrymesh_refused_retries_total{caller="web",callee="api",reason="deadline"}', values: 0+60x20 }
      - { series: 'retrymesh_first_attempts_total{caller="cron",callee="api"}', values: 0+1x20 }
      - { series: 'retrymesh_retries_total{caller="cron",callee="api"}', values: 0+2x20 }
      - { series: 'retrymesh_timeouts_total{caller="cron",callee="api"}', values: 0+1x20 }
      - { series: 'retrymesh_hosts{caller="cron",callee="api"}', values: 0x20 } # its proxy has left
      - { series: 'retrymesh_healthy_hosts{caller="cron",callee="api"}', values: 0x20 }
      - { series: 'retrymesh_ejected_hosts{caller="web",callee="api"}', values: 0x10 1 0x9 }
      - { series: 'retrymesh_open_breakers{caller="web",callee="api"}', values: 0x19 1 }
      - { series: 'retrymesh_discovery_failing{callee="api"}', values: 0x20 }
      - { series: 'retrymesh_discovery_endpoints{callee="api"}', values: 3x20 }
      - { series: 'retrymesh_suspended{callee="api"}', values: 1x20 }
    promql_expr_test:
      - { expr: 'max_over_time(ALERTS{alertstate="firing"}[20m])', eval_time: 20m, exp_samples: [] }

  - name: calls in trouble, seen by two replicas
    interval: 1m
    input_series:
      - { series: retrymesh_ready, values: 1x20 }
      - { series: 'retrymesh_first_attempts_total{instance="a",caller="web",callee="storm"}', values: 0+600x20 }
      - { series: 'retrymesh_first_attempts_total{instance="b",caller="web",callee="storm"}', values: 0+600x20 }
      - { series: 'retrymesh_retries_total{instance="a",caller="web",callee="storm"}', values: 0+1200x20 }
      - { series: 'retrymesh_refused_retries_total{caller="web",callee="spent",reason="budget"}', values: 0+60x20 }
      - { series: 'retrymesh_first_attempts_total{caller="web",callee="slow"}', values: 0+600x20 }
      - { series: 'retrymesh_timeouts_total{caller="web",callee="slow"}', values: 0+60x20 }
      - { series: 'retrymesh_admission_refusals_total{caller="web",callee="full"}', values: 0+60x20 }
      - { series: 'retrymesh_open_breakers{caller="web",callee="open"}', values: 1x20 }
      - { series: 'retrymesh_hosts{caller="web",callee="dead"}', values: 3x20 }
      - { series: 'retrymesh_healthy_hosts{caller="web",callee="dead"}', values: 0x20 }
      - { series: 'retrymesh_ejected_hosts{caller="web",callee="flaky"}', values: 1x12 0 1x7 } # let back in for a moment
      - { series: 'retrymesh_undeclared_calls_total{caller="web",callee="_undeclared"}', values: 0+1x20 }
    promql_expr_test:
      - expr: sum by (alertname, callee) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { value: 1, labels: '{alertname="RetrymeshRetryStorm",callee="storm"}' }
          - { value: 1, labels: '{alertname="RetrymeshRetryBudgetSpent",callee="spent"}' }
          - { value: 1, labels: '{alertname="RetrymeshCallsTimingOut",callee="slow"}' }
          - { value: 1, labels: '{alertname="RetrymeshCallsRefused",callee="full"}' }
          - { value: 1, labels: '{alertname="RetrymeshBreakerOpen",callee="open"}' }
          - { value: 1, labels: '{alertname="RetrymeshNoHealthyHosts",callee="dead"}' }
          - { value: 1, labels: '{alertname="RetrymeshHostsEjected",callee="flaky"}' }
          - { value: 1, labels: '{alertname="RetrymeshUndeclaredCalls",callee="_undeclared"}' }
    alert_rule_test:
      - alertname: RetrymeshRetryStorm
        eval_time: 10m
        exp_alerts:
          - exp_labels: { caller: web, callee: storm, severity: critical }
            exp_annotations:
              summary: Retries add 100% to web's calls to storm.
              description: Give the dependency a retry budget, or list storm in the suspend file.

  - name: the control plane in trouble
    interval: 1m
    input_series:
      - { series: retrymesh_ready, values: 1x50 }
      - { series: retrymesh_policy_refused, values: 1x70 }
      - { series: 'retrymesh_policy_info{instance="a",version="1"}', values: 1x70 }
      - { series: 'retrymesh_policy_info{instance="b",version="2"}', values: 1x70 }
      - { series: 'retrymesh_rejection_info{caller="web",reason="cannot bind"}', values: 1x70 }
      - { series: 'retrymesh_proxies_stale{caller="web"}', values: 1x70 }
      - { series: 'retrymesh_proxies_rejecting{caller="web"}', values: 1x70 }
      - { series: 'retrymesh_proxies_stale{caller="api"}', values: 1x70 }
      - { series: 'retrymesh_proxies_rejecting{caller="api"}', values: 0x70 }
      - { series: 'retrymesh_discovery_failing{callee="api"}', values: 1x70 }
      - { series: 'retrymesh_discovery_endpoints{callee="db"}', values: 0x70 }
      - { series: 'retrymesh_suspended{callee="*"}', values: 1x70 }
      - { series: retrymesh_refused_reports_total, values: 0+12x70 }
    promql_expr_test:
      - expr: sum by (alertname, caller, callee) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - { value: 1, labels: '{alertname="RetrymeshDown"}' }
          - { value: 1, labels: '{alertname="RetrymeshPolicyRefused"}' }
          - { value: 1, labels: '{alertname="RetrymeshReplicasDisagree"}' }
          - { value: 1, labels: '{alertname="RetrymeshProxyRejecting",caller="web"}' }
          - { value: 1, labels: '{alertname="RetrymeshProxyStale",caller="api"}' }
          - { value: 1, labels: '{alertname="RetrymeshDiscoveryFailing",callee="api"}' }
          - { value: 1, labels: '{alertname="RetrymeshNoEndpoints",callee="db"}' }
          - { value: 1, labels: '{alertname="RetrymeshRetriesSuspended",callee="*"}' }
          - { value: 1, labels: '{alertname="RetrymeshFiguresRefused"}' }
