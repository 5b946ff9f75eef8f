# The objects behind scrape.prom, as listed at 2027-01-04T13:20:00Z.
cronjobs:
  # Healthy: ran at 02:00 in Berlin.
  - metadata:
      {namespace: shop, name: backup, uid: backup, generation: 1, creationTimestamp: "2027-01-03T12:00:00Z",
       labels: {example.com/team: storage, unlisted: hidden}}
    spec: {schedule: "0 2 * * *", timeZone: Europe/Berlin, concurrencyPolicy: Allow}
    status: {lastScheduleTime: "2027-01-04T01:00:00Z", lastSuccessfulTime: "2027-01-04T01:12:00Z"}
  # Its 10:00 Job cannot pull its image: 11:00 and 12:00 are missed, and 13:00 is held back.
  - metadata: {namespace: shop, name: sync, uid: sync, generation: 1, creationTimestamp: "2027-01-04T09:30:00Z"}
    spec: {schedule: "@hourly", concurrencyPolicy: Forbid}
    status: {lastScheduleTime: "2027-01-04T10:00:00Z", active: [{uid: sync-job}]}
  # Forgotten: suspended since November.
  - metadata: {namespace: shop, name: export, uid: export, generation: 2, creationTimestamp: "2026-10-01T00:00:00Z"}
    spec: {schedule: "@daily", suspend: true}
    status: {lastScheduleTime: "2026-11-20T00:00:00Z", lastSuccessfulTime: "2026-11-20T00:01:00Z"}
  # Text that must stay text, and an annotation that cannot be read.
  - metadata:
      {namespace: team, name: odd, uid: odd, generation: 1, creationTimestamp: "2027-01-04T09:30:00Z",
       annotations: {cronjob-exporter/grace: soon}}
    spec: {schedule: "\"} 1\n\\", concurrencyPolicy: Replace, suspend: true}
jobs:
  - metadata:
      namespace: shop
      name: backup-29983740
      uid: backup-job
      creationTimestamp: "2027-01-04T01:00:01Z"
      annotations: {batch.kubernetes.io/cronjob-scheduled-timestamp: "2027-01-04T02:00:00+01:00"}
      ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: backup, uid: backup, controller: true}]
    status:
      startTime: "2027-01-04T01:00:01Z"
      completionTime: "2027-01-04T01:12:00Z"
      succeeded: 1
      conditions: [{type: Complete, status: "True"}]
  - metadata:
      namespace: shop
      name: sync-29984280
      uid: sync-job
      creationTimestamp: "2027-01-04T10:00:00Z"
      ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: sync, uid: sync, controller: true}]
    status: {startTime: "2027-01-04T10:00:00Z", active: 1}
pods:
  - metadata:
      uid: backup-pod
      creationTimestamp: "2027-01-04T01:00:01Z"
      ownerReferences: [{apiVersion: batch/v1, kind: Job, uid: backup-job, controller: true}]
    status:
      phase: Succeeded
      containerStatuses: [{state: {terminated: {startedAt: "2027-01-04T01:00:07Z", finishedAt: "2027-01-04T01:11:58Z"}}}]
  - metadata:
      uid: sync-pod
      creationTimestamp: "2027-01-04T10:00:00Z"
      ownerReferences: [{apiVersion: batch/v1, kind: Job, uid: sync-job, controller: true}]
    status: {phase: Pending, containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]}
events:
  - metadata: {namespace: shop}
    involvedObject: {apiVersion: batch/v1, kind: CronJob, name: sync, uid: sync}
    reason: JobAlreadyActive
    lastTimestamp: "2027-01-04T13:00:00Z"
namespaces:
  - metadata: {name: shop, labels: {example.com/team: retail}}
