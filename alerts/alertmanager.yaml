# Alertmanager routes and inhibit rules for cronjob-exporter's alerts.
# The receivers are empty and deliver nothing: give each your own integration, or merge the routes
# and inhibit rules into the configuration that you have.
route:
  receiver: cronjob-warning
  routes:
    - matchers: ['alertname =~ "CronJob(ControllerStalled|ExporterDown|ExporterBlind)"']
      receiver: cronjob-critical
      group_by: [cluster, alertname]
      group_wait: 30s

    # One thread for each CronJob and severity.
    - matchers: ['alertname =~ "CronJob.+"']
      receiver: cronjob-warning
      group_by: [cluster, namespace, cronjob, severity]
      # Time for a cause to arrive before its effects are sent.
      group_wait: 1m
      repeat_interval: 12h
      routes:
        - matchers: ['severity = "critical"']
          receiver: cronjob-critical
          repeat_interval: 4h
        - matchers: ['severity = "info"']
          receiver: cronjob-info
          repeat_interval: 4d

# A cause mutes its effects. Only a critical alert mutes a critical one.
inhibit_rules:
  # The Job controller runs in the same process, so Jobs that were active look stuck as well.
  - source_matchers: ['alertname = "CronJobControllerStalled"']
    target_matchers: ['alertname =~ "CronJob(Late|MissedSchedule|Blocked|Stuck|StaleSuccess)"']
    equal: [cluster]

  # Runs that hang until their deadline would otherwise notify once each.
  - source_matchers: ['alertname = "CronJobFailing"']
    target_matchers: ['alertname = "CronJobStuck"']
    equal: [cluster, namespace, cronjob]

  - source_matchers: ['alertname = "CronJobStuck"']
    target_matchers: ['alertname = "CronJobBlocked"']
    equal: [cluster, namespace, cronjob]

  - source_matchers: ['alertname =~ "CronJob(Stuck|Blocked|Late)"']
    target_matchers: ['alertname = "CronJobMissedSchedule"']
    equal: [cluster, namespace, cronjob]

receivers:
  - name: cronjob-critical
  - name: cronjob-warning
  - name: cronjob-info
