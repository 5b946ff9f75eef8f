# An example of routing by team and severity. The alerts need none of it: they are right under any
# configuration. The receivers are empty and deliver nothing, so give each your own integration.
route:
  receiver: platform-chat
  group_by: [cluster, namespace, label_team, severity]
  routes:
    - matchers: ['severity = "info"']
      receiver: nobody

    # One for each team, with its own pages inside it. It needs --labels-allowlist=team.
    - matchers: ['label_team = "pay"']
      receiver: pay-chat
      routes:
        - matchers: ['severity = "critical"']
          receiver: pay-pager

    # The alerts about the exporter and the controller, and those of no team.
    - matchers: ['severity = "critical"']
      receiver: platform-pager

receivers:
  - name: platform-pager
  - name: platform-chat
  - name: pay-pager
  - name: pay-chat
  - name: nobody
