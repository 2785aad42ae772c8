apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: solocron-redis
spec:
  serviceName: solocron-redis
  replicas: 1 # a second would be a second master
  selector:
    matchLabels: {app.kubernetes.io/name: solocron-redis}
  template:
    metadata:
      labels: {app.kubernetes.io/name: solocron-redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:8-alpine
          command:
            - sh
            - -c
            - >-
              exec redis-server --dir /data --appendonly yes --maxmemory-policy noeviction
              --requirepass "${REDIS_PASSWORD:?set it in secrets.env}"
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: solocron, key: REDIS_PASSWORD}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 1
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: solocron-redis
spec:
  selector: {app.kubernetes.io/name: solocron-redis}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
