# The control plane. It needs an image of your own build, and the Secret xds-tls: see docs/deploying.md.
apiVersion: v1
kind: Namespace
metadata:
  name: retrymesh
  labels: { pod-security.kubernetes.io/enforce: restricted }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: xds, namespace: retrymesh }
---
# This grants nothing until it is bound in a namespace whose services are discovered, as shop.yaml does.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: retrymesh-discovery }
rules:
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
---
apiVersion: v1
kind: ConfigMap
metadata: { name: policy, namespace: retrymesh }
data:
  shop.hcl: |
    service "checkout" {
      dependency "shipping" {
        timeout = "2s"
        retry { attempts = 3 }
      }
    }

    service "shipping" {
      discovery "kubernetes" {
        namespace = "shop"
        port      = "http"
      }
    }
---
# Apart from the policy, so that rolling that out does not end a suspension.
apiVersion: v1
kind: ConfigMap
metadata: { name: suspend, namespace: retrymesh }
data:
  services: |
    # Services to which no proxy may retry, one a line, or * for all.
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: xds, namespace: retrymesh }
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } # a pod that cannot load the policy replaces none that has
  selector:
    matchLabels: { app.kubernetes.io/name: xds }
  template:
    metadata:
      labels: { app.kubernetes.io/name: xds }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "18001" }
    spec:
      serviceAccountName: xds
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: xds }
      containers:
        - name: xds
          image: retrymesh:devel
          args:
            - serve
            - /etc/retrymesh/policy
            - --listen=:18000
            - --http=:18001
            - --tls-cert=/etc/retrymesh/tls/tls.crt
            - --tls-key=/etc/retrymesh/tls/tls.key
            - --tls-ca=/etc/retrymesh/tls/ca.crt
            - --suspend-file=/etc/retrymesh/suspend/services
            - --last-good=/var/lib/retrymesh
          ports:
            - { name: xds, containerPort: 18000 }
            - { name: http, containerPort: 18001 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: # never with subPath, which gets no updates
            - { name: policy, mountPath: /etc/retrymesh/policy, readOnly: true }
            - { name: suspend, mountPath: /etc/retrymesh/suspend, readOnly: true }
            - { name: tls, mountPath: /etc/retrymesh/tls, readOnly: true }
            - { name: last-good, mountPath: /var/lib/retrymesh }
      volumes:
        - { name: policy, configMap: { name: policy } }
        - { name: suspend, configMap: { name: suspend } }
        - { name: tls, secret: { secretName: xds-tls } }
        - { name: last-good, emptyDir: {} }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: xds, namespace: retrymesh }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: xds }
---
apiVersion: v1
kind: Service
metadata: { name: xds, namespace: retrymesh }
spec:
  selector: { app.kubernetes.io/name: xds }
  ports:
    - { name: xds, port: 18000, targetPort: xds }
