apiVersion: apps/v1
kind: Deployment
metadata:
  name: assay
spec:
  replicas: 1
  # A new version migrates the database, which the old one must then no longer use.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: assay
  template:
    metadata:
      labels:
        app.kubernetes.io/name: assay
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: assay
          image: assay
          args: [serve]
          ports:
            - name: http
              containerPort: 8080
          # ASSAY_DB, OPERATOR_TOKEN, LOGIN_KEY, and the tokens of your agents and channels.
          envFrom:
            - secretRef:
                name: assay
          # Five minutes, for a migration or a large index.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: settings, mountPath: /etc/assay, readOnly: true }
            - { name: home, mountPath: /var/lib/assay }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: settings
          configMap:
            name: assay
        - name: home
          emptyDir: {}
        - name: tmp
          emptyDir: {}
