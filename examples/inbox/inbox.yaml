# Polls a folder, loads and archives each file, mails on failure, and resumes.
#
# Run it on a copy of this folder. It stops at drop/tuesday.csv, which has "ten" for an amount. Correct
# that and run it again: it goes on with Tuesday's file, and sales.csv gets each row once.
penstock: 1
name: inbox
parameters:
  folder: {type: string, default: drop}
  polls: {type: int32, default: 1, description: How many times to look in the folder.}
  interval: {type: string, default: 5m}
  min_age: {type: string, default: 0s, description: Younger files may still be being written.}
  mail_to: {type: string, default: "", description: Who hears of a failure. Nobody by default.}
  mail_host: {type: string, default: 127.0.0.1}
  mail_port: {type: int32, default: 25}
variables:
  poll: {type: int32}
  file: {type: string}
  rows: {type: int64}
  loaded: {type: int64}
connections:
  mail:
    use: smtp
    with: {host: {expr: "@mail_host"}, port: {expr: "@mail_port"}, tls: none, from: penstock@example.com}
logs:
  - {use: text-log, with: {path: inbox.log}}
checkpoint: {path: inbox.checkpoint}
handlers:
  OnError:
    disabled: {expr: '@mail_to == ""'}
    use: send-mail
    with:
      connection: mail
      to: {expr: "@mail_to"}
      subject: {expr: '@PackageName + ": " + @SourceName + " failed on " + REPLACENULL(@file, "")'}
      body: {expr: "@[Event::details]"}
    retry: {times: 2, delay: 10s}
tasks:
  polling:
    for: {init: '@poll = 1', while: '@poll <= @polls', step: '@poll = @poll + 1'}
    tasks:
      each-file:
        foreach:
          use: files
          with: {folder: {expr: "@folder"}, pattern: "*.csv", min_age: {expr: "@min_age"}}
          into: [file]
        tasks:
          load:
            flow:
              read:
                use: flat-file-source
                with:
                  path: {expr: "@file"}
                  columns: {day: date, store: string(40), amount: "decimal(12,2)"}
                file_column: from_file
              count: {use: row-count, from: read, with: {variable: rows}}
              save: {use: flat-file-destination, from: count, with: {path: sales.csv, if_exists: append}}
          add:
            after: [load]
            use: expression
            with: {set: '@loaded = @loaded + @rows'}
          archive:
            after: [add]
            use: file-system
            with: {operation: move, from: {expr: "@file"}, to: archive/, if_exists: replace}
            retry: 3
      pause:
        after: [{task: each-file, when: '@poll < @polls'}]
        use: wait
        with: {time: {expr: "@interval"}}
