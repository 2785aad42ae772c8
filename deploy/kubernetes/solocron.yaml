apiVersion: apps/v1
kind: Deployment
metadata:
  name: solocron
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: solocron}
  template:
    metadata:
      labels: {app.kubernetes.io/name: solocron}
    spec:
      terminationGracePeriodSeconds: 30 # over drain (15s) plus stop_grace (10s)
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add SOLOCRON_* variables
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: solocron}
      containers:
        - name: solocron
          image: solocron
          envFrom:
            - secretRef: {name: solocron}
          ports:
            - {name: http, containerPort: 7676}
          livenessProbe: # passes with Redis down, which a restart would not mend
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          resources: # the jobs run in this container: add what they need
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts: # with subPath the file would never change
            - {name: config, mountPath: /etc/solocron, readOnly: true}
      volumes:
        - name: config
          configMap: {name: solocron}
---
apiVersion: v1
kind: Service
metadata:
  name: solocron
spec:
  selector: {app.kubernetes.io/name: solocron}
  ports:
    - {name: http, port: 7676, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: solocron
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # with Redis down, none is ready
  selector:
    matchLabels: {app.kubernetes.io/name: solocron}
