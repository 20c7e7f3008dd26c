# Alerts for retrymesh. Each replica has the figures of its own proxies only, so scrape them all.
# The floor of 0.1 a second keeps a few calls on a quiet dependency from waking anyone.
groups:
  - name: retrymesh-calls
    rules:
      - alert: RetrymeshRetryStorm
        expr: |
          sum by (caller, callee) (rate(retrymesh_retries_total[5m]))
            / sum by (caller, callee) (rate(retrymesh_first_attempts_total[5m])) > 0.5
          and sum by (caller, callee) (rate(retrymesh_retries_total[5m])) > 0.1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "Retries add {{ $value | humanizePercentage }} to {{ $labels.caller }}'s calls to {{ $labels.callee }}."
          description: "Give the dependency a retry budget, or list {{ $labels.callee }} in the suspend file."

      - alert: RetrymeshRetryBudgetSpent
        expr: sum by (caller, callee) (rate(retrymesh_refused_retries_total{reason=~"budget|in_flight"}[5m])) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.caller }} has spent its retry budget for {{ $labels.callee }}."
          description: "{{ $labels.callee }} fails more often than retries can hide, and {{ $labels.caller }} sees those failures."

      - alert: RetrymeshCallsTimingOut
        expr: |
          sum by (caller, callee) (rate(retrymesh_timeouts_total[5m]))
            / sum by (caller, callee) (rate(retrymesh_first_attempts_total[5m])) > 0.05
          and sum by (caller, callee) (rate(retrymesh_timeouts_total[5m])) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.caller }}'s calls to {{ $labels.callee }} run out of time."
          description: "xds explain shows where the timeout comes from."

      - alert: RetrymeshCallsRefused
        expr: sum by (caller, callee) (rate(retrymesh_admission_refusals_total[5m])) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.caller }}'s limit on calls to {{ $labels.callee }} is refusing some."
          description: "The callee has slowed down, or max_requests is too low for the load."

      - alert: RetrymeshBreakerOpen
        expr: sum by (caller, callee) (retrymesh_open_breakers) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.caller }}'s breaker for {{ $labels.callee }} is open."
          description: "Calls fail at once until a probe succeeds."

      - alert: RetrymeshNoHealthyHosts
        expr: |
          sum by (caller, callee) (retrymesh_healthy_hosts) == 0
          and sum by (caller, callee) (retrymesh_hosts) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.caller }} has no healthy host of {{ $labels.callee }}."
          description: "Every host is ejected or fails its health check."

      - alert: RetrymeshHostsEjected
        expr: sum by (caller, callee) (avg_over_time(retrymesh_ejected_hosts[5m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.caller }} keeps ejecting hosts of {{ $labels.callee }}."
          description: "The proxy's /clusters admin page says which."

      - alert: RetrymeshUndeclaredCalls
        expr: sum by (caller, callee) (rate(retrymesh_undeclared_calls_total[5m])) > 0
        for: 15m
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.caller }} makes calls that its policy does not declare ({{ $labels.callee }})."
          description: "The bound on amplification is only as true as the declared graph. The access log names the calls."

  - name: retrymesh-control-plane
    rules:
      - alert: RetrymeshDown
        expr: absent(retrymesh_ready == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No control plane is ready."
          description: "Running proxies keep their config but hear of no new endpoints, and new ones cannot start."

      - alert: RetrymeshPolicyRefused
        expr: retrymesh_policy_refused == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has refused the policy files."
          description: "It serves the last good policy. xds status shows the errors."

      - alert: RetrymeshReplicasDisagree
        expr: count(count by (version) (retrymesh_policy_info)) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The replicas serve different policies."
          description: "Under two policies a path can have two owners."

      - alert: RetrymeshProxyRejecting
        expr: sum by (caller, reason) (retrymesh_rejection_info) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "A proxy of {{ $labels.caller }} rejects its config."
          description: "{{ $labels.reason }}"

      - alert: RetrymeshProxyStale
        expr: sum by (caller) (retrymesh_proxies_stale - retrymesh_proxies_rejecting) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Proxies of {{ $labels.caller }} are behind."
          description: "xds status says what they wait for."

      - alert: RetrymeshDiscoveryFailing
        expr: max by (callee) (retrymesh_discovery_failing) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Discovery of {{ $labels.callee }} is failing."
          description: "Its last endpoints stay, and grow stale. xds status shows the error."

      - alert: RetrymeshNoEndpoints
        expr: max by (callee) (retrymesh_discovery_endpoints) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Discovery has no endpoints for {{ $labels.callee }}."
          description: "Every call to it fails."

      - alert: RetrymeshRetriesSuspended
        expr: max by (callee) (retrymesh_suspended) == 1
        for: 1h
        labels: { severity: info }
        annotations:
          summary: "Retries to {{ $labels.callee }} are still suspended."
          description: "Take it out of the suspend file once the incident is over."

      - alert: RetrymeshFiguresRefused
        expr: rate(retrymesh_refused_reports_total[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} refuses some proxies' figures."
          description: "The alerts on calls cannot see those proxies. The log says why."
