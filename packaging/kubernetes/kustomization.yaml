# Assay on a PostgreSQL that you provide. docs/guides/deploy.md says how to make the Secret `assay` and apply this.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
configMapGenerator:
  - name: assay
    files:
      - assay.toml
images:
  - name: assay
    # Where you pushed the image.
    newName: registry.corp.example/assay
    newTag: 0.2.0
