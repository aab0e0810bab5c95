penstock: 1
logs:
  - {use: syslog, with: {protocol: udp, host: 127.0.0.1, port: SYSLOG_PORT}}
tasks:
  warn: {use: raise-event, with: {event: OnWarning, message: 'a "quoted" word'}}
