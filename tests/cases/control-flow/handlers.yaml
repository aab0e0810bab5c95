about: An error climbs through every handler, with its source, code and place.
files: {in.csv: "n\nx\n"}
package: |
  penstock: 1
  variables: {trail: {type: string}}
  handlers:
    OnError: {use: expression, with: {set: '@trail = @trail + " package:" + @[System::ErrorCode] + ":" + @[Event::line]'}}
    OnTaskFailed: {use: expression, with: {set: '@trail = @trail + " failed:" + @[System::SourcePath]'}}
  tasks:
    box:
      handlers:
        OnError: {use: expression, with: {set: '@trail = @trail + "box:" + @[System::SourceName]'}}
      tasks:
        load: {flow: {read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}}}
expect:
  exit: 1
  variables: {trail: "box:load package:convert.invalid:2 failed:box/load"}
---
about: An error that does not propagate fails its task and nothing above, so the loop goes on.
package: |
  penstock: 1
  variables: {n: {type: int32}, sum: {type: int32}, outer: {type: int32}}
  handlers:
    OnError: {use: expression, with: {set: '@outer = 1'}}
  tasks:
    each:
      foreach: {use: items, with: {items: [2, 0, 3]}, into: [n]}
      tasks:
        add:
          use: expression
          with: {set: '@sum = @sum + 6 / @n'}
          handlers: {OnError: {propagate: false, use: raise-event, with: {message: skipping}}}
expect:
  variables: {sum: "5", outer: "0"}
---
about: A handler can decide on propagation as it runs.
package: |
  penstock: 1
  variables: {kind: {type: string}, outer: {type: string}}
  max_errors: 2
  handlers:
    OnError: {use: expression, with: {set: '@outer = @outer + @[System::ErrorDescription]'}}
  tasks:
    each:
      max_errors: 0
      foreach: {use: items, with: {items: [mild, grave, mild]}, into: [kind]}
      handlers:
        OnError: {use: expression, with: {set: '@[System::Propagate] = @kind == "grave"'}}
      tasks: {bad: {use: raise-event, with: {event: OnError, message: {expr: "@kind"}}}}
expect:
  variables: {outer: grave}
---
about: Pre and post handlers run for the container and each task within it, and not for their own tasks.
package: |
  penstock: 1
  variables: {trail: {type: string}}
  tasks:
    box:
      handlers:
        OnPreExecute: {use: expression, with: {set: '@trail = @trail + "<" + @SourceName'}}
        OnPostExecute: {use: expression, with: {set: '@trail = @trail + " " + @ErrorCode + ">"'}}
      tasks: {a: {use: raise-event}}
expect:
  variables: {trail: "<box<a success> success>"}
---
about: A change is announced to the variable's owner, and setting the same value is no change.
package: |
  penstock: 1
  variables: {watched: {type: int32, raise_changed: true}, trail: {type: string}}
  handlers:
    OnVariableValueChanged: {use: expression, with: {set: ['@trail = @trail + @[Event::variable] + @[Event::value]', '@watched = @watched']}}
  tasks:
    set:
      use: expression
      with: {set: ['@watched = 1', '@watched = 1', '@watched = 2']}
      handlers:
        OnVariableValueChanged: {use: expression, with: {set: '@trail = "the setter"'}}
expect:
  variables: {trail: watched1watched2}
---
about: A custom event carries its data, and progress names the object.
package: |
  penstock: 1
  variables: {trail: {type: string}, x: {type: string}}
  handlers:
    sales/Loaded: {use: expression, with: {set: '@trail = @trail + @[Event::rows] + @[Event::item] + ";"'}}
    OnProgress: {use: expression, with: {set: '@trail = @trail + @ProgressDescription + (DT_WSTR, 3)@PercentComplete + ":"'}}
  tasks:
    each:
      foreach: {use: items, with: {items: [a, b]}, into: [x]}
      tasks: {tell: {use: raise-event, with: {event: sales/Loaded, data: {rows: 12}}}}
expect:
  variables: {trail: "a0:12a;b50:12b;"}
---
about: OnQueryCancel can cancel the run.
package: |
  penstock: 1
  variables: {i: {type: int32}}
  handlers:
    OnQueryCancel: {use: expression, with: {set: '@[System::Cancel] = @i >= 3'}}
  tasks:
    count: {for: {while: 'TRUE'}, tasks: {add: {use: expression, with: {set: '@i = @i + 1'}}}}
expect:
  exit: 3
  variables: {i: "3"}
---
about: A handler that fails is an error of its owner, and does not call itself.
package: |
  penstock: 1
  handlers:
    OnWarning: {use: raise-event, with: {event: OnError, message: the handler broke}}
    OnError: {use: raise-event, with: {event: OnError, message: never}}
  tasks:
    a: {use: raise-event, with: {event: OnWarning, message: careful}}
expect: {exit: 1, stderr: [the handler broke, "a: succeeded"]}
---
about: An unknown event is refused.
package: |
  penstock: 1
  handlers: {OnEror: {use: raise-event}}
  logs: [{use: text-log, with: {path: run.log}, events: [OnPreExecut], fields: [mesage]}]
  tasks: {a: {use: raise-event, logging: {logs: [text]}}}
expect:
  exit: 5
  stderr: ["did you mean `OnError`?", "did you mean `OnPreExecute`?", "did you mean `message`?", "there is no log `text`"]
