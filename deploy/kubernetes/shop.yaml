# A namespace in the mesh, with one service that has a sidecar. It needs Kubernetes 1.30 or later,
# and the Secret checkout-xds-tls: see docs/deploying.md.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: { pod-security.kubernetes.io/enforce: restricted }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: retrymesh-discovery, namespace: shop }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: retrymesh-discovery }
subjects:
  - { kind: ServiceAccount, name: xds, namespace: retrymesh }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: checkout, namespace: shop }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: checkout }
  template:
    metadata:
      labels: { app.kubernetes.io/name: checkout }
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45 # more than the preStop sleep and the longest request together
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        - name: bootstrap
          image: retrymesh:devel
          command:
            - sh
            - -c
            - >-
              xds bootstrap --service checkout --xds xds.retrymesh.svc:18000
              --tls-cert /etc/retrymesh/tls/tls.crt --tls-key /etc/retrymesh/tls/tls.key --tls-ca /etc/retrymesh/tls/ca.crt
              --sds-dir /var/lib/retrymesh > /var/lib/retrymesh/envoy.yaml
          securityContext: &locked
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: &mounts
            - { name: bootstrap, mountPath: /var/lib/retrymesh }
            - { name: tls, mountPath: /etc/retrymesh/tls, readOnly: true }

        # As an init container that keeps running, Envoy has its config before checkout
        # starts, and is stopped only after checkout has exited.
        - name: envoy
          restartPolicy: Always
          image: envoyproxy/envoy:v1.40.2
          command: [envoy, -c, /var/lib/retrymesh/envoy.yaml, --concurrency, "2", --disable-hot-restart, --log-level, warn]
          startupProbe:
            exec: # the admin port can stop the proxy, so it stays on loopback, where the kubelet cannot ask
              command:
                - bash
                - -c
                - 'exec 3<>/dev/tcp/127.0.0.1/9901 && printf "GET /ready HTTP/1.1\r\nHost: admin\r\n\r\n" >&3 && head -1 <&3 | grep -q " 200 "'
            periodSeconds: 1
            failureThreshold: 300
          resources:
            requests: { cpu: 50m, memory: 64Mi }
            limits: { memory: 256Mi }
          securityContext: *locked
          volumeMounts: *mounts
      containers:
        - name: checkout
          image: checkout:devel
          env:
            - { name: http_proxy, value: "http://127.0.0.1:15001" }
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            tcpSocket: { port: http }
          lifecycle:
            preStop: # keeps serving until every caller's proxy has heard that this pod is going
              sleep: { seconds: 10 }
          securityContext: *locked
      volumes:
        - { name: bootstrap, emptyDir: {} }
        - { name: tls, secret: { secretName: checkout-xds-tls } }
---
apiVersion: v1
kind: Service
metadata: { name: checkout, namespace: shop }
spec:
  selector: { app.kubernetes.io/name: checkout }
  ports:
    - { name: http, port: 80, targetPort: http }
