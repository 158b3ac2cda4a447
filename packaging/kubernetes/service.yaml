apiVersion: v1
kind: Service
metadata:
  name: assay
spec:
  selector:
    app.kubernetes.io/name: assay
  ports:
    - name: http
      port: 80
      targetPort: http
