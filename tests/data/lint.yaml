# One of each shape that a repository holds. tests/lint.rs knows its lines.
apiVersion: v1
kind: ConfigMap
metadata: {name: rules}
data:
  summary: "{{ $labels.cronjob }} is late"
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: backup
  namespace: shop
spec:
  schedule: "0 4 1-7 * 1" # the first Monday
  timeZone: Asia/Tokyo
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: backup
              env:
                - {name: PASSWORD, value: hunter2}
---
apiVersion: v1
kind: List
items:
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: fine, creationTimestamp: null}
    spec: &usual
      schedule: "@daily"
      concurrencyPolicy: Forbid
      jobTemplate:
        spec:
          activeDeadlineSeconds: 600
          template:
            spec: {restartPolicy: Never, containers: [{name: main, image: work}]}
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: april}
    spec:
      <<: *usual
      schedule: 0 0 31 4 *
